"""A list of factors that can be fitted to meetings and can decode them."""

import json
from collections.abc import Collection, Iterable, Sequence
from importlib.metadata import version
from typing import Any, get_args

import numpy as np
import xarray as xr

from foa_pgm import inference
from foa_pgm.data import focus
from foa_pgm.data.meeting import resample, time_coords
from foa_pgm.errors import InputError, suggest, warn
from foa_pgm.workers import Submit, here

from . import alone, printing
from .adapted import Adapted
from .graph.factor import KINDS, Anchoring, Factor, Limitable
from .graph.meeting_graph import MeetingGraph, Method
from .graph.parameters import untrained
from .learning import fitting
from .learning.em import Progress, run_em
from .learning.fitting import Training
from .learning.likelihood import LogLikelihood
from .learning.meeting_objective import MeetingObjective
from .learning.objective import Objective
from .learning.standard_errors import standard_errors as errors_at
from .stored import MODEL_VERSION, Normalise

_ITERATIONS, _TOLERANCE = 100, 0.01
_ADAPTED_CELLS, _EXCERPT_SECONDS = 10**6, 10


class Model:
    """A factor graph over everyone's focus.

    Args:
        step: Seconds in a frame, whatever the rate of the input.
        normalise: "step" makes each step a distribution given the state before it, as an
            input-output HMM does. "graph" normalises once, and reads priors as rates per second.
        preset: The name that it was loaded by, for as long as nothing in it is changed.
    """

    def __init__(
        self,
        *factors: Factor,
        step: float = 0.2,
        normalise: Normalise = "step",
        training: Training | None = None,
        preset: str | None = None,
    ) -> None:
        _check_factors(factors)
        if not 0.01 <= step <= 60:
            raise InputError(f"step must be from 0.01 to 60 seconds, not {step}")
        if normalise not in get_args(Normalise):
            raise InputError(f"normalise must be 'step' or 'graph', not {normalise!r}")
        self.factors, self.step, self.normalise = factors, step, normalise
        self.training, self.preset = training, preset

    def __getitem__(self, key: str) -> Factor:
        """A factor by the name of its class, or by its own `name`."""
        factors = {factor.key: factor for factor in self.factors}
        if key not in factors:
            raise InputError(f"the model has no factor {key!r}; {suggest(key, factors)}")
        return factors[key]

    def __repr__(self) -> str:
        errors = self.training.standard_errors if self.training else {}
        lines = [f"Model: frames of {self.step:g} s, normalised by {self.normalise}"]
        lines += [line for factor in self.factors for line in printing.lines_of(factor, errors)]
        if self.training:
            lines.append(f"Fitted on {len(self.training.meetings)} meetings; {self.training}")
        return "\n".join(lines)

    def without(self, *keys: str) -> Model:
        """The same model with some factors left out."""
        dropped = [self[key].key for key in keys]
        return self._edited([f for f in self.factors if f.key not in dropped]) if keys else self

    def replace(self, key: str, **values: object) -> Model:
        """The same model with other parameters or settings in one factor."""
        new = self[key].replace(**values)
        return self._edited([new if factor.key == key else factor for factor in self.factors])

    def untrained(self) -> Model:
        """The same factors and settings, without anything that a fit has learned."""
        return self._with([untrained(f) for f in self.factors], None) if self.training else self

    def limited(self, seconds: float) -> Model:
        """The same model, in which each factor that can looks no further ahead than this."""
        factors = [f.limited(seconds) if isinstance(f, Limitable) else f for f in self.factors]
        return self._with(factors, self.training)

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
        iterations: int = _ITERATIONS,
        tolerance: float = _TOLERANCE,
        standard_errors: bool = False,
        method: Method = "auto",
        submit: Submit = here,
        progress: Progress | None = None,
    ) -> Model:
        """A new model, learned by EM from this one's values and whatever labels there are.

        Args:
            freeze: Factors ("Dwell") or parameters ("HeadPose.share") to keep as they are.
            tolerance: The gain in the objective, for each minute of each person, that ends it.
            standard_errors: Also give `training.standard_errors`, at an E-step for each number.
            submit: Where each meeting's share of EM runs; see `foa.workers`.
            progress: Called with the iteration and the objective.
        """
        meetings = [meetings] if isinstance(meetings, xr.Dataset) else list(meetings)
        if not meetings:
            raise InputError("fitting needs at least one meeting")
        frames = [resample(meeting, self.step) for meeting in meetings]
        free = fitting.free_fields(self.factors, freeze)
        start = self._with([fitting.before_em(one, free, frames) for one in self.factors], None)
        shares = [submit(start._objective, one, free, True, method) for one in frames]
        objective = Objective(shares, submit)
        if standard_errors and objective.is_approximate:
            raise InputError("standard errors need exact inference; fit with the method `exact`")
        vector, ending = run_em(objective, iterations, tolerance, progress)
        if not ending.converged:
            warn(f"fitting did not converge: {ending}")

        fitted = {factor.key: factor for factor in objective.first(MeetingObjective.fitted, vector)}
        errors = errors_at(objective, vector) if standard_errors else {}
        training = fitting.record(ending, meetings, errors, self.training)
        return self._with([fitted[factor.key] for factor in self.factors], training)

    def adapt(
        self,
        meeting: xr.Dataset,
        *,
        clamp: bool = False,
        iterations: int = _ITERATIONS,
        tolerance: float = _TOLERANCE,
        method: Method = "auto",
        progress: Progress | None = None,
    ) -> Adapted:
        """Fit what the factors adapt to each meeting, and nothing else.

        Args:
            clamp: Hold the focus to the meeting's labels. Otherwise they are not looked at.
            iterations: 0 adapts nothing.
            method: Of inference, or a solver. `auto` is exact up to 20,000 joint states.
        """
        frames = self._frames(meeting, clamp)
        whole = self._objective(frames, (), clamp, method)
        name, roles = whole.graph.name, set(whole.graph.room.roles)
        if self.training and (new := sorted(roles - set(self.training.roles))):
            warn(
                f"{name}: the model was not trained on the role {', '.join(new)}, "
                "which takes the values of `object`"
            )

        vectors, status = [np.zeros(block.size) for block in whole.blocks], "no EM"
        if iterations and any(map(len, vectors)):
            anchored = _anchored(self.factors, frames)
            part, is_held = _excerpts(anchored, self.step), clamp or anchored is not frames
            fitted = whole if part is frames else self._objective(part, (), is_held, method)
            objective = Objective([fitted])
            vector, ending = run_em(objective, iterations, tolerance, progress)
            vectors, status = objective.of_meeting(vector, 0), str(ending)
            # An estimate falls once less is left to gain than its own error; `adaptation` says so.
            if not (ending.converged or (ending.approximate and ending.status == "decreased")):
                warn(f"{name}: adaptation did not converge: {ending}")

        provenance = {
            "model": json.dumps(self.to_dict()),
            "adaptation": status,
            "clamped": int(clamp),
            "foa_pgm": version("foa_pgm"),
        }
        return Adapted(whole, vectors, provenance)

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
        iterations = _ITERATIONS if adapt else 0
        adapted = self.adapt(
            meeting, clamp=clamp, iterations=iterations, method=method, progress=progress
        )
        return focus.per_frame(adapted.decode()) if per_frame else adapted.decode()

    def decode_many(self, meetings: Iterable[xr.Dataset]) -> list[xr.Dataset]:
        """`decode` for each, batched for a GPU. In a batch, `log_likelihood` is NaN."""
        adapted = [self.adapt(meeting) for meeting in meetings]
        try:
            answers = inference.decode_many([one.graph for one in adapted])
        except inference.ImpossibleError, inference.TooLargeError:
            return [one.decode() for one in adapted]  # Each fits by itself, or names its fault.
        return [one.focus(*answer) for one, answer in zip(adapted, answers)]

    def decode_alone(self, meeting: xr.Dataset, *, clamp: bool = False) -> xr.Dataset:
        """With the social priors off: each person's focus from their own head alone.

        No speech, slides, joint factor or other head can then suggest what someone looks at.
        """
        frames = resample(meeting, self.step)
        factors, bare = alone.without_context(self.factors, frames)
        if not factors:
            raise InputError("with its priors off, this model has no factor left")
        model, parts = self._edited(factors), []
        for person in frames["person"].values:
            own = model.decode(alone.with_one_measured(factors, bare, person), clamp=clamp)
            parts.append(own.sel(person=[person]))
        answers = ["target", "probability", "clamped"] if clamp else ["target", "probability"]
        joined = xr.concat([part[answers] for part in parts], "person")
        result = frames.drop_vars("label", errors="ignore").assign(joined.data_vars)
        return result.assign_attrs(parts[0].attrs, priors="off")

    def score(self, meeting: xr.Dataset, labelling: xr.DataArray | xr.Dataset) -> float:
        """log P(labelling, observations), after adapting as `decode` does. See `Adapted.score`."""
        return self.adapt(meeting).score(labelling)

    def log_likelihood_of(self, meeting: xr.Dataset, *, clamp: bool = False) -> LogLikelihood:
        """The meeting's log-likelihood as a pure function of the parameters, for JAX to transform.

        Args:
            clamp: The meeting's labels are data too.
        """
        return LogLikelihood(self._graph(self._frames(meeting, clamp), "exact"), clamp)

    def held_out_likelihood(self, meeting: xr.Dataset) -> tuple[float, float]:
        """log p(second half | first half), adapting on the first alone, and its person-seconds."""
        frames = resample(meeting, self.step)
        half = max(1, frames.sizes["time"] // 2)
        first = self.adapt(frames.isel(time=slice(half)))
        whole = self._objective(frames, (), False, "auto")
        gain = Adapted(whole, first.deviations, {}).log_likelihood() - first.log_likelihood()
        return gain, (frames.sizes["time"] - half) * self.step * frames.sizes["person"]

    def _with(self, factors: Sequence[Factor], training: Training | None) -> Model:
        return Model(*factors, step=self.step, normalise=self.normalise, training=training)

    def _edited(self, factors: Sequence[Factor]) -> Model:
        """The standard errors were those of another model."""
        training = self.training and self.training.model_copy(update={"standard_errors": {}})
        return self._with(factors, training)

    def _frames(self, meeting: xr.Dataset, clamp: bool) -> xr.Dataset:
        if clamp and "label" not in meeting:
            raise InputError(f"{meeting.attrs.get('name')} has no labels to clamp; add labels.csv")
        frames = resample(meeting, self.step)
        return frames.assign(clamped=frames["label"]) if clamp else frames

    def _graph(self, frames: xr.Dataset, method: Method) -> MeetingGraph:
        return MeetingGraph(self.factors, frames, self.step, self.normalise == "step", method)

    def _objective(
        self, frames: xr.Dataset, free: Collection[str], clamp: bool, method: Method
    ) -> MeetingObjective:
        return MeetingObjective(self.factors, free, self._graph(frames, method), clamp)


def _check_factors(factors: Sequence[Factor]) -> None:
    if not factors or not all(isinstance(factor, Factor) for factor in factors):
        raise InputError("a model takes one or more factors, as in Model(HeadPose(), Dwell())")
    keys = [factor.key for factor in factors]
    for factor in factors:
        if keys.count(factor.key) > 1:
            raise InputError(f"the model has two factors called {factor.key}; give one a `name`")
        if not isinstance(factor, KINDS):
            raise InputError(
                f"{factor.key} must subclass a kind of factor, which says what it gives: "
                "Observation, Unary, Transition, Staged, Count, Pairwise or GroupChain"
            )


def _anchored(factors: Sequence[Factor], frames: xr.Dataset) -> xr.Dataset:
    """With any factor's anchors, and whatever is clamped, as its labels."""
    offered = (factor.anchors(frames) for factor in factors if isinstance(factor, Anchoring))
    looks = next((own for own in offered if own is not None and own.max() >= 0), None)
    if looks is None:
        return frames
    names = focus.name_targets(frames, looks)
    if "clamped" in frames:
        names = frames["clamped"].where(frames["clamped"] != "", names)
    return frames.assign(label=names)


def _excerpts(frames: xr.Dataset, step: float) -> xr.Dataset:
    """A few values are adapted, so of a very large meeting evenly spread stretches are enough."""
    cells = frames.sizes["time"] * frames.sizes["person"] * frames.sizes["candidate"]
    if (every := cells // _ADAPTED_CELLS) < 2:
        return frames
    part = frames.isel(time=np.arange(frames.sizes["time"]) * step // _EXCERPT_SECONDS % every == 0)
    return part.assign_coords(time_coords(step * np.arange(part.sizes["time"] + 1)))
