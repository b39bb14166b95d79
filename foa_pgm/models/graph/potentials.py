"""From factors to the arrays of inference, in JAX, so that gradients flow back to parameters."""

from collections.abc import Callable, Sequence
from types import UnionType
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from foa_pgm.inference import Coupling
from foa_pgm.inference.approximate.messages import given_others
from foa_pgm.inference.streaming import OneFrame

from . import terms
from .factor import (
    Count,
    Factor,
    Features,
    GroupChain,
    Joint,
    Observation,
    Pairwise,
    Transition,
    Unary,
)
from .inputs import EvidenceInputs, PriorInputs, Rows, Steps
from .normalisers import log_normaliser
from .room import Room
from .states import StateSpace


class Priors(NamedTuple):
    unary: Array  # (T, N, M)
    transition: Array  # (rows, N, M, M)
    joint: Any  # (D, an axis for each chain), a Coupling, or None


def evidence(factors: Sequence[Factor], inputs: EvidenceInputs) -> Array:
    """The tempered log-likelihoods (T, N, M)."""

    def weighted(factor: Observation, x: Features, room: Room, states: StateSpace) -> Array:
        return room.step / factor.interval * terms.unary(factor, x, room, states)

    return _summed(
        factors, Observation, weighted, inputs, inputs.frames, inputs.states.shared.shape
    )


def priors(factors: Sequence[Factor], inputs: PriorInputs) -> Priors:
    """The potentials of the priors.

    A step's normaliser depends on the state before it, so it is a potential of the frame before: a
    joint one if there is a joint table, and otherwise a unary one.
    """
    raw = _unnormalised(factors, inputs)
    unary, transition, joint = raw.unary[inputs.unary_row], raw.transition, raw.joint
    if inputs.steps is None:
        return Priors(unary, transition, joint)
    first, following = _normalisers(raw, inputs.steps)
    unary = unary.at[0, 0].add(-first)
    if joint is None:
        return Priors(unary - following, transition, None)
    return Priors(unary, transition, joint[inputs.steps.tables[:, 0]] - following)


def leaving(factors: Sequence[Factor], inputs: PriorInputs) -> Array | None:
    """The part of the joint potentials, or else of the unary ones, that is the next step's."""
    if inputs.steps is None:
        return None
    return -_normalisers(_unnormalised(factors, inputs), inputs.steps)[1]


def coupling(factors: Sequence[Factor], inputs: PriorInputs) -> Coupling:
    """The joint factors, for approximate inference."""
    chains, width = inputs.states.shared.shape
    by_size = _summed(factors, Count, terms.by_size, inputs, inputs.joint, (chains,))
    pairs = prior = None
    if any(isinstance(factor, paired := Pairwise | GroupChain) for factor in factors):
        shape = chains, chains, width, width
        pairs = _rate(inputs) * _summed(factors, paired, terms.pairs, inputs, inputs.joint, shape)
    if inputs.steps is not None:
        prior = _unnormalised(factors, inputs).unary[inputs.unary_row]
    return Coupling(inputs.states.shared, _rate(inputs) * by_size, pairs, prior)


class SampledSteps(NamedTuple):
    """Some frames of one labelling."""

    inputs: PriorInputs
    rows: Any  # (frames, 3), as in `Codes`.
    before: Any  # (frames, N): each chain's state in the frame before.
    now: Any


def pseudo_likelihood(factors: Sequence[Factor], steps: SampledSteps) -> Array:
    """(frames, N): what joint factors add to log P(a chain's step | the others' states)."""
    inputs, rows, before, now = steps
    raw, chains = _unnormalised(factors, inputs), jnp.arange(now.shape[1])
    moves = jax.nn.log_softmax(raw.transition[rows[:, 1:2], chains, before] + raw.unary[rows[:, 0]])
    joint = given_others(now, coupling(factors, inputs), rows[:, 2])
    taken = jnp.take_along_axis(joint, now[..., None], 2)[..., 0]
    return taken - jax.nn.logsumexp(moves + joint, -1)


