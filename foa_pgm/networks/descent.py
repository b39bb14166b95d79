"""Gradient descent with optax, with early stopping."""

from collections.abc import Callable

import jax
import numpy as np
import optax
from jax import Array

from .layers import Layers

_CHECKS, _PATIENCE = 20, 6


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
    def step(layers: Layers, state: optax.OptState, batch: tuple) -> tuple[Layers, optax.OptState]:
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
