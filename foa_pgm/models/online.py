"""A model run one frame at a time, as one compiled step, adapting as it goes."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import xarray as xr
from jax import Array
from numpy.typing import NDArray

from foa_pgm.inference import Coupling
from foa_pgm.inference.approximate.streaming import stand_in
from foa_pgm.inference.compiling import compiled
from foa_pgm.inference.streaming import FixedLag, OneFrame, Recent

from .graph import potentials
from .graph.factor import Factor, Features, Observation
from .graph.inputs import EvidenceInputs, Rows
from .graph.meeting_graph import MeetingGraph, NotFiniteInput
from .graph.memory import blank_memory, fading, recall
from .graph.parameters import moved
from .learning.block import local_zeros
from .model import Model

_INDEPENDENT_EVERY = 3.0  # Seconds of evidence that count once towards what is adapted.
_REMEMBERED = 900.0  # Seconds.

type Local = dict[str, dict[str, Array]]  # What is adapted, by factor and then by name.


class _Learned(NamedTuple):
    """What the frames so far have left, besides the solver's messages."""

    memories: dict[str, Features]
    sums: Local  # For each adapted value, the slope and curvature of the evidence.
    age: Array
    filtered: Array  # (N, M): the probabilities of the latest frame.


type _State = tuple[Recent, _Learned]


class OnlineModel:
    """Reads row `now` of a window of frames, whose arrays its owner changes in place.

    Args:
        lag: Frames of smoothing.
    """

    def __init__(self, model: Model, window: xr.Dataset, now: int, lag: int, adapt: bool) -> None:
        graph = MeetingGraph(model.factors, window, model.step, model.normalise == "step")
        self._factors, self._room, self._states = graph.factors, graph.room, graph.states
        self._per_step, self._adapt = graph.per_step, adapt
        self._is_exact = not graph.is_approximate
        self._row = _PackedRow(graph.factors, window, now, graph.room.allowed)
        example = self._row.pack(window, graph.room.allowed)

        features = self._row.unpack(example)[0]
        memories = {f.key: blank_memory(f, features[f.key], self._room) for f in self._factors}
        local = {factor.key: local_zeros(factor, window) for factor in self._factors}
        sums = jax.tree.map(lambda a: jnp.stack([a, a]), local)
        learned = _Learned(memories, sums, jnp.zeros(()), jnp.zeros(graph.states.filled.shape))
        later = learned._replace(age=jnp.ones(()))
        frame = jax.jit(lambda row: self._prepared(later, row)[-1][0])(example)
        filled = graph.states.filled
        moves = np.asarray(frame.transition)[filled[:, :, None] & filled[:, None]]
        self.solver = FixedLag(lag, contrast=float(moves.max() - moves.min()))

        start = self.solver.start(frame), learned
        self._state = jax.device_put(jax.tree.map(np.asarray, start))
        self._step = compiled(self._advance)
        self._step(self._state, example)  # Compiles it, so that no real frame waits.

    def step(self, window: xr.Dataset, possible: NDArray) -> NDArray:
        """The probabilities (K, C) of the frame a lag before, given what is `possible` now."""
        row = self._row.pack(window, possible)
        self._state, probs = self._step(self._state, row)
        probability = np.asarray(probs)
        if math.isnan(probability.sum()):
            raise NotFiniteInput("a potential is NaN or +inf; check the model's factors")
        return probability

    def _with_local(self, local: Local) -> list[Factor]:
        return [moved(factor, {}, local[factor.key]) for factor in self._factors]

    def _prepared(
        self, learned: _Learned, row: Array
    ) -> tuple[dict[str, Features], dict[str, Features], Local, tuple[OneFrame, Coupling | None]]:
        """The features, the next memories, the adapted values, and the frame's priors."""
        (features, possible), memories = self._row.unpack(row), {}
        for factor in self._factors:
            key = factor.key
            memories[key], features[key] = recall(
                factor, learned.memories[key], features[key], self._room
            )
        local = jax.tree.map(lambda sums: sums[0] / (1 + sums[1]), learned.sums)
        priors = potentials.one_frame(
            self._with_local(local),
            jax.tree.map(jnp.asarray, self._room),
            self._states,
            features,
            self._states.possible(possible),
            learned.age == 0,
            self._per_step,
            self._is_exact,
        )
        return features, memories, local, priors

    def _advance(self, state: _State, row: Any) -> tuple[_State, Array]:
        recent, learned = state
        features, memories, local, (frame, coupling) = self._prepared(learned, row)
        room = jax.tree.map(jnp.asarray, self._room)
        rows = Rows(jax.tree.map(lambda a: a[None], features), np.zeros(1))

        def evidence(local: Local) -> Array:
            inputs = EvidenceInputs(room, self._states, rows)
            return potentials.evidence(self._with_local(local), inputs)[0]

        def expected(local: Local) -> Array:
            return jnp.where(filtered > 0, filtered * evidence(local), 0).sum()

        seen = evidence(local)
        if coupling is not None:
            frame = stand_in(frame, coupling, learned.filtered, seen, self._per_step)
        frame = frame._replace(unary=frame.unary + seen)
        recent, filtered, smoothed = self.solver.push(recent, frame)
        age, sums = jnp.minimum(learned.age + room.step, _REMEMBERED), learned.sums
        if self._adapt:
            sums = self._adapted(sums, local, jax.grad(expected), age)
        probability = self._states.by_candidate(smoothed[None], len(room.roles))[0]
        return (recent, _Learned(memories, sums, age, filtered)), probability

    def _adapted(
        self, sums: Local, local: Local, slope: Callable[[Local], Local], age: Array
    ) -> Local:
        """Online EM: each frame adds a parabola to the objective, and old ones fade."""
        sums = {key: dict(own) for key, own in sums.items()}
        kept = fading(self._room.step, _REMEMBERED, age)
        for factor in (f for f in self._factors if isinstance(f, Observation)):
            for name, value in local[factor.key].items():
                along = jax.tree.map(jnp.zeros_like, local)
                along[factor.key][name] = jnp.ones_like(value)
                first, second = (
                    part[factor.key][name] for part in jax.jvp(slope, (local,), (along,))
                )
                parabola = jnp.stack([first + jnp.abs(second) * value, jnp.abs(second)])
                worth = min(1, factor.interval / _INDEPENDENT_EVERY)
                sums[factor.key][name] = kept * sums[factor.key][name] + worth * parabola
        return sums


