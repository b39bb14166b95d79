"""A list of factors that can be fitted to meetings and can decode them."""

import json
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from typing import Any, Literal, get_args

import numpy as np
import xarray as xr

from foa_pgm import inference
from foa_pgm.data import focus
from foa_pgm.data.meeting import resample, time_coords
from foa_pgm.data.tables import ANGLES
from foa_pgm.errors import InputError, suggest, warn
from foa_pgm.workers import Submit, here

from .adapted import Adapted
from .graph.bound import Bound, Method
from .graph.factor import Factor, Joint
from .learning.em import Convergence, Progress, run_em
from .learning.objective import Objective
from .learning.term import Term

Normalise = Literal["step", "graph"]
MODEL_VERSION = 1
_ADAPTED_CELLS, _EXCERPT_SECONDS = 10**6, 10


class Training(Convergence):
    """How a model was fitted, and on what.

    Attributes:
        meetings: Each one's name, and the SHA-256 of its files.
        roles: The roles that they had.
    """

    meetings: tuple[dict[str, str], ...]
    roles: tuple[str, ...]


class Model:
    """A factor graph over everyone's focus.

    Args:
        step: Seconds in a frame, whatever the rate of the input.
        normalise: "step" makes each step a distribution given the state before it, as an
            input-output HMM does. "graph" normalises once, and reads priors as rates per second.
    """

    def __init__(
        self,
        *factors: Factor,
        step: float = 0.2,
        normalise: Normalise = "step",
        training: Training | None = None,
    ) -> None:
        if not factors or not all(isinstance(factor, Factor) for factor in factors):
            raise InputError("a model takes one or more factors, as in Model(HeadPose(), Dwell())")
        keys = [factor.key for factor in factors]
        for key in {key for key in keys if keys.count(key) > 1}:
            raise InputError(f"the model has two factors called {key}; give one a `name`")
        if not 0.01 <= step <= 60:
            raise InputError(f"step must be from 0.01 to 60 seconds, not {step}")
        if normalise not in get_args(Normalise):
            raise InputError(f"normalise must be 'step' or 'graph', not {normalise!r}")
        self.factors, self.step, self.normalise, self.training = factors, step, normalise, training

    def __getitem__(self, key: str) -> Factor:
        """A factor by the name of its class, or by its own `name`."""
        factors = {factor.key: factor for factor in self.factors}
        if key not in factors:
            raise InputError(f"the model has no factor {key!r}; {suggest(key, factors)}")
        return factors[key]

    def __repr__(self) -> str:
        lines = [f"Model: frames of {self.step:g} s, normalised by {self.normalise}"]
        for factor in self.factors:
            lines.append(f"  {factor.key}")
            for name, value in factor:
                if name in ("name", "local"):
                    continue
                note = "" if name in (*factor.learned(), *factor.trained) else "  (setting)"
                lines.append(f"    {name}: {_show(value)}{note}")
        if self.training:
            lines.append(f"Fitted on {len(self.training.meetings)} meetings; {self.training}")
        return "\n".join(lines)

    def without(self, *keys: str) -> Model:
        """The same model with some factors left out."""
        dropped = [self[key].key for key in keys]
        return self._with([f for f in self.factors if f.key not in dropped], self.training)

    def replace(self, key: str, **values: Any) -> Model:
        """The same model with other parameters or settings in one factor."""
        new = self[key].replace(**values)
        return self._with([new if f.key == key else f for f in self.factors], self.training)

    def untrained(self) -> Model:
        """The same factors and settings, without anything that a fit has learned."""
        return self._with([f.untrained() for f in self.factors], None) if self.training else self

    def for_group(self, people: int) -> Model:
        """The model that runs for so many people. Its own factors win over any that stand in."""
        from .model_file import load_model

        def acting(f: Any) -> Any:
            outgrown = people > getattr(f, "most_people", people)
            return load_model("iohmm").factors if outgrown else f.for_group(people)

        own = {factor.key: factor for factor in self.factors}
        chosen = {new.key: own.get(new.key, new) for f in self.factors for new in acting(f)}
        return self if list(chosen) == list(own) else self._with([*chosen.values()], self.training)

    def to_dict(self) -> dict[str, Any]:
        """The contents of the model's file."""
        factors = [
            {type(f).__name__: f.model_dump(mode="json", exclude=None if f.name else {"name"})}
            for f in self.factors
        ]
        head = {"version": MODEL_VERSION, "step": self.step, "normalise": self.normalise}
        tail = {"training": self.training.model_dump(mode="json")} if self.training else {}
        return head | {"factors": factors} | tail

    def fit(
        self,
        meetings: xr.Dataset | Iterable[xr.Dataset],
        *,
        freeze: str | Iterable[str] = (),
        iterations: int = 100,
        tolerance: float = 0.01,
        method: Method = "auto",
        submit: Submit = here,
        progress: Progress | None = None,
    ) -> Model:
        """A new model, learned by EM from this one's values and whatever labels there are.

        Args:
            freeze: Factors ("Dwell") or parameters ("HeadPose.share") to keep as they are.
            tolerance: The gain in the objective, for each minute of each person, that ends it.
            submit: Where each meeting's share of EM runs; see `foa.workers`.
            progress: Called with the iteration and the objective.
        """
        meetings = [meetings] if isinstance(meetings, xr.Dataset) else list(meetings)
        if not meetings:
            raise InputError("fitting needs at least one meeting")
        model = self.for_group(min(meeting.sizes["person"] for meeting in meetings))
        frames = [resample(meeting, self.step) for meeting in meetings]
        roles = {str(role) for one in frames for role in one["role"].values}
        free = model._free([freeze] if isinstance(freeze, str) else freeze)
        factors = [factor.with_roles(roles, free) for factor in model.factors]
        for index, factor in enumerate(factors):
            if any(f"{factor.key}.{name}" in free for name in factor.trained):
                factors[index] = factor.learn([one for one in frames if factor.applies_to(one)])
                if factors[index] is factor:
                    warn(f"{factor.key} learns only from labels, and found none that it can use")
        unfitted = self._with(factors, None)
        terms = [submit(unfitted._term, one, free, True, method) for one in frames]
        objective = Objective(terms, submit)
        vector, ending = run_em(objective, iterations, tolerance, progress)
        if not ending.converged:
            warn(f"fitting did not converge: {ending}")

        fitted = {factor.key: factor for factor in objective.fitted(vector)}
        before = self.training
        training = Training(
            **dict(ending),
            meetings=(*(before.meetings if before else ()), *map(_identify, meetings)),
            roles=tuple(sorted(roles.union(before.roles if before else ()))),
        )
        return self._with([fitted[factor.key] for factor in model.factors], training)

    def adapt(
        self,
        meeting: xr.Dataset,
        *,
        clamp: bool = False,
        iterations: int = 100,
        tolerance: float = 0.01,
        method: Method = "auto",
        progress: Progress | None = None,
    ) -> Adapted:
        """Fit what the factors adapt to each meeting, and nothing else.

        Args:
            clamp: Hold the focus to the meeting's labels. Otherwise they are not looked at.
            iterations: 0 adapts nothing.
            method: Of inference. `auto` is exact up to 20,000 joint states, and then approximate.
        """
        model, frames = self.for_group(meeting.sizes["person"]), resample(meeting, self.step)
        if clamp and "label" not in meeting:
            raise InputError(f"{meeting.attrs.get('name')} has no labels to clamp; add labels.csv")
        frames = frames.assign(clamped=frames["label"]) if clamp else frames
        term = model._term(frames, set(), clamp, method)
        bound = term.meeting
        if self.training and (new := sorted(set(bound.room.roles) - set(self.training.roles))):
            warn(
                f"{bound.name}: the model was not trained on the role {', '.join(new)}, "
                "which takes the values of `object`"
            )

        vectors, status = [np.zeros(part.size) for part in term.parts], "no EM"
        if iterations and any(map(len, vectors)):
            part = _excerpts(frames, self.step)
            fitted = term if part is frames else model._term(part, set(), clamp, method)
            objective = Objective([fitted])
            vector, ending = run_em(objective, iterations, tolerance, progress)
            vectors = objective.of_meeting(vector, 0)
            status = str(ending)
            if not ending.converged:
                warn(f"{bound.name}: adaptation did not converge: {ending}")

        provenance = {
            "model": json.dumps(model.to_dict()),
            "adaptation": status,
            "clamped": int(clamp),
            "foa_pgm": version("foa_pgm"),
        }
        return Adapted(term, vectors, provenance)

    def decode(
        self,
        meeting: xr.Dataset,
        *,
        adapt: bool = True,
        clamp: bool = False,
        per_frame: bool = False,
        method: Method = "auto",
        progress: Progress | None = None,
    ) -> xr.Dataset:
        """Who looks at what: `target` (time, person), `probability` (time, person, candidate).

        Args:
            per_frame: Give each frame's most probable target, not the most probable path.
        """
        limit: dict[str, Any] = {} if adapt else {"iterations": 0}
        result = self.adapt(
            meeting, clamp=clamp, method=method, progress=progress, **limit
        ).decode()
        return focus.per_frame(result) if per_frame else result

    def decode_many(self, meetings: Iterable[xr.Dataset]) -> list[xr.Dataset]:
        """`decode` for each, batched for a GPU. In a batch, `log_likelihood` is NaN."""
        adapted = [self.adapt(meeting) for meeting in meetings]
        try:
            answers = inference.decode_many([one.graph for one in adapted])
        except inference.ImpossibleError, inference.NotFiniteError, inference.TooLargeError:
            return [one.decode() for one in adapted]  # Each fits by itself, or names its fault.
        return [one.focus(*answer) for one, answer in zip(adapted, answers)]

    def decode_alone(self, meeting: xr.Dataset, *, clamp: bool = False) -> xr.Dataset:
        """With the social priors off: each person's focus from their own head alone.

        No speech, slides, joint factor or other head can then suggest what someone looks at.
        """
        factors = self.for_group(meeting.sizes["person"]).factors
        model = self._with([f for f in factors if not isinstance(f, Joint)], self.training)
        frames = resample(meeting, self.step)
        bare = frames.drop_vars(["speaking", "since_slide"], errors="ignore")
        measured = [n for n in bare.data_vars if n in (*ANGLES, "pose_posterior", "likelihood")]
        parts = []
        for person in bare["person"].values:
            is_own = bare["person"] == person
            alone = bare.assign({name: bare[name].where(is_own) for name in measured})
            if clamp and "label" in alone:
                alone["label"] = alone["label"].where(is_own, "")
            parts.append(model.decode(alone, clamp=clamp).sel(person=[person]))
        own = [
            part[[n for n in ("target", "probability", "clamped") if n in part]] for part in parts
        ]
        joined = frames.drop_vars("label", errors="ignore").assign(
            xr.concat(own, "person").data_vars
        )
        return joined.assign_attrs(parts[0].attrs, priors="off")

    def score(self, meeting: xr.Dataset, labelling: xr.DataArray | xr.Dataset) -> float:
        """log P(labelling, observations), after adapting as `decode` does. See `Adapted.score`."""
        return self.adapt(meeting).score(labelling)

    def held_out_likelihood(self, meeting: xr.Dataset) -> tuple[float, float]:
        """log p(second half | first half), adapting on the first alone, and its person-seconds."""
        frames = resample(meeting, self.step)
        half = max(1, frames.sizes["time"] // 2)
        first = self.adapt(frames.isel(time=slice(half)))
        whole = self.for_group(frames.sizes["person"])._term(frames, set(), False, "auto")
        gain = Adapted(whole, first.deviations, {}).log_likelihood() - first.log_likelihood()
        return gain, (frames.sizes["time"] - half) * self.step * frames.sizes["person"]

    def _with(self, factors: Sequence[Factor], training: Training | None) -> Model:
        return Model(*factors, step=self.step, normalise=self.normalise, training=training)

    def _term(self, frames: xr.Dataset, free: set[str], clamp: bool, method: Method) -> Term:
        bound = Bound(self.factors, frames, self.step, self.normalise == "step", method)
        return Term(self.factors, free, bound, clamp)

    def _free(self, freeze: Iterable[str]) -> set[str]:
        free = [
            f"{factor.key}.{name}"
            for factor in self.factors
            for name in (*factor.learned(), *factor.trained)
        ]
        known, frozen = [factor.key for factor in self.factors] + free, set(freeze)
        for name in frozen - set(known):
            raise InputError(f"cannot freeze {name!r}; {suggest(name, known)}")
        return {name for name in free if not {name, name.partition(".")[0]} & frozen}


def _excerpts(frames: xr.Dataset, step: float) -> xr.Dataset:
    """A few values are adapted, so of a very large meeting evenly spread stretches are enough."""
    cells = frames.sizes["time"] * frames.sizes["person"] * frames.sizes["candidate"]
    if (every := cells // _ADAPTED_CELLS) < 2:
        return frames
    part = frames.isel(time=np.arange(frames.sizes["time"]) * step // _EXCERPT_SECONDS % every == 0)
    return part.assign_coords(time_coords(step * np.arange(part.sizes["time"] + 1)))


def _identify(meeting: xr.Dataset) -> dict[str, str]:
    sources = json.loads(meeting.attrs.get("sources", "{}"))
    hashes = {kind: source["sha256"] for kind, source in sources.items()}
    return {"name": meeting.attrs.get("name", "meeting")} | hashes


def _show(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_show(entry)}" for key, entry in value.items())
    if isinstance(value, tuple | list):
        return f"({', '.join(map(_show, value))})"
    return (
        f"{value:.3g}"
        if isinstance(value, float)
        else value
        if isinstance(value, str)
        else repr(value)
    )
