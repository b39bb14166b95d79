"""Which cluster is which target: a beam search, with the offset and gain integrated out.

A cluster is one observation of where its target is, however many frames it has.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from .clusters import Clusters
from .mixture import GAIN, GAIN_SD, OFFSET_SD, SHIFT_SD, Mixture

_BEAM = 32
_ANYWHERE_SD = np.array([32, 18], np.float32)  # Degrees, of a cluster that is no target.
_UNFOCUSED_COST = 3  # Nats, for a naming in which someone never looks at any target.
_REPEAT_COST = 1  # Nats, for each further cluster of one target.
_EYES_REPEAT_COST, _SMALL = 4, 3  # Nats besides, and the degrees within which a target is small.
_SIZE_IN_SHIFT = 0.6  # How much of a target's extent a cluster may lie from its middle.
_SLIGHT = 0.04  # The share of time under which a cluster may be mere noise.
_FOLLOWING, _SPEECH_WORTH = 4.0, 10  # A follower's odds on the speaker, and observations.
_DIFFERENT = 0.15  # The share of time in which two namings must differ, to count as two.


class _Beam(NamedTuple):
    """B partial namings, each with its normal posterior for the offset and gain of each axis."""

    score: Array  # (B,)
    names: Array  # (B, J, C): 1 at each cluster's candidate
    mean: Array  # (B, 2, 2): for pan and tilt, the offset and the gain
    covariance: Array  # (B, 2, 2, 2)


def best_namings(mixture: Mixture, clusters: Clusters, sure: Array) -> tuple[Array, Array]:
    """Two namings (2, J, C) and their chances. `sure` is the weight of each frame's label."""
    count, main = mixture.owner.shape[1], mixture.main
    gain, gain_sd, offset_sd, shift_sd = jnp.array([GAIN, GAIN_SD, OFFSET_SD, SHIFT_SD])[:, main]
    frames = clusters.claim * mixture.weight * mixture.seen[main, 0]
    share = frames.sum(1) / frames.sum().clip(1e-6)
    within = frames / frames.sum(1, keepdims=True).clip(1e-9)
    worth = jnp.tanh(share / _SLIGHT + clusters.claim @ sure)

    is_target, has_axis = mixture.is_target[:count], mixture.mean(mixture.seen[main]) > 0
    lines = mixture.direction[:count]
    direction = jnp.einsum("jn,can->jca", within, lines)
    # A target that moves while the pose stays is not what the pose is for.
    moved = jnp.einsum("jn,can->jca", within, lines**2) - direction**2
    size = _SIZE_IN_SHIFT * gain * mixture.mean(mixture.extent[:count])
    variance = jnp.where(is_target[:, None], shift_sd**2 + size**2, _ANYWHERE_SD**2)
    # Eyes meet a small target in one place, so a second cluster is a look just past it.
    repeat_cost = _REPEAT_COST + main * _EYES_REPEAT_COST * jnp.exp(-(size**2).sum(-1) / _SMALL**2)
    context = _context(mixture, frames, within) + (clusters.claim * sure) @ jnp.log(
        mixture.allowed[:count].T + 0.02
    )
    context -= _UNFOCUSED_COST * share[:, None] * ~is_target

    def named(beam: _Beam, number: Array) -> tuple[_Beam, None]:
        design = jnp.stack([jnp.ones((count, 2)), direction[number]], -1)  # (C, 2, 2)
        along = (beam.covariance[:, None] * design[:, :, None]).sum(-1)  # (B, C, 2, 2)
        miss = (clusters.centre[number] - (beam.mean[:, None] * design).sum(-1)) * has_axis
        total = (along * design).sum(-1) + variance
        surprise = (miss**2 + gain**2 * moved[number].clip(0)) / total + jnp.log(total)
        repeats = jnp.einsum("bjc,j->bc", beam.names, worth) * is_target
        fitness = jnp.log(mixture.usual_shares()[:count] + 1e-30) - repeat_cost * repeats
        fitness -= (surprise * has_axis).sum(-1) / 2
        # A slight cluster takes the name that suits it, and says little about the naming.
        overall = jax.nn.logsumexp(fitness, 1, keepdims=True)
        scores = beam.score[:, None] + fitness - (1 - worth[number]) * overall + context[number]
        score, chosen = lax.top_k(scores.ravel(), _BEAM)
        parent, name = jnp.divmod(chosen, count)
        along, miss, total = (values[parent, name] for values in (along, miss, total))
        step = along * (worth[number] * has_axis / total)[..., None]
        names = beam.names[parent].at[:, number].set(jnp.eye(count)[name])
        mean = beam.mean[parent] + step * miss[..., None]
        return _Beam(
            score, names, mean, beam.covariance[parent] - step[..., None] * along[:, :, None]
        ), None

    prior_sd = jnp.stack([offset_sd, gain_sd], -1)
    start = _Beam(
        jnp.full(_BEAM, -jnp.inf).at[0].set(0),
        jnp.zeros((_BEAM, len(share), count)),
        jnp.tile(jnp.stack([jnp.zeros(2), gain], -1), (_BEAM, 1, 1)),
        jnp.tile(prior_sd[..., None] ** 2 * np.eye(2), (_BEAM, 1, 1, 1)),
    )
    beam = lax.scan(named, start, jnp.argsort(-share))[0]

    chance = jax.nn.softmax(beam.score)
    is_alike = (
        jnp.einsum("ajc,bjc,j->ab", beam.names, beam.names, share) >= share.sum() - _DIFFERENT
    )
    best = jnp.argmax(is_alike @ chance + chance)
    others = chance * ~is_alike[best]
    kept = jnp.array([best, others.argmax()])
    return beam.names[kept], jnp.array([1 - others.sum(), others.sum()])


def _context(mixture: Mixture, frames: Array, within: Array) -> Array:
    """(J, C): the log odds from whether a candidate is there, and speaks, during a cluster."""
    count = mixture.owner.shape[1]
    odds = 1 + (_FOLLOWING - 1) * mixture.speech[:count]
    lift = within @ jnp.log(odds / mixture.mean(odds)[:, None].clip(1)).T
    looks = _SPEECH_WORTH * jnp.tanh(frames.sum(1, keepdims=True) / _SPEECH_WORTH)
    # Not everyone follows the speaker, so silence says little against a name.
    followed = jnp.logaddexp(0, looks * lift) - np.log(2)
    return followed + looks * jnp.log(within @ mixture.allowed[:count].T + 0.02)
