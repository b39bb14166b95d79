"""One frame of each recursion, in any semiring.

A message is (S, L): S = M ** K joint states in row-major order, for L lanes. The transition is
applied one person at a time, at a cost of K * M * S. Each person's turn contracts the leading axis
and appends the new one, so after K turns the order is restored. A barrier after each stops XLA
from fusing turns into code that recomputes its inputs.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from .semirings import LINEAR, Semiring


class Frame(NamedTuple):
    """The potentials of one frame in each lane, as values of the semiring.

    A last axis of 1 stands for all lanes. Several people's unary potentials are in `moves`, where
    they cost least; one person's are in `joint`, so that `moves` can be shared.
    """

    transition: Array  # (K, M, M, L), into this frame
    moves: Array  # The same, with any unary potential at its end.
    joint: Any  # (S, L)
    fresh: Array | None = None  # (L,): where one person's chain starts anew, whatever `moves` says.


def total(ring: Semiring, x: Array, slots: int) -> Array:
    """Sum (..., M ** n, L) to (..., L)."""
    *leading, states, lanes = x.shape
    if states == 1:
        return x[..., 0, :]
    parts = x.reshape(*leading, slots, -1, lanes)
    return total(ring, ring.sum(parts[..., i, :, :] for i in range(slots)), slots)


def forward(ring: Semiring, alpha: Array, frame: Frame) -> tuple[Array, list[Array]]:
    """The forward message of this frame from the last one's, and the input of each turn."""
    slots, lanes, turns = frame.moves.shape[1], alpha.shape[-1], []
    for moves in frame.moves:
        turns.append(_kept(alpha))
        rows = turns[-1].reshape(slots, -1, 1, lanes)
        alpha = ring.sum(ring.times(rows[i], moves[i]) for i in range(slots))
    if frame.fresh is not None:
        alpha = jnp.where(frame.fresh, ring.one, alpha)
    if frame.joint is not None:
        alpha = ring.times(alpha, frame.joint.reshape(-1, slots, frame.joint.shape[-1]))
    return _kept(alpha).reshape(-1, lanes), turns


def backward(ring: Semiring, beta: Array, frame: Frame) -> Array:
    """The last frame's backward message from this one's: `forward`, with each move reversed."""
    reverse = Frame(frame.transition, frame.moves.swapaxes(1, 2), None, frame.fresh)
    return forward(ring, ring.times(beta, frame.joint), reverse)[0]


def _kept(x: Array) -> Array:
    # XLA compiles a loop over under a kilobyte as one kernel, which cannot hold a barrier.
    return lax.optimization_barrier(x) if x.size > 256 else x


def person_marginals(joint: Array, people: int, slots: int) -> Array:
    """Sum linear weights (S, L) to each person's probabilities (K, M, L)."""
    marginals = []
    for _ in range(people):
        rows = joint.reshape(slots, -1, joint.shape[-1])
        marginals.append(total(LINEAR, rows, slots))
        joint = _kept(LINEAR.sum(rows))
    return jnp.stack(marginals) * LINEAR.inverse(joint)


def pair_marginals(
    ring: Semiring, turns: Sequence[Array], beta: Array, frame: Frame
) -> tuple[Array, Array]:
    """What `backward` gives, and P(previous slot, slot) as (K, M, M, L).

    It undoes the `turns` of `forward` from the last, so that each meets its own backward message.
    """
    slots, lanes, pairs = frame.moves.shape[1], beta.shape[-1], []
    beta = ring.times(beta, frame.joint)
    for alpha, moves in zip(turns[::-1], frame.moves[::-1]):
        rows, columns = alpha.reshape(slots, 1, -1, lanes), _kept(beta).reshape(-1, slots, lanes)
        both = ring.times(rows, columns.swapaxes(0, 1))
        pairs.append(ring.times(total(ring, both, slots), moves))
        beta = ring.sum(ring.times(columns[:, j], moves[:, j, None]) for j in range(slots))
    beta = beta if frame.fresh is None else jnp.where(frame.fresh, ring.one, beta)
    return _kept(beta).reshape(-1, lanes), ring.to_linear(jnp.stack(pairs[::-1]))


def choose(ring: Semiring, alpha: Array, onward: Array, noise: Array) -> Array:
    """One joint state (K, L) from `alpha` times each person's weights `onward` (K, M, L).

    People are summed out in turn and chosen in reverse. That gives the best state in `MAX` without
    noise, and a sample in the other semirings with Gumbel noise (K, M, L).
    """
    people, slots, lanes = onward.shape
    levels = []
    for weights in onward:
        rows = alpha.reshape(slots, -1, lanes)
        levels.append(rows)
        alpha = ring.sum(ring.times(rows[i], weights[i]) for i in range(slots))
    chosen, index = [], jnp.zeros(lanes, jnp.int32)
    for k in reversed(range(people)):
        options = ring.times(levels[k][:, index, jnp.arange(lanes)], onward[k])
        chosen.append(lax.argmax(ring.to_log(options) + noise[k], 0, jnp.int32))
        index += chosen[-1] * levels[k].shape[1]
    return jnp.stack(chosen[::-1])
