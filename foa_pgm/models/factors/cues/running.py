"""The cues of `describe`, kept up frame by frame in JAX, in memory that does not grow.

Each window over the past becomes a fading mean, and each fit a set of running sums.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from foa_pgm.models.graph.memory import fading
from foa_pgm.models.network import log_probabilities

from . import head

AHEAD = 5  # Frames.
ROLES = ("person", "table", "screen", "unfocused")
_BEHIND = 7  # Frames.
_WHOLE = 1800.0  # Seconds that stand for the whole meeting.
_CELL, _CELLS = 5.0, (32, 12)  # A grid of pan and tilt, in degrees. It wraps around.
Memory = dict[str, Any]


class Moment(NamedTuple):
    """One frame of K people and C candidates. The first axis of N is it and the frames ahead."""

    known: Any  # (N,): 0 beyond the lookahead
    pose: Any  # (N, K, 2)
    seen: Any  # (N, K, 2)
    speech: Any  # (N, C)
    slides: Any  # (N,)
    allowed: Any  # (K, C)
    direction: Any  # (K, C, 2)
    extent: Any  # (K, C, 2)
    roles: Any  # (ROLES, C)
    own: Any  # (K, C): 1 at each person's own candidate


class _Past:
    """Reads each named value as the last frame left it, or as zero, and writes the next."""

    def __init__(self, before: Memory, step: float) -> None:
        self.before, self.step = before, step
        self.after: Memory = {}
        self.age = self.after["age"] = jnp.minimum(before.get("age", 0.0) + step, 10 * _WHOLE)

    def total(self, name: str, values: Array, seconds: float) -> Array:
        """A fading sum over time."""
        kept = fading(self.step, seconds, self.age)
        self.after[name] = kept * self.before.get(name, 0.0) + self.step * values
        return self.after[name]

    def means(
        self,
        name: str,
        values: Array,
        spans: Sequence[float],
        weights: Any = 1.0,
        doubt: float = 1e-3,
    ) -> Array:
        """(span, ...). `doubt` is so many seconds of zeros, which shrinks a mean of few values."""
        seconds: Any = np.reshape(spans, (-1, *(1,) * values.ndim)).astype(np.float32)
        total = self.total(name, values * weights, seconds)
        return total / (self.total(f"{name} weight", jnp.asarray(weights), seconds) + doubt)

    def recent(self, name: str, values: Array) -> Array:
        """The frames before this one, the latest last."""
        earlier = self.before.get(name, jnp.zeros((_BEHIND, *values.shape)))
        self.after[name] = jnp.concatenate([earlier[1:], values[None]])
        return earlier


class _Fit(NamedTuple):
    offset: Array  # (K, 1, 2)
    gain: Array
    drift: Array


def advance(
    memory: Memory, now: Moment, networks: Sequence[Any], step: float
) -> tuple[Memory, Array, Array]:
    """The next memory, the belief (K, C) after `networks`, and the inputs of one more."""
    past = _Past(memory, step)
    frame = _Frame(past, now)
    fixed, beliefs = list(frame.inputs()), [frame.first_belief()]
    earlier: list[Array] = []
    for number in range(len(networks) + 1):
        brief, full = frame.given(f"pass {number}", beliefs[-1])
        inputs = jnp.stack(
            jnp.broadcast_arrays(now.allowed, *fixed, *earlier, *brief, *full)[1:], -1
        )
        earlier += brief
        if number < len(networks):
            beliefs.append(jnp.exp(log_probabilities(networks[number], inputs, frame.allowed)))
    return past.after, beliefs[-1], inputs


def _normalised(weights: Array) -> Array:
    return weights / weights.sum(-1, keepdims=True).clip(1e-30)


class _Frame:
    def __init__(self, past: _Past, now: Moment) -> None:
        self.past, self.now, self.allowed = past, now, now.allowed > 0
        self.aimed = 1 - now.roles[3][:, None]
        self._poses, self._seen = (
            jnp.concatenate([past.recent(name, values[0]), values])
            for name, values in (("pose", now.pose), ("seen", now.seen))
        )
        self.pose, self.seen = self.between(0, 2)
        self.talk = (past.means("talk", now.speech[0], [0.8])[0] + self.ahead(now.speech, 0, 3)) / 2
        ever = past.means("ever", now.seen[0, :, 0], [_WHOLE])[0] > 1e-3
        lost = past.means("lost", (1 - now.seen[0, :, 0]) * ever, [3, 20])
        self.lost = lost @ now.own
        self.away = (self.lost[0] > 0.8) * (1 - (now.seen[..., 0].max(0) @ now.own))
        self._near = self._kernel()

    def between(self, first: int, last: int) -> tuple[Array, Array]:
        """The mean pose (K, 1, 2) over some frames around this one, and whether there was any."""
        frames = slice(_BEHIND + first, _BEHIND + last + 1)
        count = self._seen[frames].sum(0)[:, None]
        return self._poses[frames].sum(0)[:, None] / count.clip(1), count.clip(max=1)

    def ahead(self, values: Array, first: int, last: int) -> Array:
        return values[first : last + 1].sum(0) / self.now.known[first : last + 1].sum().clip(1)

    def own(self, values: Array) -> Array:
        """(C,) as each person's own value, (K, 1)."""
        return (self.now.own * values).sum(1, keepdims=True)

    def inputs(self) -> list[Array]:
        """What does not depend on a belief."""
        now, past, allowed = self.now, self.past, self.now.allowed
        inputs = [*2 * now.roles, now.known.mean(), jnp.log(past.age + 5) / 2 - 2.5]
        inputs += [(allowed * now.roles[role]).max(1, keepdims=True) for role in (1, 2)]
        inputs += [jnp.log(allowed.sum(1, keepdims=True).clip(1) / 6)]
        inputs += [jnp.abs(now.direction[..., 0]) / 60, now.direction[..., 1] / 30]
        inputs += [now.extent[..., 0] / 30, now.extent[..., 1] / 10]

        *spoken, ever = past.means("speech", now.speech[0], [0.6, 2, 8, 40, _WHOLE])
        for share in (now.speech[0], self.ahead(now.speech, 1, AHEAD), *spoken):
            inputs += [2 * share, 2 * self.own(share), share.sum() - self.own(share)]
        inputs += [jnp.tanh(20 * ever.sum()), now.slides.max()]
        slides = past.means("slides", now.slides[0] / past.step, [3, 12, 60, _WHOLE], doubt=3)
        inputs += list(jnp.tanh(slides * np.array([6, 15, 40, 400])))

        inputs += [
            self.seen[..., 1],
            *(self.between(*s)[1][..., 0] for s in ((0, 0), (3, 5), (-5, -1))),
        ]
        inputs += list(past.means("sight", now.seen[0, :, :1], [3, 15, _WHOLE]))
        for share in self.lost:
            inputs += [2 * share, 3 * (share * spoken[2]).sum()]
        both = self._seen[1:, :, :1] * self._seen[:-1, :, :1]
        turns = (
            jnp.abs(jnp.diff(self._poses[..., :1], axis=0)).clip(max=90) * both * 0.2 / past.step
        )
        inputs += [jnp.log1p(turns[_BEHIND - 2 : _BEHIND + 2].mean(0))]
        inputs += list(
            jnp.log1p(past.means("speed", turns[_BEHIND - 1], [4, 120], both[_BEHIND - 1]))
        )

        # Who speaks, whenever the head points as it does now.
        usually = past.means("usual talk", self.talk + 0 * allowed, [70, 700], self.seen[..., 0])
        for speaks, usual in zip(self.alike("alike talk", self.talk + 0 * allowed), usually):
            inputs += [2 * speaks, 5 * (speaks - usual) * self.seen[..., 0]]
        for resting in past.means("rest", self.pose, [20, 600], self.seen, doubt=1):
            away = (self.pose - resting) * self.seen
            inputs += [
                jnp.tanh(away[..., 0] / 30) * self._outward(),
                2 * jnp.tanh(away[..., 1] / 15),
            ]
        return inputs

    def alike(self, name: str, values: Array) -> Array:
        """(span, K, C): kernel regression of `values` on the pose."""
        values = jnp.concatenate([values, jnp.ones_like(values[:, :1])], 1)
        seconds: Any = np.array([50, 600], np.float32)[:, None, None, None]
        grid = self.past.total(name, values[:, :, None] * self._near[:, None], seconds)
        sums = (grid * self._near[:, None]).sum(-1)
        return sums[..., :-1] / (sums[..., -1:] + 0.5)

    def first_belief(self) -> Array:
        """A mixture whose weights favour whoever speaks, with the head as it was fitted so far."""
        now, past = self.now, self.past
        person, stage = now.roles[0], (1 - now.roles[0] - now.roles[1] - now.roles[3]) * now.allowed
        odds: Any = 0.5 + sum((head.ROLE_ODDS[ROLES[i]] - 0.5) * now.roles[i] for i in (1, 2, 3))
        odds = jnp.where(person, 0.8 / (person.sum() - 1).clip(1), odds)
        prior = _normalised(now.allowed * (odds + 2.5 * self.talk))

        expected = (prior[..., None] * now.direction).sum(1, keepdims=True) * head.GAIN
        plain = past.means("offset", self.pose - expected, [_WHOLE], self.seen, doubt=10)[0]
        offset, gain, drift = past.before.get("first fit", (0.0, 0.0, 0.0))
        trust = past.age / (past.age + 60)
        fit = _Fit(
            plain + trust * (offset - plain), head.GAIN + trust * (gain - head.GAIN), trust * drift
        )
        evidence = self._log_likelihood(fit)
        staged = (jnp.exp(evidence) * stage).sum(1, keepdims=True) / stage.sum(
            1, keepdims=True
        ).clip(1)
        evidence = jnp.where(
            self.away * stage.max(1, keepdims=True), jnp.log(staged + 1e-20), evidence
        )
        evidence = (evidence + past.means("evidence", evidence, [0.6])[0]) / 2
        belief = _normalised(prior * jnp.exp(evidence))
        past.after["first fit"] = tuple(self._fit("first", belief))
        return belief

    def given(self, name: str, belief: Array) -> tuple[list[Array], list[Array]]:
        """The inputs that follow from a belief: those that later networks keep, and the rest."""
        past, fit, allowed = self.past, self._fit(name, belief), self.now.allowed
        residual = self._residual(fit, self.pose)
        alone = _normalised(allowed * jnp.exp(self._log_likelihood(fit)))
        brief = self._miss(residual - fit.drift * self.aimed, self.seen)
        brief += [jnp.log(alone + 0.01) * self.seen[..., 0] / 2, jnp.log(belief + 0.01) / 2]
        believed = past.means(f"{name} believed", belief, [0.6, 3, 12, 45, _WHOLE])
        brief += list(2 * jnp.sqrt(believed))
        rivals = (allowed.sum(0) - allowed).clip(1)
        for share in (belief, *believed[1:3]):
            returned = (self.now.own @ share.T) @ self.now.own
            brief += [3 * (others := (share.sum(0) - share) / rivals), 2 * returned]
        brief += [2 * self.own(others)]

        full = []
        for frames in ((0, 0), (1, 1), (2, 3), (4, 5), (-2, -1), (-7, -3)):
            pose, seen = self.between(*frames)
            full += self._miss(self._residual(fit, pose), seen)
        slowly = past.means(f"{name} slowly", self.pose, [4], self.seen)[0]
        full += self._miss(self._residual(fit, slowly), self.seen)
        # Where this head usually points for the target, and where while the target speaks.
        weights, turned = self.aimed * self.seen, self.pose - fit.gain * self.now.direction
        for usual in self._anchors(f"{name} usual", turned, fit, belief[..., None] * weights, 50):
            full += self._miss(residual - usual, self.seen)
        for anchor in self._anchors(f"{name} heard", turned, fit, self.talk[:, None] * weights, 25):
            full += self._miss((residual - anchor) * self.now.roles[0][:, None], self.seen)
            full += [jnp.log1p(jnp.abs(anchor[..., 0]) / 8)]
        full += list(2 * jnp.sqrt(self.alike(f"{name} alike", belief)))
        centred = (self.pose - fit.offset) * self.seen
        screens = jnp.where(self.now.roles[2], jnp.abs(residual[..., 0]), 90).min(1, keepdims=True)
        full += [jnp.abs(centred[..., 0]) / 30, centred[..., 1] / 10]
        full += [4 * (fit.gain[..., 0] - 0.5), 4 * (fit.gain[..., 1] - 0.5)]
        return brief, [*full, jnp.log1p(screens / 8) * self.seen[..., 0]]

    def _anchors(
        self, name: str, turned: Array, fit: _Fit, weights: Array, seconds: float
    ) -> Array:
        """The usual residual for each target, lately and ever, under the present fit."""
        spans = seconds, _WHOLE
        parts = jnp.stack([self.pose + 0 * turned, self.now.direction, jnp.ones_like(turned)])
        pose, direction, sureness = self.past.means(name, parts, spans, weights, 3).swapaxes(0, 1)
        return pose - fit.gain * direction - sureness * fit.offset

    def _fit(self, name: str, belief: Array) -> _Fit:
        now, weights = self.now, (belief * (1 - self.away))[..., None] * self.aimed * self.seen
        precision = weights * head.precision(now.extent, 1.0)
        terms = jnp.stack([precision, precision * now.direction, precision * now.direction**2])
        n, x, xx = terms.sum(2, keepdims=True)
        sums = self.past.total(
            f"{name} sums", jnp.stack([n, x, xx, n * self.pose, x * self.pose]), _WHOLE
        )
        fit = _Fit(*head.regression(*sums), jnp.zeros(()))
        mass = weights.sum(1, keepdims=True)
        error = (weights * self._residual(fit, self.pose).clip(-20, 20)).sum(1, keepdims=True)
        return fit._replace(
            drift=self.past.means(f"{name} drift", error / (mass + 1e-6), [40], mass, 15)[0]
        )

    def _residual(self, fit: _Fit, pose: Array) -> Array:
        return (pose - fit.offset - fit.gain * self.now.direction) * self.aimed

    def _log_likelihood(self, fit: _Fit) -> Array:
        miss = self._residual(fit, self.pose) - fit.drift
        return (
            head.log_density(miss, fit.gain * self.now.extent, self.aimed, jnp) * self.seen
        ).sum(-1)

    def _outward(self) -> Array:
        return 2 * jnp.tanh(self.now.direction[..., 0] / 25)

    def _miss(self, residual: Array, seen: Array) -> list[Array]:
        pan, tilt = jnp.moveaxis(residual * seen, -1, 0)
        return [
            jnp.log1p(jnp.abs(pan) / 8),
            jnp.tanh(pan / 30) * self._outward(),
            2 * jnp.tanh(tilt / 15),
        ]

    def _kernel(self) -> Array:
        """(K, cells): how near each cell is to the pose, scaled to a unit norm."""
        pan, tilt = (
            jnp.exp(
                -(((self.pose[..., axis] / _CELL - np.arange(n) + n / 2) % n - n / 2) ** 2) / 0.8
            )
            for axis, n in enumerate(_CELLS)
        )
        near = (pan[:, :, None] * tilt[:, None]).reshape(len(pan), -1)
        return near * jax.lax.rsqrt((near**2).sum(1, keepdims=True)) * self.seen[..., 0]