def one_frame(
    factors: Sequence[Factor],
    room: Room,
    states: StateSpace,
    features: dict[str, Features],
    possible: Any,
    is_first: Array,
    per_step: bool,
    has_table: bool,
) -> tuple[OneFrame, Coupling | None]:
    """The priors of a single frame, as a live tracker needs them, and any joint ones besides."""
    row: Any = jnp.zeros(1, int)
    rows = Rows(jax.tree.map(lambda a: a[None], features), row)
    steps = Steps(row, row, row) if per_step else None
    inputs = PriorInputs(room, states, rows, rows, rows, possible[None], row, steps, has_table)
    unary, transition, joint = jax.tree.map(lambda a: a[0], _unnormalised(factors, inputs))
    transition = jnp.where(is_first, 0, transition)
    log_z = log_normaliser(transition + unary[:, None], joint)
    frame = OneFrame(unary, transition, joint, -log_z * per_step)
    return frame, None if has_table else coupling(factors, inputs)


def _unnormalised(factors: Sequence[Factor], inputs: PriorInputs) -> Priors:
    """The priors for each row of their features."""
    states, filled = inputs.states, inputs.states.filled
    unary = _summed(factors, Unary, terms.unary, inputs, inputs.unary, filled.shape)
    unary = jnp.where(inputs.possible, _rate(inputs) * unary, -jnp.inf)

    is_move = filled[:, :, None] & filled[:, None]
    moves = _summed(factors, Transition, terms.transition, inputs, inputs.transition, is_move.shape)
    for factor in factors:
        if isinstance(factor, GroupChain):
            moves += terms.group_transition(factor, inputs.room, states)

    joint = None
    if inputs.has_table and any(isinstance(factor, Joint) for factor in factors):
        joint = _summed(factors, Joint, terms.table, inputs, inputs.joint, states.sizes)
        joint *= _rate(inputs)
    return Priors(unary, jnp.where(is_move, moves, -jnp.inf), joint)


def _rate(inputs: PriorInputs) -> float:
    """Normalised once, a prior acts on every frame, so it is a rate per second."""
    return inputs.room.step if inputs.steps is None else 1.0


def _summed(
    factors: Sequence[Factor],
    kind: type[Factor] | UnionType,
    term: Callable[..., Array],
    inputs: EvidenceInputs | PriorInputs,
    rows: Rows,
    shape: tuple[int, ...],
) -> Array:
    """The terms of one kind of factor, for each row."""

    def total(features: dict[str, Features], _: object) -> Array:
        own = (factor for factor in factors if isinstance(factor, kind))
        each = (term(f, features[f.key], inputs.room, inputs.states) for f in own)
        return sum(each, jnp.zeros(shape))

    count = len(rows.numbers)
    axes = jax.tree.map(lambda a: 0 if len(a) == count else None, rows.features)
    features = jax.tree.map(lambda a: a if len(a) == count else a[0], rows.features)
    return jax.vmap(total, (axes, 0))(features, rows.numbers)


def _normalisers(raw: Priors, steps: Steps) -> tuple[Array, Array]:
    """The first frame's log normaliser, and the next step's for each joint table or each frame."""
    unary_row, transition_row, joint_row = steps.contexts.T
    # Frame 0 has no past.
    moves = raw.transition[transition_row].at[0].set(0) + raw.unary[unary_row][:, :, None]
    log_z = jax.vmap(log_normaliser)(moves, None if raw.joint is None else raw.joint[joint_row])
    if raw.joint is None:
        first, rows = log_z[0, :, 0].sum(), steps.following
    else:
        first, rows = log_z[0].ravel()[0], steps.tables[:, 1]
    return first, jnp.concatenate([log_z, jnp.zeros_like(log_z[:1])])[rows]
