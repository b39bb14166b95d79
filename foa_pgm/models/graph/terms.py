"""Each kind of factor's log-potential for one frame, checked and put onto the hidden states."""

import jax.numpy as jnp
from jax import Array

from .factor import Count, Factor, Features, GroupChain, Pairwise, Staged
from .room import Room
from .states import StateSpace


def unary(factor: Factor, x: Features, room: Room, states: StateSpace) -> Array:
    """(N, M)."""
    return states.unary(_shaped(factor, x, room, room.allowed.shape))


def transition(factor: Factor, x: Features, room: Room, states: StateSpace) -> Array:
    """(N, M, M)."""
    people, candidates = room.allowed.shape
    end = (candidates, factor.stages) if isinstance(factor, Staged) else (candidates,)
    return states.transition(_shaped(factor, x, room, (people, *end, *end)))


def group_transition(factor: GroupChain, room: Room, states: StateSpace) -> Array:
    """(N, M, M)."""
    moves = jnp.broadcast_to(factor.log_transition(room), (len(factor.states),) * 2)
    return states.group_transition(factor.key, moves)


def by_size(factor: Factor, x: Features, room: Room, states: StateSpace) -> Array:
    """(N,), of a `Count`."""
    return states.by_size(_shaped(factor, x, room, (states.people,)))


def pairs(factor: Factor, x: Features, room: Room, states: StateSpace) -> Array:
    """(N, N, M, M), of a `Pairwise` or a `GroupChain`."""
    people, candidates = room.allowed.shape
    if isinstance(factor, GroupChain):
        pulls = _shaped(factor, x, room, (len(factor.states), people, candidates))
        return states.group_pairs(factor.key, pulls)
    return states.pairs(_shaped(factor, x, room, (people, people, candidates, candidates)))


def table(factor: Factor, x: Features, room: Room, states: StateSpace) -> Array:
    """Of any `Joint`. It broadcasts to an axis for each chain."""
    match factor:
        case Count():
            return states.table_of_sizes(by_size(factor, x, room, states))
        case Pairwise() | GroupChain():
            return states.table_of_pairs(pairs(factor, x, room, states))
    return states.table(_shaped(factor, x, room, (len(room.roles),) * states.people))


def _shaped(factor: Factor, x: Features, room: Room, shape: tuple[int, ...]) -> Array:
    values = factor.log_potential(x, room)
    try:
        return jnp.broadcast_to(values, shape)
    except ValueError:
        raise ValueError(
            f"{factor.key}.log_potential gave shape {jnp.shape(values)} for one frame, "
            f"which does not broadcast to {shape}"
        ) from None
