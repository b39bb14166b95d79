"""One frame of each recursion, in any semiring.

A message is (S, L): S = M ** K joint states in row-major order, for L lanes. The transition is
applied one person at a time, at a cost of K * M * S. Each person's turn contracts the leading axis
and appends the new one, so after K turns the order is restored. All turns have the same shape and
run as a loop, which also stops XLA from fusing them into code that recomputes its inputs.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from .semirings import LINEAR, Semiring


class Frame(NamedTuple):
    """The potentials of one frame in each lane, as values of the semiring."""

    transition: Array  # (K, M, M, L), into this frame
    moves: Array  # The transition times the unary potential at its end.
    joint: Array  # (S, L), or (S, 1) for all lanes


def total(ring: Semiring, x: Array, slots: int) -> Array:
    """Sum (..., M ** n, L) to (..., L)."""
    *leading, states, lanes = x.shape
    if states == 1:
        return x[..., 0, :]
    parts = x.reshape(*leading, slots, -1, lanes)
    return total(ring, ring.sum(parts[..., i, :, :] for i in range(slots)), slots)


def forward(ring: Semiring, alpha: Array, frame: Frame) -> tuple[Array, Array]:
    """The forward message of this frame from the last one's, and the input of each turn."""
    *_, slots, lanes = frame.moves.shape

    def turn(x: Array, moves: Array) -> tuple[Array, Array]:
        rows = x.reshape(slots, -1, 1, lanes)
        return ring.sum(ring.times(rows[i], moves[i]) for i in range(slots)), x

    moved, turns = lax.scan(turn, alpha.reshape(-1, slots, lanes), frame.moves)
    return ring.times(moved.reshape(alpha.shape), frame.joint), turns


def backward(ring: Semiring, beta: Array, frame: Frame) -> tuple[Array, Array]:
    """The transpose of `forward`: the last frame's backward message from this one's."""
    *_, slots, lanes = frame.moves.shape

    def turn(y: Array, moves: Array) -> tuple[Array, Array]:
        columns = y.reshape(-1, slots, lanes)
        return ring.sum(ring.times(columns[:, j], moves[:, j, None]) for j in range(slots)), y

    weighed = ring.times(beta, frame.joint).reshape(slots, -1, lanes)
    moved, turns = lax.scan(turn, weighed, frame.moves, reverse=True)
    return moved.reshape(beta.shape), turns


def person_marginals(joint: Array, people: int, slots: int) -> Array:
    """Sum linear weights (S, L) to each person's probabilities (K, M, L)."""
    marginals = []
    for _ in range(people):
        rows = joint.reshape(slots, -1, joint.shape[-1])
        marginals.append(total(LINEAR, rows, slots))
        joint = LINEAR.sum(rows)
    return jnp.stack(marginals) * LINEAR.inverse(joint)


def pair_marginals(ring: Semiring, ahead: Array, behind: Array, frame: Frame) -> Array:
    """P(previous slot, slot) as (K, M, M, L), from the turns of `forward` and `backward`."""
    *_, slots, lanes = frame.moves.shape

    def pair(person: tuple[Array, Array, Array]) -> Array:
        x, y, moves = person
        rows = x.reshape(slots, 1, -1, lanes)
        columns = y.reshape(1, -1, slots, lanes).swapaxes(1, 2)
        return ring.times(total(ring, ring.times(rows, columns), slots), moves)

    return ring.to_linear(lax.map(pair, (ahead, behind, frame.moves)))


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
