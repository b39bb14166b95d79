"""A small network that scores each of a person's targets, and how it is trained with optax.

The same weights score every target, so it works for any number of them, in any order.
"""

import base64
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import batched
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, model_validator

from foa_pgm.errors import InputError
from foa_pgm.networks.batches import batches, in_batches
from foa_pgm.networks.layers import Layers, Shapes, Values, paired, untrained, with_biases

_BATCH = 256
_ROWS_AT_ONCE, _INPUTS_AT_ONCE = 2048, 24
_FEW_ROWS = 512  # A live tracker gives no more, many times a second.
_LEARNING_RATE = 5e-3
_FINE_TUNING = 0.2  # Of the learning rate, for weights that are already trained.
_MOST_EPOCHS = 20
_REMEDY = "restore its settings, or fit it again from untrained values"


class Examples(NamedTuple):
    inputs: NDArray  # (N, C, F)
    allowed: NDArray  # (N, C)
    label: NDArray  # (N,)

    @classmethod
    def pooled(cls, parts: Sequence[Examples]) -> Examples:
        widest = max(part.allowed.shape[1] for part in parts)

        def widened(array: NDArray) -> NDArray:
            extra = [(0, 0), (0, widest - array.shape[1]), (0, 0)]
            return np.pad(array, extra[: array.ndim]) if extra[1][1] else array

        inputs, allowed, labels = zip(*parts)
        return cls(
            np.concatenate([widened(a) for a in inputs]),
            np.concatenate([widened(a) for a in allowed]),
            np.concatenate(labels),
        )


