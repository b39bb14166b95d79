"""One frame of each recursion, in any semiring.

A message is (S, L): S joint states, M ** K at most, row-major, for L lanes. The transition is
applied one person at a time, at a cost of K * M * S. Each person's turn contracts the leading axis
and appends the new one, so after K turns the order is restored. A barrier after each stops XLA
from fusing turns into code that recomputes its inputs. Its moves get one too, or picking them out
of the block is fused into the turn, which then does not vectorise.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from ..compiling import kept
from .semirings import LINEAR, MOST_TERMS, Semiring, first_largest


@jax.tree_util.register_static
class Sizes(tuple[int, ...]):
    """How many of the M slots each person uses. Only those make joint states."""


class Frame(NamedTuple):
    """The potentials of one frame in each lane, as values of the semiring.

    A last axis of 1 stands for all lanes. The unary potentials cost least in `moves`.
    """

    sizes: Sizes
    transition: Array  # (K, M, M, L), into this frame
    moves: Array  # The same, with any unary potential at its end.
    joint: Any  # (S, L)


def total(ring: Semiring, x: Array, sizes: Sequence[int]) -> Array:
    """Sum (..., the product of `sizes`, L) to (..., L)."""
    for size in sizes:
        parts = x.reshape(*x.shape[:-2], size, -1, x.shape[-1])
        x = ring.sum(parts[..., i, :, :] for i in range(size))
    return x[..., 0, :]


def turn(ring: Semiring, message: Array, moves: Array) -> Array:
    """One person's `moves` (M, M, L) take a message (M * R, L) to (R, M, L)."""
    rows = message.reshape(len(moves), -1, 1, message.shape[-1])
    if len(moves) > MOST_TERMS:
        return ring.sum(ring.times(rows, moves[:, None]))
    return ring.sum(map(ring.times, rows, moves))


def forward(ring: Semiring, alpha: Array, frame: Frame) -> tuple[Array, list[Array]]:
    """The forward message of this frame from the last one's, and the input of each turn."""
    lanes, turns = alpha.shape[-1], []
    for moves, slots in zip(frame.moves, frame.sizes):
        turns.append(kept(alpha))
        alpha = turn(ring, turns[-1], kept(moves[:slots, :slots], alpha))
    if frame.joint is not None:
        alpha = ring.times(alpha, frame.joint.reshape(-1, slots, frame.joint.shape[-1]))
    return kept(alpha).reshape(-1, lanes), turns


def backward(ring: Semiring, beta: Array, frame: Frame) -> Array:
    """The last frame's backward message from this one's: `forward`, with each move reversed."""
    reverse = frame._replace(moves=frame.moves.swapaxes(1, 2), joint=None)
    return forward(ring, ring.times(beta, frame.joint), reverse)[0]


def person_marginals(joint: Array, sizes: Sizes, slots: int) -> Array:
    """Sum linear weights (S, L) to each person's probabilities (K, M, L)."""
    marginals = []
    for person, size in enumerate(sizes):
        rows = joint.reshape(size, -1, joint.shape[-1])
        marginals.append(
            jnp.pad(total(LINEAR, rows, sizes[person + 1 :]), [(0, slots - size), (0, 0)])
        )
        joint = kept(LINEAR.sum(rows))
    return jnp.stack(marginals) * LINEAR.inverse(joint)


def pair_marginals(
    ring: Semiring, turns: Sequence[Array], beta: Array, frame: Frame
) -> tuple[Array, Array]:
    """What `backward` gives, and P(previous slot, slot) as (K, M, M, L).

    It undoes the `turns` of `forward` from the last, so that each meets its own backward message.
    """
    lanes, pairs, beta = beta.shape[-1], [], ring.times(beta, frame.joint)
    for person, slots in reversed(list(enumerate(frame.sizes))):
        moves = kept(frame.moves[person, :slots, :slots], beta)
        others = frame.sizes[:person] + frame.sizes[person + 1 :]
        rows = turns[person].reshape(slots, 1, -1, lanes)
        columns = kept(beta).reshape(-1, slots, lanes)
        pair = ring.times(total(ring, ring.times(rows, columns.swapaxes(0, 1)), others), moves)
        unused = (0, frame.moves.shape[1] - slots)
        pairs.append(jnp.pad(ring.to_linear(pair), [unused, unused, (0, 0)]))
        beta = ring.sum(ring.times(columns[:, j], moves[:, j, None]) for j in range(slots))
    return kept(beta).reshape(-1, lanes), jnp.stack(pairs[::-1])


def choose(ring: Semiring, sizes: Sizes, alpha: Array, onward: Array, noise: Array) -> Array:
    """One joint state (K, L) from `alpha` times each person's weights `onward` (K, M, L).

    People are summed out in turn and chosen in reverse. That gives the best state in `MAX` without
    noise, and a sample in the other semirings with Gumbel noise (K, M, L).
    """
    lanes, levels = onward.shape[-1], []
    for weights, slots in zip(onward, sizes):
        rows = alpha.reshape(slots, -1, lanes)
        levels.append(rows)
        alpha = ring.sum(ring.times(rows[i], weights[i]) for i in range(slots))
    chosen, index = [], jnp.zeros(lanes, jnp.int32)
    for k, slots in reversed(list(enumerate(sizes))):
        options = ring.times(levels[k][:, index, jnp.arange(lanes)], onward[k, :slots])
        chosen.append(first_largest(ring.to_log(options) + noise[k, :slots]))
        index += chosen[-1] * levels[k].shape[1]
    return jnp.stack(chosen[::-1])