class _PackedRow:
    """A frame's features as one array, which reaches compiled code several times faster than many.

    Features that need no stream and are the same in every frame are compiled in.
    """

    def __init__(
        self, factors: list[Factor], window: xr.Dataset, now: int, possible: NDArray
    ) -> None:
        every = {factor.key: factor.features(window) for factor in factors}
        self._varying = [
            factor
            for factor in factors
            if factor.observes
            or any(np.asarray(a).strides[0] for a in jax.tree.leaves(every[factor.key]))
        ]
        self._now, self._constant = now, jax.tree.map(lambda a: np.asarray(a)[now], every)
        varying = [self._constant.pop(factor.key) for factor in self._varying]
        leaves, self._tree = jax.tree.flatten((varying, possible))
        self._forms = [(np.shape(a), jax.dtypes.canonicalize_dtype(a.dtype)) for a in leaves]

    def pack(self, window: xr.Dataset, possible: NDArray) -> NDArray:
        leaves = jax.tree.leaves([factor.features(window) for factor in self._varying])
        rows = [*(leaf[self._now] for leaf in leaves), possible]
        return np.concatenate(rows, axis=None, dtype=np.float32)

    def unpack(self, row: Array | NDArray) -> tuple[dict[str, Features], Array]:
        parts = jnp.split(row, np.cumsum([math.prod(shape) for shape, _ in self._forms[:-1]]))
        leaves = (
            part.reshape(shape).astype(kind) for part, (shape, kind) in zip(parts, self._forms)
        )
        varying, possible = jax.tree.unflatten(self._tree, leaves)
        keys = (factor.key for factor in self._varying)
        return jax.tree.map(jnp.asarray, self._constant) | dict(zip(keys, varying)), possible
