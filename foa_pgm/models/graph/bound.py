"""A model's factors bound to one meeting: everything that does not depend on parameters."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, Literal

import jax
import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foa_pgm import inference
from foa_pgm.data.meeting import RECORDED, edges_of, in_room, possible_targets
from foa_pgm.data.timeline import frame_of, middles
from foa_pgm.errors import InputError, suggest, warn
from foa_pgm.inference import pad_to_bucket

from .factor import Count, Factor, Joint, Observation, Pairwise, Transition, Unary
from .memory import recalled
from .potentials import Context, Evidence, Features, Priors, Scope, Steps
from .room import Room

Method = Literal["auto", "exact", "approximate"]
_EXACT_STATES = 20_000  # Beyond these, exact inference is slow long before it is too large.


class NotFiniteInput(InputError):
    """A factor gave NaN or +inf."""


class Bound:
    """The inputs of each factor that applies, padded so that meetings share compiled code."""

    def __init__(
        self,
        factors: Sequence[Factor],
        frames: xr.Dataset,
        step: float,
        per_step: bool,
        method: Method = "auto",
    ) -> None:
        self.name, self.frames = frames.attrs.get("name", "meeting"), frames
        self.length = self.frames.sizes["time"]
        self.room = Room.of(self.frames, step)
        self.factors = [f for f in factors if f.applies_to(frames)]
        self._check_evidence(factors)
        joint = [factor for factor in self.factors if isinstance(factor, Joint)]
        formed = bool(joint) and all(isinstance(factor, Count | Pairwise) for factor in joint)
        is_large = self.room.slots.shape[1] ** len(self.room.slots) > _EXACT_STATES
        self.approximate = formed and (method == "approximate" or (method == "auto" and is_large))
        self.tabled = bool(joint) and not self.approximate
        self._check_memory(tables=1)
        self.context = jax.device_put(self._context(per_step))

    @cached_property
    def evidence(self) -> Evidence:
        observed = jax.tree.map(_padded, self._features(Observation))
        return jax.device_put(Evidence(self.room, observed, pad_to_bucket(np.arange(self.length))))

    def graph(self, priors: Priors, unary: Any = 0.0) -> inference.Graph:
        """The arrays of inference: the priors, and `unary` on top of them."""
        people, slots = self.room.slots.shape
        joint: Any = priors.joint
        if isinstance(joint, inference.Coupling):
            joint = joint._replace(
                prior=None if joint.prior is None else joint.prior[: self.length]
            )
        elif joint is not None:
            joint = np.asarray(joint).reshape(-1, *(slots,) * people)
        return inference.Graph(
            np.asarray(priors.unary)[: self.length] + unary,
            np.asarray(priors.transition),
            joint,
            self._transition_code,
            self._joint_code,
        )

    def clamp(self, labels: xr.DataArray) -> NDArray:
        """(T, K, M): -inf wherever a slot differs from the name that `labels` gives its frame."""
        if missing := set(self.frames["person"].values) - set(labels["person"].values):
            labels = labels.reindex(person=[*labels["person"].values, *missing], fill_value="")
        edges, times = edges_of(labels), middles(edges_of(self.frames))
        names = labels.sel(person=self.frames["person"]).transpose("time", "person").values
        outside = (times < edges[0]) | (times > edges[-1])
        names = np.where(
            outside[:, None] | ~in_room(self.frames), "", names[frame_of(times, edges)]
        )
        candidates = self.frames.indexes["candidate"]
        for name in set(pd.unique(names.ravel())) - {"", *candidates}:
            raise InputError(f"{self.name}: no target {name!r}; {suggest(str(name), candidates)}")
        chosen = candidates.get_indexer(names.ravel()).reshape(*names.shape, 1)
        return np.where((chosen < 0) | (chosen == self.room.slots), 0, -np.inf).astype(np.float32)

    def candidates(self, path: NDArray) -> NDArray:
        """Slots (..., K) as indices of candidates."""
        return self.room.slots[np.arange(len(self.room.slots)), path]

    def by_candidate(self, probs: NDArray) -> NDArray:
        """(T, K, M) as (T, K, C)."""
        wide = np.zeros((self.length, *self.room.allowed.shape), probs.dtype)
        np.put_along_axis(wide, self.room.slots[None], probs, axis=2)
        return wide

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Restate the refusals of inference in the meeting's own terms."""
        try:
            yield
        except inference.ImpossibleError as error:
            raise InputError(
                f"{self.name}: at {self.frames['time'].values[error.frame]:g} s nothing is left to "
                "look at. Check the labels and zero likelihoods there against who is `present`"
            ) from None
        except inference.NotFiniteError as error:
            own = [f.key for f in self.factors if not type(f).__module__.startswith("foa_pgm.")]
            suspects = " and ".join(own) or "the model"
            raise NotFiniteInput(f"{self.name}: {error}; check {suspects}") from None
        except inference.TooLargeError as error:
            joint = " ".join(f"--without {f.key}" for f in self.factors if isinstance(f, Joint))
            raise InputError(
                f"{self.name}: {error}. Decode each person separately with `{joint}` "
                "(Model.without), or shorten the lists of targets with `looks_at` in scene.yaml"
            ) from None

    def _check_evidence(self, factors: Sequence[Factor]) -> None:
        wanted: list[Factor] = [f for f in factors if isinstance(f, Observation)]
        wanted = wanted or [f for f in factors if f.observes]
        if wanted and not any(f.applies_to(self.frames) for f in wanted):
            absent = (name for f in wanted for name in f.observes if name not in self.frames)
            needs = " or ".join(dict.fromkeys(absent))
            raise InputError(f"{self.name} has no {needs}, which the model observes; use another")
        known = [*RECORDED, *map(str, self.frames.variables)]
        for factor in factors:
            for name in set(factor.observes).difference(known):
                advice = suggest(name, known)
                warn(f"{self.name} has no {name!r}, so {factor.key} adds nothing; {advice}")

    def _check_memory(self, tables: int) -> None:
        if self.tabled:
            people, slots = self.room.slots.shape
            with self.explaining():
                inference.check_memory(self.length, people, slots, tables)

    def _features(self, kind: type) -> Features:
        def checked(factor: Factor, leaf: Any) -> NDArray:
            array = np.asarray(leaf)
            if array.shape[:1] != (self.length,):
                raise ValueError(f"{factor.key}.features must give arrays with time first")
            own = array if array.strides[0] else array[:1]
            if array.dtype.kind == "f" and np.isnan(own).any():
                raise ValueError(f"{factor.key}.features gave NaN; replace missing values there")
            return np.broadcast_to(
                own.astype(jax.dtypes.canonicalize_dtype(own.dtype), copy=False), array.shape
            )

        def of(factor: Factor) -> Any:
            # Labels must not leak into what is scored, so a factor sees them only by saying so.
            hidden = {"label"} - set(factor.observes)
            features = factor.features(self.frames.drop_vars(hidden, errors="ignore"))
            return recalled(factor, jax.tree.map(partial(checked, factor), features), self.room)

        return {factor.key: of(factor) for factor in self.factors if isinstance(factor, kind)}

    def _context(self, per_step: bool) -> Context:
        present = np.take_along_axis(possible_targets(self.frames), self.room.slots[None], axis=2)

        unary, unary_code, first = _scope(self._features(Unary), present)
        transition, self._transition_code, _ = _scope(self._features(Transition), present[:, :0])
        joint, self._joint_code, _ = _scope(self._features(Joint), present[:, :0])
        steps, codes = None, np.column_stack([unary_code, self._transition_code, self._joint_code])
        self.codes = codes
        if per_step:
            is_first = np.arange(self.length) == 0
            contexts, context_code = _distinct([codes, is_first])
            padded = pad_to_bucket(codes[contexts])
            following = np.append(context_code[1:], len(padded))
            pairs = np.column_stack([self._joint_code, following])
            tables, by_table = _distinct([pairs])
            self._joint_code = by_table if self.tabled else self._joint_code
            steps = Steps(padded, pad_to_bucket(following), pad_to_bucket(pairs[tables]))
        # Normalising and its gradient hold about as many copies of the tables again.
        self._check_memory(tables=2 * (int(self._joint_code.max()) + 1))
        unary_code = pad_to_bucket(unary_code)
        return Context(
            self.room,
            unary,
            transition,
            joint,
            present[first],
            unary_code,
            steps,
            None if self.approximate else (),
        )


def _padded(array: NDArray) -> NDArray:
    return pad_to_bucket(array) if array.strides[0] else array[:1]


def _scope(features: Features, also: NDArray) -> tuple[Scope, NDArray, NDArray]:
    """The distinct inputs, each frame's code, and the first frame with each input."""
    first, code = _distinct([*jax.tree.leaves(features), also])
    first = pad_to_bucket(first)
    return Scope(jax.tree.map(lambda a: a[first], features), np.arange(len(first))), code, first


def _distinct(arrays: Sequence[NDArray]) -> tuple[NDArray, NDArray]:
    """The first of each set of equal frames, in order, and each frame's index among them."""
    varying = [a for a in arrays if a.size and a.strides[0]]
    columns = [np.ascontiguousarray(a).reshape(len(a), -1).view(np.uint8) for a in varying]
    rows = np.column_stack([*columns, np.zeros(len(arrays[0]), np.uint8)])
    code = pd.factorize(rows.view(f"S{rows.shape[1]}")[:, 0].astype(object))[0]
    return np.unique(code, return_index=True)[1], code
