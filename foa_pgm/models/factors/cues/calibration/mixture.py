"""One person's poses as a mixture with a mode for each target, and a round of EM on it.

    mode = offset + gain × direction + shift

The offset and gain are the person's, and the shift, spread and share of time are the mode's. All
have priors, so however long a mode is held, it is only one observation of the offset.

Arrays have time last. Axes (2, 2) are head and gaze, and then pan and tilt, in degrees. There are M
modes: one for each candidate, of which `unfocused` is a broad one, and a few places that belong to
no target.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from foa_pgm.data.examples import HEAD_SHARE
from foa_pgm.networks.layers import Values

PLACES = 2


def _pairs(*values: tuple[float, float]) -> Values:
    return np.array(values, np.float32)


# Priors: each name ending in SD is a standard deviation.
OFFSET_SD = _pairs((9, 7), (6, 6))
GAIN, GAIN_SD = _pairs(HEAD_SHARE, (0.97, 0.97)), _pairs((0.16, 0.2), (0.12, 0.12))
_HEAD_GAIN_SD_WITH_GAZE = 0.4  # Where eyes are tracked, heads may hardly move.
SHIFT_SD, _PLACE_SD = _pairs((3.5, 3.5), (4, 4)), _pairs((32, 18), (35, 22))
_NOISE, _LEAST_NOISE = _pairs((6, 5), (7, 6)), 1.5
_ROAMING = _pairs((28, 14), (32, 20))
# How many observations each prior is worth.
_NOISE_WORTH, _SPREAD_WORTH, _SHARES_WORTH, _FOLLOWING_WORTH = 1, 3, 4, 3
_FOLLOWING = 3.0  # How many times likelier a look at someone is while they speak.
_TAILS = 4  # Degrees of freedom of Student's t, which forgives a tracker's failures.
_HEAD_SAY = 0.3  # The weight of the head's evidence while the eyes are seen.
_NARROWEST = 0.3  # The least that a degree of pan counts for.
_SIZE_IN_SPREAD = 0.7  # How much of a target's extent the looks at it cover.
_PLACE_ODDS = 0.2  # Against looks away that roam.
_PLACE_GAP = 3  # Spreads from every target, within which a place is a part of that target's mode.


class Looks(NamedTuple):
    """N frames of one person."""

    angles: Values  # (2, 2, N), 0 where not seen
    seen: Values  # (2, 2, N)
    direction: Values  # (C, 2, N)
    extent: Values  # (C, 2, N)
    allowed: Values  # (C, N): only the labelled target, where there is one
    speech: Values  # (C, N)


class Targets(NamedTuple):
    odds: Values  # (C,): of each candidate, before anything is seen
    unfocused: Values  # (C,): 1 at that candidate


class Fit(NamedTuple):
    offset: Array  # (2, 2)
    gain: Array  # (2, 2)
    shift: Array  # (M, 2, 2)
    spread: Array  # (M, 2, 2), which includes the doubt about where the mode is
    share: Array  # (M,)
    following: Array  # ()


class Mixture:
    """Some frames, with a row for each mode.

    Args:
        weight: (N,): how many independent observations each frame stands for.
    """

    def __init__(self, looks: Looks, targets: Targets, weight: Values) -> None:
        count = len(targets.odds)
        self.owner = jnp.vstack([jnp.eye(count), *[targets.unfocused] * PLACES])  # (M, C)
        self.is_place = np.arange(count + PLACES) >= count
        self.is_target = self.owner @ targets.unfocused == 0
        self.angles, self.seen, self.weight = looks.angles, looks.seen, weight
        self.direction, self.extent = (
            jnp.pad(lines * (1 - targets.unfocused[:, None, None]), [(0, PLACES), (0, 0), (0, 0)])
            for lines in (looks.direction, looks.extent)
        )
        self.allowed, self.speech = (self.owner @ a for a in (looks.allowed, looks.speech))
        self.odds = self.owner @ targets.odds * jnp.where(self.is_place, _PLACE_ODDS, 1)
        # Where the eyes are seen, the head adds little, and often stays behind.
        self.say = jnp.stack(
            [1 - (1 - _HEAD_SAY) * looks.seen[1, 0], jnp.ones_like(looks.seen[1, 0])]
        )
        self.main = (self.mean(looks.seen[1, 0]) > 0.3).astype(
            int
        )  # The gaze, if it is often seen.
        # Far below the level, a degree of pan is a small turn, and trackers scatter in it.
        narrowing = jnp.cos(jnp.radians(looks.angles[:, 1])).clip(_NARROWEST)
        self.scale = looks.seen * jnp.stack([narrowing, jnp.ones_like(narrowing)], 1)

    def start(self, in_use: Array) -> Fit:
        """Modes so wide that every frame is trusted. `in_use` says which places are."""
        share, spread = self.usual_shares(), jnp.tile(_ROAMING, (len(self.odds), 1, 1))
        share = share.at[-PLACES:].multiply(in_use)
        return Fit(
            jnp.zeros((2, 2)), jnp.array(GAIN), 0 * spread, spread, share, jnp.array(_FOLLOWING)
        )

    def misses(self, fit: Fit) -> Array:
        """(M, 2, 2, N): from each mode to the pose."""
        modes = (fit.offset + fit.shift)[..., None] + fit.gain[..., None] * self.direction[:, None]
        return (self.angles - modes) * self.scale

    def distances(self, fit: Fit) -> Array:
        """(M, 2, N): the squared misses of head and gaze, in spreads."""
        squared = (self.misses(fit) / fit.spread[..., None]) ** 2
        return squared[:, :, 0] + squared[:, :, 1]

    def log_density(self, fit: Fit, distances: Array) -> Array:
        """(M, N), but for a constant."""
        tails = -(_TAILS + self.seen.sum(1)) / 2 * jnp.log1p(distances / _TAILS)
        sizes = jnp.tensordot(jnp.log(fit.spread), self.seen * self.say[:, None], 2)
        return self.say[0] * tails[:, 0] + tails[:, 1] - sizes

    def prior(self, fit: Fit) -> Array:
        """(M, N): the chance of each mode before the pose is seen."""
        odds = fit.share[:, None] * self.allowed * (1 + (fit.following - 1) * self.speech)
        return odds / odds.sum(0).clip(1e-20)

    def posterior(self, fit: Fit) -> Array:
        """(M, N): the chance of each mode."""
        density = self.log_density(fit, self.distances(fit))
        return jax.nn.softmax(jnp.log(self.prior(fit) + 1e-20) + density, axis=0)

    def improved(self, fit: Fit, chances: Array) -> Fit:
        """The M-step, given the chance of each mode (M, N)."""
        chances *= self.weight
        trust = (_TAILS + self.seen.sum(1)) / (_TAILS + self.distances(fit))
        trusted = (chances[:, None] * trust)[:, :, None] * self.scale**2
        counts = jnp.tensordot(chances, self.seen, (1, 2))
        scatter = (chances[:, None, None] * trust[:, :, None] * self.misses(fit) ** 2).sum(-1)
        noise = self._noise(fit, counts, scatter)
        offset, gain, shift, doubt = self._modes(trusted / noise[..., None] ** 2)
        following = self._following(fit, chances)
        fit = Fit(offset, gain, shift, jnp.hypot(noise, doubt), fit.share, following)
        share = (chances.sum(1) + _SHARES_WORTH * self.usual_shares()) * self._is_distinct(fit)
        return fit._replace(share=share / share.sum().clip(1e-6))

    def mean(self, values: Values) -> Array:
        """Over the frames."""
        return jnp.sum(values * self.weight, -1) / jnp.sum(self.weight).clip(1e-6)

    def _size(self) -> Array:
        return self.mean(self.extent)[:, None]

    def usual_shares(self) -> Array:
        odds = self.odds * self.allowed.max(1)
        return odds / odds.sum().clip(1e-6)

    def _noise(self, fit: Fit, counts: Array, scatter: Array) -> Array:
        """(M, 2, 2): each mode's spread, drawn towards the person's own."""
        is_target, from_size = (
            self.is_target[:, None, None],
            (_SIZE_IN_SPREAD * fit.gain * self._size()) ** 2,
        )
        # A large target says little about how steady a head is.
        telling = is_target * _NOISE**2 / (_NOISE**2 + from_size)
        own = (_NOISE_WORTH * _NOISE**2 + (telling * scatter).sum(0)) / (
            _NOISE_WORTH + (telling * counts).sum(0)
        )
        is_broad = ~is_target & ~self.is_place[:, None, None]
        usual = jnp.where(is_broad, _ROAMING**2, own + from_size)
        variance = (_SPREAD_WORTH * usual + scatter) / (_SPREAD_WORTH + counts)
        # Looks that roam are at least as wide as the head's noise, and twice as wide as the eyes'.
        least = jnp.where(is_broad, np.array([[1], [4]]) * own, _LEAST_NOISE**2)
        return jnp.sqrt(jnp.maximum(variance, least))

    def _modes(self, precision: Array) -> tuple[Array, Array, Array, Array]:
        """Bayesian regression of pose on direction, given each frame's precision (M, 2, 2, N).

        Gives the offset, gain and shifts, and the doubt about where each mode is.
        """
        direction, total = self.direction[:, None], precision.sum(-1) + 1e-9
        x = (precision * direction).sum(-1) + 1e-9 * self.mean(direction)
        x, y = x / total, (precision * self.angles).sum(-1) / total
        moved = direction - x[..., None]  # A target that moves shows the gain by itself.

        gain_sd = jnp.array(GAIN_SD).at[0].max(self.main * _HEAD_GAIN_SD_WITH_GAZE)
        loose = jnp.where(self.is_place[:, None, None], _PLACE_SD, 2 * SHIFT_SD)
        shift_sd = jnp.hypot(SHIFT_SD, 0.4 * GAIN * self._size())
        shift_sd = jnp.where(self.is_target[:, None, None], shift_sd, loose)
        sure = 1 / (shift_sd**2 + 1 / total)
        telling = sure * self.is_target[:, None, None]

        n, nx, ny = telling.sum(0) + OFFSET_SD**-2, (telling * x).sum(0), (telling * y).sum(0)
        xx = (telling * x * x + (precision * moved**2).sum(-1)).sum(0) + gain_sd**-2
        xy = (telling * x * y + (precision * moved * self.angles).sum(-1)).sum(0)
        determinant = n * xx - nx**2
        gain = ((n * (xy + GAIN / gain_sd**2) - nx * ny) / determinant).clip(0, 1.3)
        offset = (ny - gain * nx) / n
        shift = shift_sd**2 * sure * (y - offset - gain * x)

        unknown = 1 / (1 + shift_sd**2 * total)  # The share of a mode's doubt that is left.
        of_line = (xx - 2 * nx * x + n * x * x) / determinant
        doubt = jnp.sqrt(unknown * shift_sd**2 + unknown**2 * of_line)
        return offset, gain, shift, doubt

    def _is_distinct(self, fit: Fit) -> Array:
        """(M,): near 0 for a place that is not in use, or that is too near a target."""
        modes = fit.shift + fit.gain * self.mean(self.direction)[:, None]
        gaps = (modes[-PLACES:, None] - modes) / fit.spread
        gaps = jnp.sqrt((gaps**2 * (self.mean(self.seen) > 0)).sum((2, 3)))
        nearest = jnp.where(self.is_target & (self.allowed.max(1) > 0), gaps, 99).min(1)
        distinct = jax.nn.sigmoid(3 * (nearest - _PLACE_GAP)) * (fit.share[-PLACES:] > 0)
        return jnp.ones_like(fit.share).at[-PLACES:].set(distinct)

    def _following(self, fit: Fit, chances: Array) -> Array:
        """Scaled by the odds of looks at a speaker, over the odds that the fit expected."""
        someone = (self.speech * self.allowed).max(0) * self.seen.max((0, 1))
        found, expected = (
            (own * someone * jnp.stack([self.speech, 1 - self.speech])).sum((1, 2))
            for own in (chances, self.prior(fit) * self.weight)
        )
        found += _FOLLOWING_WORTH * jnp.array([_FOLLOWING, 1]) / (_FOLLOWING + 1)
        expected += _FOLLOWING_WORTH * jnp.array([fit.following, 1]) / (fit.following + 1)
        ratio = found / expected
        return (fit.following * ratio[0] / ratio[1]).clip(0.2, 50)