class Network(BaseModel):
    """Two hidden layers; the second also sees the largest activations among all the targets.

    Attributes:
        names: What each input is. A network without names takes its inputs in their order.
        values: Every weight, as little-endian float16 in base64.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    inputs: PositiveInt
    hidden: PositiveInt
    names: tuple[str, ...] = Field(default=(), exclude_if=lambda names: not names)
    values: str

    def __repr__(self) -> str:
        return f"network of {self.inputs} inputs and 2 × {self.hidden} hidden units"

    @classmethod
    def of(cls, layers: Layers, names: Sequence[str] = ()) -> Network:
        # The last bias raises every target alike, so it is not stored.
        flat = np.concatenate(jax.tree.leaves(layers)[:-1], axis=None).astype("<f2")
        inputs, hidden = layers[0][0].shape
        values = base64.b64encode(flat.tobytes()).decode()
        return cls(inputs=inputs, hidden=hidden, names=tuple(names), values=values)

    @classmethod
    def trained(
        cls,
        examples: Examples,
        *,
        hidden: int,
        steps: int,
        decay: float,
        names: Sequence[str] = (),
        start: Network | None = None,
    ) -> Network:
        """Minimise the cross-entropy. Weights decay towards those of `start`, or else to zero."""
        from foa_pgm.networks.descent import descend  # optax is slow to import.

        random = np.random.default_rng(0)
        if start is None:
            change, rate = _untrained(examples.inputs.shape[-1], hidden, random), _LEARNING_RATE
            centre = jax.tree.map(np.zeros_like, change)
        else:
            centre, rate = start.for_inputs(names).layers(), _LEARNING_RATE * _FINE_TUNING
            change = jax.tree.map(np.zeros_like, centre)

        def loss(change: Layers, inputs: Array, allowed: Array, label: Array) -> Array:
            log_probs = log_probabilities(jax.tree.map(jnp.add, centre, change), inputs, allowed)
            return -jnp.take_along_axis(log_probs, label[:, None], 1).mean()

        steps = min(steps, 50 + _MOST_EPOCHS * len(examples.label) // _BATCH)
        change = descend(loss, change, batches(examples, random, _BATCH), steps, rate, decay)
        return cls.of(jax.tree.map(np.add, centre, change), names)

    def layers(self) -> Layers:
        shapes = with_biases(_shapes(self.inputs, self.hidden))
        stored = np.frombuffer(base64.b64decode(self.values), "<f2")
        flat = np.pad(stored, (0, 1)).astype(np.float32)
        parts = np.split(flat, np.cumsum([np.prod(shape) for shape in shapes[:-1]]))
        return paired([part.reshape(shape) for part, shape in zip(parts, shapes)])

    def for_inputs(self, names: Sequence[str]) -> Network:
        """The same network, taking these inputs in this order. New ones get no weight."""
        if tuple(names) == self.names:
            return self
        if not self.names:
            self._check_count(len(names))
        if gone := [name for name in self.names if name not in names]:
            raise InputError(
                f"the network was trained on {gone[0]!r}, which its factor lacks; {_REMEDY}"
            )
        (first, bias), *others = self.layers()
        rows = dict(zip(self.names or names, first))
        first = np.array([rows.get(name, np.zeros_like(bias)) for name in names])
        return Network.of([(first, bias), *others], names)

    def log_probabilities(self, inputs: Iterable[NDArray], allowed: NDArray) -> NDArray:
        """(N, C), from each input (N, C) in turn; -inf where a target is not allowed."""
        layers, count = self.layers(), 0
        summed = np.zeros((*allowed.shape, self.hidden), np.float32)
        # A long meeting's inputs would not fit in memory together.
        for some in batched(inputs, _INPUTS_AT_ONCE, strict=False):
            weights, count = layers[0][0][count : count + len(some)], count + len(some)
            if count > self.inputs:
                continue  # Only counting now, for the error below.
            for start in range(0, len(allowed), _ROWS_AT_ONCE):
                rows = slice(start, start + _ROWS_AT_ONCE)
                block = np.array([one[rows] for one in some], np.float32)
                summed[rows] += np.tensordot(block, weights, (0, 0))
        self._check_count(count)
        size = _ROWS_AT_ONCE if len(allowed) > _FEW_ROWS else _FEW_ROWS
        return in_batches(partial(_compiled, layers), summed, allowed, size=size)

    def _check_count(self, count: int) -> None:
        if count != self.inputs:
            raise InputError(
                f"the network was trained on {self.inputs} inputs, but its factor gives {count}; "
                f"{_REMEDY}"
            )

    @model_validator(mode="after")
    def _check(self) -> Self:
        try:
            whole = all(np.isfinite(array).all() for array in jax.tree.leaves(self.layers()))
        except ValueError:
            whole = False
        if not whole:
            raise ValueError("the network's values are damaged; fit the model again")
        if self.names and not len(self.names) == len(set(self.names)) == self.inputs:
            raise ValueError(
                f"the network needs a name of its own for each of {self.inputs} inputs"
            )
        return self


def _shapes(inputs: int, hidden: int) -> Shapes:
    """The second layer takes a target's own activations, and then the largest of any target."""
    return [(inputs, hidden), (2 * hidden, hidden), (hidden, 1)]


def _untrained(inputs: int, hidden: int, random: np.random.Generator) -> Layers:
    """It starts nearly undecided, and scores each target mostly by its own inputs."""
    first, (second, second_bias), (out, out_bias) = untrained(_shapes(inputs, hidden), random)
    own_and_rivals = np.repeat(np.array([[1.4], [0.4]], np.float32), hidden, axis=0)
    return [first, (second * own_and_rivals, second_bias), (out / 10, out_bias)]


def log_probabilities(layers: Layers, inputs: Array, allowed: Values) -> Array:
    """(..., C), from all the inputs (..., C, F) at once."""
    return _from_first_sums(layers, inputs.astype(jnp.float32) @ layers[0][0], allowed)


def _from_first_sums(layers: Layers, summed: Array, allowed: Values) -> Array:
    (_, first_bias), (second, second_bias), (out, _) = layers
    for_own, for_rivals = jnp.split(second, 2)
    hidden = jax.nn.relu(summed + first_bias)
    rivals = (hidden * allowed[..., None]).max(-2, keepdims=True)
    hidden = jax.nn.relu(hidden @ for_own + rivals @ for_rivals + second_bias)
    return jax.nn.log_softmax(hidden @ out[:, 0], where=allowed)


_compiled = jax.jit(_from_first_sums)
