"""Filtering and fixed-lag smoothing, one frame at a time, from the steps of the offline kernels.

Independent people are the lanes of one chain. With a joint factor there is one lane.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from .exact import steps
from .exact.semirings import Semiring, finite_or_zero


class Recent(NamedTuple):
    """The last lag + 1 frames, the latest last."""

    alphas: Array
    frames: steps.Frame
    entering: Array


def push(
    ring: Semiring,
    recent: Recent | int,
    unary: Array,
    transition: Array,
    joint: Array | None,
    entering: Array,
) -> tuple[Recent, Array, Array]:
    """The next `Recent`, and the probabilities (K, M) of this frame and of the one a lag before.

    Those are NaN if a potential is NaN or +inf.

    Args:
        recent: At first, the lag in frames.
        unary: (K, M). `transition` (K, M, M) leads into this frame, and `joint` is flat.
        entering: Log-weights on the state before, shaped as `joint`, or else as `unary`.
    """
    slots, independent = unary.shape[1], joint is None
    moves = transition + _lowered(unary)[:, None]
    if joint is None:
        moves, entering = jnp.moveaxis(moves, 0, -1)[None], _lowered(entering).T
        table = jnp.zeros((slots, 1))
    else:
        moves, table, entering = (
            moves[..., None],
            _lowered(joint)[:, None],
            _lowered(entering)[:, None],
        )
    moves = ring.from_log(moves - finite_or_zero(moves.max((1, 2), keepdims=True)))
    sizes = steps.Sizes([slots] * len(moves))
    now = Recent(
        jnp.full_like(entering, ring.one),
        steps.Frame(sizes, moves, moves, ring.from_log(table)),
        ring.from_log(entering),
    )
    if isinstance(recent, int):
        recent = jax.tree.map(lambda a, rows=recent + 1: jnp.stack([a] * rows), now)
    assert isinstance(recent, Recent)

    def scaled(x: Array) -> Array:
        """If nothing is possible, as when evidence contradicts a rule, it starts afresh."""
        mass = steps.total(ring, x, sizes)
        return jnp.where(ring.to_log(mass) > -jnp.inf, ring.times(x, ring.inverse(mass)), ring.one)

    def probabilities(x: Array) -> Array:
        probs = steps.person_marginals(ring.to_linear(x), sizes, slots)
        return probs[0].T if independent else probs[..., 0]

    def back(beta: Array, later: Recent) -> tuple[Array, None]:
        return scaled(ring.times(steps.backward(ring, beta, later.frames), later.entering)), None

    alpha = scaled(steps.forward(ring, ring.times(recent.alphas[-1], now.entering), now.frames)[0])
    recent = jax.tree.map(
        lambda old, new: jnp.concatenate([old[1:], new[None]]), recent, now._replace(alphas=alpha)
    )
    smoothed = filtered = probabilities(alpha)
    if len(recent.alphas) > 1:
        beta = lax.scan(back, now.alphas, jax.tree.map(lambda a: a[1:], recent), reverse=True)[0]
        smoothed = probabilities(scaled(ring.times(recent.alphas[0], beta)))
    # Starting afresh would hide a NaN, so it is carried to the answer.
    zero_or_nan = sum(
        jnp.where(a == -jnp.inf, 0, a - a).sum()
        for a in (unary, transition, joint)
        if a is not None
    )
    return recent, filtered, smoothed + zero_or_nan


def _lowered(log_values: Array) -> Array:
    return log_values - finite_or_zero(log_values.max(-1, keepdims=True))
