"""A model run one frame at a time, as one compiled step, adapting as it goes."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import xarray as xr
from jax import Array
from numpy.typing import NDArray

from foa_pgm.inference import streaming
from foa_pgm.inference.compiling import compiled
from foa_pgm.inference.exact.semirings import LINEAR, LOG

from .graph import potentials
from .graph.bound import Bound, NotFiniteInput
from .graph.factor import Observation
from .graph.memory import blank_memory, fading
from .graph.room import Room
from .model import Model

_INDEPENDENT_EVERY = 3.0  # Seconds of evidence that count once towards what is adapted.
_REMEMBERED = 900.0  # Seconds.
_LINEAR_CONTRAST = 12  # Nats in a transition matrix, up to which plain probabilities are safe.


class _State(NamedTuple):
    recent: Any
    memories: dict[str, Any]
    sums: Any  # For each adapted value, the slope and curvature of the evidence so far.
    age: Array


class Stream:
    """Reads row `now` of a window of frames, whose arrays its owner changes in place.

    Args:
        lag: Frames of smoothing.
    """

    def __init__(self, model: Model, window: xr.Dataset, now: int, lag: int, adapt: bool) -> None:
        bound = Bound(model.factors, window, model.step, model.normalise == "step", "exact")
        self._factors, self._room, self._now = bound.factors, bound.room, now
        self._per_step, self._adapt = model.normalise == "step", adapt
        self._people = np.arange(len(self._room.own))[:, None]
        # What needs no stream and is the same in every frame is compiled in.
        every = {factor.key: factor.features(window) for factor in self._factors}
        self._varying = [
            factor
            for factor in self._factors
            if factor.observes
            or any(np.asarray(a).strides[0] for a in jax.tree.leaves(every[factor.key]))
        ]
        self._constant = jax.tree.map(lambda values: np.asarray(values)[now], every)
        varying = [self._constant.pop(factor.key) for factor in self._varying]
        leaves, self._tree = jax.tree.flatten((varying, self._room.filled))
        self._forms = [(np.shape(a), jax.dtypes.canonicalize_dtype(a.dtype)) for a in leaves]
        packed = self._packed(window, self._room.allowed)

        local = {
            f.key: {
                n: jnp.zeros((2, *(window.sizes[d] for d in own.dims)))
                for n, own in f.adapts().items()
            }
            for f in self._factors
        }
        features = self._unpacked(packed)[0]
        memories = {f.key: blank_memory(f, features[f.key], self._room) for f in self._factors}
        state = _State(lag, memories, local, jnp.zeros(()))
        moves = np.asarray(jax.jit(self._transition)(state, packed))
        possible = moves[self._room.filled[:, :, None] & self._room.filled[:, None]]
        self._ring = LINEAR if possible.min() > possible.max() - _LINEAR_CONTRAST else LOG

        recent = jax.eval_shape(lambda: self._advance(state, packed)[0].recent)
        state = state._replace(
            recent=jax.tree.map(lambda a: np.full(a.shape, self._ring.one, a.dtype), recent)
        )
        self._state = jax.device_put(jax.tree.map(np.asarray, state))
        self._step = compiled(self._advance)
        self._step(self._state, packed)  # Compiles it, so that no real frame waits.

    def step(self, window: xr.Dataset, possible: NDArray) -> NDArray:
        """The probabilities (K, C) of the frame a lag before, given what is `possible` now."""
        self._state, probs = self._step(self._state, self._packed(window, possible))
        if np.isnan(probs).any():
            raise NotFiniteInput("a potential is NaN or +inf; check the model's factors")
        return np.asarray(probs)

    def _packed(self, window: xr.Dataset, possible: NDArray) -> NDArray:
        """One array reaches compiled code several times faster than many do."""
        leaves = jax.tree.leaves([factor.features(window) for factor in self._varying])
        rows = [*(leaf[self._now] for leaf in leaves), possible[self._people, self._room.slots]]
        return np.concatenate(rows, axis=None, dtype=np.float32)

    def _unpacked(self, packed: Any) -> tuple[dict[str, Any], Array]:
        parts = jnp.split(packed, np.cumsum([int(np.prod(shape)) for shape, _ in self._forms[:-1]]))
        leaves = (
            part.reshape(shape).astype(kind) for part, (shape, kind) in zip(parts, self._forms)
        )
        varying, present = jax.tree.unflatten(self._tree, leaves)
        keys = (factor.key for factor in self._varying)
        return jax.tree.map(jnp.asarray, self._constant) | dict(zip(keys, varying)), present

    def _moved(self, local: Any) -> list:
        return [factor.moved({}, local[factor.key]) for factor in self._factors]

    def _prepared(self, state: _State, packed: Array) -> tuple[dict, dict, Any, Any]:
        (features, present), memories = self._unpacked(packed), {}
        for f in self._factors:
            memories[f.key], features[f.key] = f.recall(
                state.memories[f.key], features[f.key], self._room
            )
        local = jax.tree.map(lambda sums: sums[0] / (1 + sums[1]), state.sums)
        room: Room = jax.tree.map(jnp.asarray, self._room)
        priors = potentials.one_step(
            self._moved(local), room, features, present, state.age == 0, self._per_step
        )
        return features, memories, local, priors

    def _transition(self, state: _State, packed: Array) -> Array:
        return self._prepared(state._replace(age=jnp.ones(())), packed)[3][1]

    def _advance(self, state: _State, packed: Any) -> tuple[_State, Array]:
        features, memories, local, (unary, *others) = self._prepared(state, packed)
        room, rows = (
            jax.tree.map(jnp.asarray, self._room),
            jax.tree.map(lambda a: a[None], features),
        )

        def evidence(local: Any) -> Array:
            return potentials.evidence(
                self._moved(local), potentials.Evidence(room, rows, np.zeros(1))
            )[0]

        recent, filtered, smoothed = streaming.push(
            self._ring, state.recent, unary + evidence(local), *others
        )
        age, sums = jnp.minimum(state.age + room.step, _REMEMBERED), state.sums
        if self._adapt:
            slope = jax.grad(
                lambda local: jnp.where(filtered > 0, filtered * evidence(local), 0).sum()
            )
            sums = self._adapted(sums, local, slope, age)
        wide = jnp.zeros(room.allowed.shape).at[self._people, room.slots].set(smoothed)
        return _State(recent, memories, sums, age), wide

    def _adapted(self, sums: Any, local: Any, slope: Any, age: Array) -> Any:
        """Online EM: each frame adds a parabola to the objective, and old ones fade."""
        step, sums = self._room.step, jax.tree.map(lambda same: same, sums)
        kept = fading(step, _REMEMBERED, age)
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
