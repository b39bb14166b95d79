"""How a person's head relates to their targets, found without labels.

Angles are in degrees, and a last axis of two is pan and tilt.
"""

from typing import NamedTuple

import numpy as np

from foa_pgm.networks.layers import Values
from foa_pgm.scene.scene import UNFOCUSED

from ..meeting_arrays import USUAL_SHARE
from .signals import Signals
from .windows import Window

GAIN, _GAIN_PRIOR = np.array(USUAL_SHARE, "f4"), np.array([0.15, 0.12], "f4")
_OFFSET_PRIOR = np.array([15, 10], "f4")
_SPREAD, _RESIDUAL_SPREAD = np.array([7, 5], "f4"), np.array([12, 7], "f4")
_ANYWHERE = -np.log(np.array([140, 60], "f4"))
_NO_DRIFT = np.zeros(2, "f4")
_INDEPENDENT_EVERY = 3.0  # Seconds.
_LEAD = 0.4  # Seconds by which the head follows the eyes.
_ROLE_ODDS = {"table": 2.0, "screen": 1.3, "object": 0.5, UNFOCUSED: 0.3}
_PEOPLE_ODDS, _SPEAKER_ODDS = 0.8, 2.5  # For all the others together, and more for one who speaks.
_LABEL_WORTH = 4.0  # A labelled frame, against one whose target is only believed.


def normalised(weights: Values) -> Values:
    return weights / weights.sum(-1, keepdims=True).clip(1e-30)


def precision(extent: Values, seconds: float) -> Values:
    """What so many seconds of looking at a target say about the pose for it."""
    return seconds / _INDEPENDENT_EVERY / (_RESIDUAL_SPREAD**2 + (extent / 2) ** 2)


def regression(
    n: Values, x: Values, xx: Values, y: Values, xy: Values, *, usual_gain: Values = GAIN
) -> tuple[Values, Values]:
    """The offset and gain, with normal priors, from weighted sums of direction x and pose y."""
    n, xx, xy = n + _OFFSET_PRIOR**-2, xx + _GAIN_PRIOR**-2, xy + usual_gain / _GAIN_PRIOR**2
    gain = ((n * xy - x * y) / (n * xx - x * x)).clip(0.15, 1.1)
    return (y - gain * x) / n, gain


def away(window: Window, signals: Signals) -> Values:
    """(T, 1, C): who has been out of the tracker's sight for a while, and so may be presenting."""
    seen = signals.seen[..., 0]
    lost = (window.means(seen)(-5, 5) < 0.1) & window.amid(seen)
    return (lost @ signals.own)[:, None]


class Fit(NamedTuple):
    """A head's offset and gain, tied across targets, and its drifting direction of rest."""

    offset: Values  # (1, K, 1, 2)
    gain: Values  # (1, K, 1, 2)
    drift: Values  # (T, K, 1, 2)


class Heads:
    """The poses and sight lines of some `people`. Arrays broadcast to (T, K, C) or (T, K, C, 2).

    Offline these are one person's, to save memory, and live everyone's, to save time.
    """

    def __init__(self, window: Window, signals: Signals, absent: Values, people: slice) -> None:
        self.window, self.xp, self.signals, self.people = window, window.xp, signals, people
        self.direction, self.extent = signals.direction[:, people], signals.extent[:, people]
        self.allowed, self.label = signals.allowed[:, people], signals.label[:, people, None]
        self.measured, self.tracked = signals.pose[:, people, None], signals.seen[:, people, None]
        self.poses = window.means(self.measured, self.tracked)
        self.pose, self.seen = self.poses(0, _LEAD), window.now(self.tracked)
        self.absent, self.aimed = absent, 1 - signals.role(UNFOCUSED)[:, None]

    def speech(self, first: float, last: float) -> Values:
        """(T, 1, C): the share of a span in which each candidate speaks."""
        return self.window.means(self.signals.speech[:, None])(first, last)

    def at_self(self, values: Values) -> Values:
        """(T, K, 1): the value at each person's own candidate."""
        return self.xp.einsum("...kc,kc->...k", values, self.signals.own[self.people])[..., None]

    def residual(self, fit: Fit, pose: Values) -> Values:
        """How far a pose is from the one expected for each target, drift aside."""
        return (pose - (fit.offset + fit.gain * self.direction)) * self.aimed

    def weights(self, belief: Values) -> Values:
        """How much each frame says about the pose for each target."""
        return belief[..., None] * self.aimed * self.seen

    def fit(self, belief: Values, with_drift: bool = True) -> Fit:
        """Regress pose on the direction of the believed target, unless that one has left."""
        window, weights = self.window, self.weights(belief * (1 - self.absent))
        worth = self.xp.where(self.label >= 0, _LABEL_WORTH, 1).astype(np.float32)[..., None]
        sure = weights * worth * precision(self.extent, window.step)
        along = sure * self.direction
        n, x, xx = map(self._over_targets, (sure, along, along * self.direction))
        sums = map(window.total, (n, x, xx, n * self.pose, x * self.pose))
        fit = Fit(*regression(*sums), _NO_DRIFT)
        if not with_drift:
            return fit
        mass = self._over_targets(weights)
        error = self._over_targets(weights * self.residual(fit, self.pose).clip(-20, 20))
        return fit._replace(drift=window.means(error / (mass + 1e-6), mass)(-30, 30, doubt=20))

    def log_likelihood(self, fit: Fit) -> Values:
        """Student's t with five degrees of freedom, which forgives a tracker's failures."""
        xp, miss = self.xp, self.residual(fit, self.pose) - fit.drift
        scale = xp.sqrt(_SPREAD**2 + (fit.gain * self.extent) ** 2)
        density = -3 * xp.log1p((miss / scale) ** 2 / 5) - xp.log(2.634 * scale)
        density = xp.where(self.aimed, density, _ANYWHERE) * self.seen
        return density[..., 0] + density[..., 1]

    def with_labels(self, belief: Values) -> Values:
        return self.xp.where(self.label >= 0, self.label == np.arange(belief.shape[-1]), belief)

    def first_belief(self) -> Values:
        """EM on a mixture whose weights favour whoever speaks."""
        window, xp, role = self.window, self.xp, self.signals.role
        odds = role("person") * _PEOPLE_ODDS / (role("person").sum() - 1).clip(1)
        odds += sum(value * role(name) for name, value in _ROLE_ODDS.items())
        prior = self.allowed * (odds + _SPEAKER_ODDS * self.speech(-1.5, 1))
        # Someone who has left the seat is likely to stand at a screen or a board.
        stage = normalised(role("screen") + role("object"))
        presenting = self.absent * stage.sum() > 0

        def believe(fit: Fit) -> Values:
            evidence = self.log_likelihood(fit)
            on_stage = xp.log(xp.einsum("tkc,c->tk", xp.exp(evidence), stage) + 1e-20)
            evidence = xp.where(presenting, on_stage[..., None], evidence)
            evidence = (evidence + window.means(evidence)(-1, 1)) / 2
            return self.with_labels(normalised(prior * xp.exp(evidence)))

        expected = self._over_targets(normalised(prior)[..., None] * self.direction) * GAIN
        excess = window.total((self.pose - expected) * self.seen)
        offset = excess / (window.total(self.seen) + 10 / window.step)
        # Drift waits until the fit has settled, since it could absorb a wrong offset.
        return window.alternate(Fit(offset, GAIN, _NO_DRIFT), believe, self.fit)

    def _over_targets(self, values: Values) -> Values:
        """NumPy's einsum is several times faster than its sum on so short an axis."""
        return self.xp.einsum("tkca->tka", values)[:, :, None]
