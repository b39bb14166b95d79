"""Gradient descent with optax, with batch normalisation and early stopping."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from numpy.random import Generator
from numpy.typing import NDArray

from ..layers import Layers
from ..pose.estimator import BINS
from ..stored import Shapes

BATCH = 64
_LABEL_SPREAD = 7.0  # Degrees.
_CHECKS, _PATIENCE = 20, 6


def untrained(shapes: Shapes, random: Generator) -> Layers:
    return [
        (random.normal(0, np.prod(s[:-1]) ** -0.5, s).astype("f4"), np.zeros(s[-1], "f4"))
        for s in shapes
    ]


def descend(
    loss: Callable[..., Array],
    layers: Layers,
    draw: Callable[[], tuple],
    steps: int,
    rate: float,
    decay: float = 0.08,
    validation: tuple | None = None,
    biases_only: bool = False,
) -> Layers:
    """Minimise `loss(layers, *draw())`. With `validation`, keep what does best on that."""
    schedule = optax.warmup_cosine_decay_schedule(0, rate, steps // 20, steps)
    optimiser = optax.adamw(schedule, weight_decay=decay)

    @jax.jit
    def step(layers: Layers, state: Any, batch: tuple) -> tuple[Any, Any]:
        updates, state = optimiser.update(jax.grad(loss)(layers, *batch), state, layers)
        updates = [(weights * (not biases_only), bias) for weights, bias in updates]
        return optax.apply_updates(layers, updates), state

    state, check, history = optimiser.init(layers), jax.jit(loss), []
    for number in range(steps):
        if validation is not None and number % max(1, steps // _CHECKS) == 0:
            history.append((float(check(layers, *validation)), layers))
            if len(history) - np.argmin([value for value, _ in history]) > _PATIENCE:
                break
        layers, state = step(layers, state, draw())
    if validation is None:
        return layers
    return min([*history, (float(check(layers, *validation)), layers)], key=lambda one: one[0])[1]


def batches(arrays: tuple, random: Generator, size: int = BATCH) -> Callable[[], tuple]:
    def draw() -> tuple:
        rows = random.integers(len(arrays[0]), size=size)
        return tuple(None if array is None else array[rows] for array in arrays)

    return draw


def bin_loss(logits: Array, angles: NDArray) -> Array:
    """Against a Gaussian around each label."""
    logits = logits.reshape(len(logits), 2, -1)
    wanted = jax.nn.softmax(-(((angles[..., None] - BINS) / _LABEL_SPREAD) ** 2) / 2)
    # Cross-entropy alone does not know that neighbouring bins are alike.
    moved = jnp.abs(jnp.cumsum(jax.nn.softmax(logits) - wanted, axis=-1)).sum(-1)
    return (optax.softmax_cross_entropy(logits, wanted) + moved).mean()


def standardised(x: Array) -> Array:
    """Batch normalisation, as a `Tap`."""
    mean, deviation = _moments(x)
    return (x - mean) / deviation


def folded(branch: Callable, layers: Layers, inputs: NDArray) -> Layers:
    """Layers that need no batch normalisation, and give what these do with it."""
    moments = []

    def tap(x: Array) -> Array:
        moments.append(_moments(x))
        return standardised(x)

    branch(layers, inputs, tap)
    plain = [(w / scale, b - mean / scale) for (w, b), (mean, scale) in zip(layers, moments)]
    return [*plain, layers[-1]]


def _moments(x: Array) -> tuple[Array, Array]:
    rows = x.reshape(-1, x.shape[-1])
    even = jnp.full(len(rows), 1 / len(rows))  # As a product, XLA sums far faster.
    mean = even @ rows
    return mean, jnp.sqrt(jnp.abs(even @ rows**2 - mean**2) + 1e-5)
