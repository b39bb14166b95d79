"""From factors to the arrays of inference, in JAX, so that gradients flow back to parameters."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from numpy.typing import NDArray

from foa_pgm.inference.approximate.coupling import Coupling, given_others

from .factor import Count, Factor, Joint, Observation, Pairwise, Transition, Unary
from .room import Room

Features = dict[str, Any]


class Evidence(NamedTuple):
    """The inputs of the observation factors, for every frame."""

    room: Room
    features: Features
    frames: NDArray  # (T,): 0, 1, 2, ...


class Scope(NamedTuple):
    """The distinct inputs of one scope's factors."""

    features: Features
    rows: NDArray  # 0, 1, 2, ... for each distinct input


class Steps(NamedTuple):
    """Which normalisers are needed, where each step is normalised."""

    contexts: NDArray  # (N, 3): a step's unary, transition and joint input. The first is frame 0's.
    following: NDArray  # (T,): the context of the next step; N after the last frame.
    tables: NDArray  # (D, 2): a frame's joint input, and the context that follows it.


class Context(NamedTuple):
    """The inputs of the priors."""

    room: Room
    unary: Scope
    transition: Scope
    joint: Scope
    present: NDArray  # (unary inputs, K, M)
    unary_code: NDArray  # (T,)
    steps: Steps | None  # None where the graph is normalised as a whole.
    tabled: tuple | None = ()  # None where joint factors get no table, but a `coupling`.


class Priors(NamedTuple):
    unary: Array  # (T, K, M)
    transition: Array  # (C, K, M, M)
    joint: Any  # (D, S), a Coupling, or None


def evidence(factors: Sequence[Factor], inputs: Evidence) -> Array:
    """The tempered log-likelihoods (T, K, M)."""
    room = inputs.room

    def weighted(factor: Any, x: Any) -> Array:
        return room.step / factor.interval * _unary(factor, x, room)

    scope = Scope(inputs.features, inputs.frames)
    return _summed(factors, Observation, scope, weighted, room.slots.shape)


def priors(factors: Sequence[Factor], inputs: Context) -> Priors:
    """The potentials of the priors.

    A step's normaliser (Ba & Odobez, Eq. 7) depends on the state before it, so it is a potential of
    the frame before: a joint one if there is a joint factor, and otherwise a unary one.
    """
    raw = _unnormalised(factors, inputs)
    unary, transition, joint = raw.unary[inputs.unary_code], raw.transition, raw.joint
    if inputs.steps is None:
        return Priors(unary, transition, joint)
    first, following = _normalisers(raw, inputs.steps)
    unary = unary.at[0, 0].add(-first)
    if joint is None:
        return Priors(unary - following, transition, None)
    return Priors(unary, transition, joint[inputs.steps.tables[:, 0]] - following)


def leaving(factors: Sequence[Factor], inputs: Context) -> Array:
    """The part of the joint potentials, or else of the unary ones, that is the next step's."""
    if inputs.steps is None:
        return jnp.zeros((1, 1, 1))
    return -_normalisers(_unnormalised(factors, inputs), inputs.steps)[1]


def coupling(factors: Sequence[Factor], inputs: Context) -> Coupling:
    """The joint factors, for approximate inference."""
    room, (people, slots) = inputs.room, inputs.room.slots.shape
    rate, pairs, prior = room.step if inputs.steps is None else 1.0, None, None
    by_size = _summed(
        factors, Count, inputs.joint, lambda f, x: f.log_potential(x, room), (people,)
    )
    if any(isinstance(factor, Pairwise) for factor in factors):
        shape = (people, people, slots, slots)
        pairs = rate * _summed(
            factors, Pairwise, inputs.joint, lambda f, x: f.by_slots(x, room), shape
        )
    if inputs.steps is not None:
        prior = _unnormalised(factors, inputs).unary[inputs.unary_code]
    return Coupling(room.shared_targets(), rate * by_size, pairs, prior)


def pseudo_likelihood(factors: Sequence[Factor], inputs: tuple[Context, Any, Any]) -> Array:
    """(N, K): what joint factors add to log P(a person's step | the others' state), in N frames.

    The frames are given by their three codes, and by everyone's slots before them and in them.
    """
    context, codes, (before, now) = inputs
    raw, people = _unnormalised(factors, context), jnp.arange(now.shape[1])
    moves = jax.nn.log_softmax(
        raw.transition[codes[:, 1:2], people, before] + raw.unary[codes[:, 0]]
    )
    joint = given_others(now, coupling(factors, context), codes[:, 2])
    return jnp.take_along_axis(joint, now[..., None], 2)[..., 0] - jax.nn.logsumexp(
        moves + joint, -1
    )


