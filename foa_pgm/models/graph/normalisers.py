"""What makes each step a distribution, given the state before it (Ba & Odobez, Eq. 7)."""

from functools import reduce

import jax.numpy as jnp
from jax import Array, lax


def log_normaliser(moves: Array, joint: Array | None) -> Array:
    """log Σ exp(joint + everyone's moves) over the next state, for each state before.

    `moves` is (N, M, M). The result is shaped as `joint`, or with none is each chain's own, (N, M).
    """
    weights, peaks = _scaled(moves)
    if joint is None:
        return _log(weights.sum(-1)) + peaks
    total, joint_peak = _scaled(joint.ravel())
    for matrix, size in zip(weights, joint.shape):
        total = jnp.matmul(total.reshape(size, -1).T, matrix[:size, :size].T, precision="highest")
    peak = reduce(jnp.add, jnp.ix_(*(own[:size] for own, size in zip(peaks, joint.shape))))
    return _log(total.reshape(joint.shape)) + peak + joint_peak


def _scaled(log_values: Array) -> tuple[Array, Array]:
    peak = lax.stop_gradient(log_values.max(-1))
    peak = jnp.where(peak > -jnp.inf, peak, 0)
    return jnp.exp(log_values - peak[..., None]), peak


def _log(total: Array) -> Array:
    """A state with no way forward, such as padding, needs no normaliser."""
    return jnp.log(jnp.where(total > 0, total, 1))
