"""A small network that scores each of a person's targets, and how it is trained with optax.

The same weights score every target, so it works for any number of them, in any order.
"""

import base64
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, PositiveInt, model_validator

from foa_pgm.errors import InputError
from foa_pgm.inference import pad_to_bucket

_BATCH, _CHUNK, _AT_ONCE = 256, 2048, 24
_LEARNING_RATE = 5e-3
_FINE_TUNING = 0.2  # Of the learning rate, for weights that are already trained.
_MOST_EPOCHS = 20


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
        values: Every weight, as little-endian float16 in base64.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    inputs: PositiveInt
    hidden: PositiveInt
    values: str

    def __repr__(self) -> str:
        return f"network of {self.inputs} inputs and 2 × {self.hidden} hidden units"

    @classmethod
    def trained(
        cls,
        examples: Examples,
        *,
        hidden: int,
        steps: int,
        decay: float,
        start: Network | None = None,
    ) -> Network:
        """Minimise the cross-entropy. Weights decay towards those of `start`, or else to zero."""
        import optax  # Slow to import, and decoding does not need it.

        random, inputs = np.random.default_rng(0), examples.inputs.shape[-1]
        if start is None:
            shapes = _shapes(inputs, hidden)
            centre = [np.zeros(shape, np.float32) for shape in shapes]
            scales = (1, 0, 1, 0.3, 0, 0.1)
            moved = [random.normal(0, s / np.sqrt(n[0]), n) for s, n in zip(scales, shapes)]
        else:
            centre, hidden = start.weights(inputs), start.hidden
            moved = [np.zeros_like(weights) for weights in centre]
        steps = min(steps, 50 + _MOST_EPOCHS * len(examples.label) // _BATCH)
        rate = _LEARNING_RATE * (_FINE_TUNING if start else 1)
        optimiser = optax.adamw(optax.cosine_decay_schedule(rate, steps), weight_decay=decay)

        def loss(moved: list, batch: Examples) -> Array:
            weights = jax.tree.map(jnp.add, centre, moved)
            log_probs = log_probabilities(weights, batch.inputs, batch.allowed)
            return -jnp.take_along_axis(log_probs, batch.label[:, None], 1).mean()

        @jax.jit
        def step(moved: list, state: Any, batch: Examples) -> tuple[Any, Any]:
            updates, state = optimiser.update(jax.grad(loss)(moved, batch), state, moved)
            return optax.apply_updates(moved, updates), state

        moved = [weights.astype(np.float32) for weights in moved]
        state = optimiser.init(moved)
        for rows in random.integers(len(examples.label), size=(steps, _BATCH)):
            moved, state = step(moved, state, Examples(*(array[rows] for array in examples)))
        flat = np.concatenate([np.ravel(a + b) for a, b in zip(centre, moved)]).astype("<f2")
        return cls(inputs=inputs, hidden=hidden, values=base64.b64encode(flat.tobytes()).decode())

    def log_probabilities(self, inputs: Iterable[NDArray], allowed: NDArray) -> NDArray:
        """(N, C), from each input (N, C) in turn; -inf where a target is not allowed."""
        (first, *others), count = self.weights(self.inputs), 0
        summed, inputs = np.zeros((*allowed.shape, self.hidden), np.float32), iter(inputs)
        chunks = [slice(row, row + _CHUNK) for row in range(0, len(allowed), _CHUNK)]
        while some := list(islice(inputs, _AT_ONCE)):
            weights, count = first[count : count + len(some)], count + len(some)
            for rows in chunks if count <= self.inputs else ():
                block = np.array([one[rows] for one in some], np.float32)
                summed[rows] += np.tensordot(block, weights, (0, 0))
        self._check_inputs(count)
        parts = [
            _compiled(others, *(pad_to_bucket(a[r]) for a in (summed, allowed))) for r in chunks
        ]
        return np.concatenate(parts)[: len(allowed)]

    def weights(self, inputs: int) -> list[NDArray]:
        self._check_inputs(inputs)
        shapes = _shapes(self.inputs, self.hidden)
        flat = np.frombuffer(base64.b64decode(self.values), "<f2").astype(np.float32)
        parts = np.split(flat, np.cumsum([np.prod(shape) for shape in shapes[:-1]]))
        return [part.reshape(shape) for part, shape in zip(parts, shapes)]

    def _check_inputs(self, count: int) -> None:
        if count != self.inputs:
            raise InputError(
                f"the network was trained on {self.inputs} inputs, but its factor's settings give "
                f"{count}; restore them, or fit it again from untrained values"
            )

    @model_validator(mode="after")
    def _check(self) -> Self:
        try:
            whole = all(np.isfinite(weights).all() for weights in self.weights(self.inputs))
        except ValueError:
            whole = False
        if not whole:
            raise ValueError("the network's values are damaged; fit the model again")
        return self


def _shapes(inputs: int, hidden: int) -> list[tuple[int, ...]]:
    return [(inputs, hidden), (hidden,), (hidden, hidden), (hidden, hidden), (hidden,), (hidden,)]


def log_probabilities(weights: Sequence[Any], inputs: Any, allowed: Any) -> Array:
    return _after_first(weights[1:], inputs.astype(weights[0].dtype) @ weights[0], allowed)


def _after_first(weights: Sequence[Any], summed: Any, allowed: Any) -> Array:
    first_bias, own, shared, second_bias, out = weights
    hidden = jax.nn.relu(summed + first_bias)
    rivals = (hidden * allowed[..., None]).max(-2, keepdims=True)
    hidden = jax.nn.relu(hidden @ own + rivals @ shared + second_bias)
    return jax.nn.log_softmax(hidden @ out, where=allowed)


_compiled = jax.jit(_after_first)