def one_step(
    factors: Sequence[Factor],
    room: Room,
    features: Features,
    present: Any,
    first: Any,
    per_step: bool,
) -> tuple[Array, Array, Array | None, Array]:
    """One frame's unary, transition and joint priors, and its log-weights on the state before."""
    row: Any = jnp.zeros(1, int)
    scope = Scope(jax.tree.map(lambda a: a[None], features), row)
    steps = Steps(row, row, row) if per_step else None
    raw = _unnormalised(factors, Context(room, scope, scope, scope, present[None], row, steps))
    transition, joint = jnp.where(first, 0, raw.transition), raw.joint
    log_z = _log_normalisers(transition + raw.unary[:, :, None], joint)[0]
    return raw.unary[0], transition[0], None if joint is None else joint[0], -log_z * per_step


def _unnormalised(factors: Sequence[Factor], inputs: Context) -> Priors:
    """The priors for each distinct input of their scope."""
    room = inputs.room
    people, slots = room.slots.shape
    # Normalised once, a prior acts on every frame, so it is a rate per second.
    rate = room.step if inputs.steps is None else 1.0

    unary = _summed(factors, Unary, inputs.unary, lambda f, x: _unary(f, x, room), (people, slots))
    unary = jnp.where(inputs.present, rate * unary, -jnp.inf)
    transition = _summed(
        factors,
        Transition,
        inputs.transition,
        lambda f, x: _transition(f, x, room),
        (people, slots, slots),
    )
    transition = jnp.where(room.filled[:, :, None] & room.filled[:, None], transition, -jnp.inf)
    joint = None
    if inputs.tabled is not None and any(isinstance(factor, Joint) for factor in factors):
        joint = rate * _summed(
            factors, Joint, inputs.joint, lambda f, x: f.table(x, room).ravel(), (slots**people,)
        )
    return Priors(unary, transition, joint)


def _summed(
    factors: Sequence[Factor],
    kind: type,
    scope: Scope,
    potential: Callable[[Any, Any], Array],
    shape: tuple[int, ...],
) -> Array:
    def row(features: Features, _: Any) -> Array:
        terms = (potential(f, features[f.key]) for f in factors if isinstance(f, kind))
        return sum(terms, jnp.zeros(shape))

    # What never varies is kept once.
    axes = jax.tree.map(lambda a: 0 if len(a) == len(scope.rows) else None, scope.features)
    features = jax.tree.map(lambda a: a if len(a) == len(scope.rows) else a[0], scope.features)
    return jax.vmap(row, (axes, 0))(features, scope.rows)


def _unary(factor: Factor, x: Any, room: Room) -> Array:
    values = _shaped(factor, x, room, room.allowed.shape)
    return jnp.where(room.filled, jnp.take_along_axis(values, room.slots, axis=1), 0)


def _transition(factor: Factor, x: Any, room: Room) -> Array:
    values = _shaped(factor, x, room, (*room.allowed.shape, len(room.roles)))
    return jax.vmap(lambda matrix, slots: matrix[slots[:, None], slots])(values, room.slots)


def _shaped(factor: Factor, x: Any, room: Room, shape: tuple[int, ...]) -> Array:
    values = factor.log_potential(x, room)
    try:
        return jnp.broadcast_to(values, shape)
    except ValueError:
        raise ValueError(
            f"{factor.key}.log_potential gave shape {jnp.shape(values)} for one frame, "
            f"which does not broadcast to {shape}"
        ) from None


def _normalisers(raw: Priors, steps: Steps) -> tuple[Array, Array]:
    """The first frame's log normaliser, and the next step's for each joint table or each frame."""
    unary_row, transition_row, joint_row = steps.contexts.T
    # Frame 0 has no past.
    moves = raw.transition[transition_row].at[0].set(0) + raw.unary[unary_row][:, :, None]
    log_z = _log_normalisers(moves, None if raw.joint is None else raw.joint[joint_row])
    if raw.joint is None:
        first, rows = log_z[0, :, 0].sum(), steps.following
    else:
        first, rows = log_z[0, 0], steps.tables[:, 1]
    return first, jnp.concatenate([log_z, jnp.zeros_like(log_z[:1])])[rows]


def _log_normalisers(moves: Array, joint: Array | None) -> Array:
    if joint is not None:
        return jax.vmap(_joint_normaliser)(moves, joint)
    weights, peak = _scaled(moves)
    return _log(weights.sum(-1)) + peak


def _joint_normaliser(moves: Array, joint: Array) -> Array:
    """log Σ exp(joint + everyone's moves) over the next state, for each previous state (S,)."""
    weights, peaks = _scaled(moves)
    total, joint_peak = _scaled(joint)
    for matrix in weights:
        total = jnp.matmul(total.reshape(len(matrix), -1).T, matrix.T, precision="highest")
    peak = reduce(jnp.add, jnp.meshgrid(*peaks, indexing="ij", sparse=True))
    return _log(total.ravel()) + peak.ravel() + joint_peak


def _scaled(log_values: Array) -> tuple[Array, Array]:
    peak = lax.stop_gradient(log_values.max(-1))
    peak = jnp.where(peak > -jnp.inf, peak, 0)
    return jnp.exp(log_values - peak[..., None]), peak


def _log(total: Array) -> Array:
    """A state with no way forward, such as padding, needs no normaliser."""
    return jnp.log(jnp.where(total > 0, total, 1))
