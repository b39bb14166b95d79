"""The cues that come from each person's calibration, and that say how far to trust it."""

import numpy as np

from foa_pgm.networks.layers import Values
from foa_pgm.scene.scene import UNFOCUSED

from .calibration import Calibrated, Looks, Targets
from .cue import Input, Inputs, during
from .head import Heads, normalised
from .windows import WHOLE

_BRIEF = ((0, 0), (0.2, 0.2), (0.4, 0.6), (-0.4, -0.2), (-1.4, -0.2), (0.2, 1.4))
_LONG = ((-1, 1), (-4, 0), (0, 4), (-10, 10))
_INSTRUMENTS = ("head", "gaze")
_ROLE_ODDS = {"table": 1.3, "screen": 1.3, UNFOCUSED: 0.5}  # Of a look, against one at an object.
_PEOPLE_ODDS = 2.0  # For all who are tracked together.
_STRONGEST = -9.0  # Nats against a target, from one frame.
_ROUGH, _ROAMING = np.array([15, 10], "f4"), np.array([45, 30], "f4")  # Degrees of gaze.


class Calibrations:
    """Those of some `heads`, and what they make of each frame."""

    def __init__(self, heads: Heads, calibrated: Calibrated | None = None) -> None:
        self.heads = heads
        self.fitted, self.reading = calibrated or _calibrated(heads)
        # (T, K, 2, C): the mean log-likelihood of each target, under each of two namings.
        self.evidence = heads.window.means(self.reading.evidence.clip(_STRONGEST))

    def belief(self, first: float, last: float, worth: float = 1) -> Values:
        """From the poses of a span, which are together `worth` so many observations."""
        xp, prior = self.heads.xp, self.heads.window.now(self.reading.prior)
        odds = prior * xp.exp(worth * self.evidence(first, last))
        return xp.einsum("tknc,kn->tkc", normalised(odds), self.fitted.chances)


def _calibrated(heads: Heads) -> Calibrated:
    xp, signals, role = heads.xp, heads.signals, heads.signals.role
    # Someone who has left their seat speaks from elsewhere.
    speech = heads.speech(-1, 0.4) * (1 - heads.absent)
    looks = Looks(
        signals.angles[:, heads.people],
        signals.measured[:, heads.people],
        heads.direction,
        heads.extent,
        heads.with_labels(heads.allowed),
        xp.broadcast_to(speech, heads.allowed.shape),
    )
    # The others in a large group share a few looks, and a guest such as a teacher does not.
    tracked = signals.own.sum(0)
    odds = 1 - tracked + tracked * xp.minimum(1, _PEOPLE_ODDS / tracked.sum())
    odds *= 1 + sum((value - 1) * role(name) for name, value in _ROLE_ODDS.items())
    return heads.window.calibrated(looks, Targets(odds, role(UNFOCUSED)), heads.label[..., 0] >= 0)


def reach(heads: Heads) -> Inputs:
    """One network serves offline and live use, so it is told how far the window reaches."""
    window = heads.window
    yield Input("room", "lookahead", window.reach)
    yield Input("room", "time so far", heads.xp.log(window.age + 5) / 2 - 2.5)


def gaze_as_declared(heads: Heads) -> Inputs:
    """What the gaze says with no calibration, which a very noisy tracker can lead astray."""
    xp, window, signals = heads.xp, heads.window, heads.signals
    gaze, measured = (a[:, heads.people, 1, None] for a in (signals.angles, signals.measured))
    miss = (gaze - heads.direction * heads.aimed) * measured
    spread = xp.where(heads.aimed, xp.hypot(_ROUGH, heads.extent), _ROAMING)
    squared, size = (miss / spread) ** 2, xp.log(spread) * measured
    density = -2.5 * xp.log1p((squared[..., 0] + squared[..., 1]) / 3) - size[..., 0] - size[..., 1]
    chance = normalised(xp.exp(density) * heads.allowed)
    chances = window.means(chance, measured[..., 0])
    for span in ((0, 0), *_LONG, (-WHOLE, WHOLE)):
        name = f"gaze as declared {during(*span)}"
        yield Input("pose" if span == (0, 0) else "lag", name, 2 * xp.sqrt(xp.abs(chances(*span))))
    now = window.now(miss)
    yield Input("pose", "gaze pan miss", xp.log1p(xp.abs(now[..., 0]) / 8))
    yield Input("pose", "gaze miss", xp.log1p(xp.hypot(now[..., 0], now[..., 1]) / 4))
    yield Input("pose", "gaze upward miss", 2 * xp.tanh(now[..., 1] / 25))
    yield Input("pose", "gaze tilt", window.now(gaze)[..., 1] / 30)


def evidence(calibrations: Calibrations) -> Inputs:
    """What the calibrated poses say, now and around now."""
    heads, reading = calibrations.heads, calibrations.reading
    xp, now = heads.xp, heads.window.now
    for span in (*_BRIEF, *_LONG):
        belief = calibrations.belief(span[0], span[1], worth=2 if span in _LONG else 1)
        name = f"calibrated belief {during(*span)}"
        yield Input("pose" if span == (0, 0) else "lag", name, xp.log(belief + 0.003) / 2)
    yield Input("pose", "calibrated evidence", calibrations.evidence(0, 0)[:, :, 0] / 3)
    yield Input("habit", "calibrated prior", xp.log(now(reading.prior)[:, :, 0] + 0.003) / 2)
    for index, name in enumerate(_INSTRUMENTS):
        distance = now(reading.distance)[:, :, index] * heads.aimed[:, 0]
        yield Input("pose", f"{name} distance", xp.log1p(distance))


def trust(calibrations: Calibrations) -> Inputs:
    """How clear the calibration is, and what it was made from."""
    heads, fitted = calibrations.heads, calibrations.fitted
    xp, window = heads.xp, heads.window
    yield Input("pose", "clarity", -xp.log(1.01 - fitted.clarity[:, None]) / 2 - 1)
    yield Input("pose", "chance of another naming", 4 * fitted.chances[:, 1:])
    # Noise makes a belief flicker, and real looks last.
    now, just_before = calibrations.belief(0, 0), calibrations.belief(-0.4, -0.2)
    flicker = window.means(xp.abs(now - just_before).sum(-1, keepdims=True), heads.seen[..., 0])
    for span in ((-5, 5), (-WHOLE, WHOLE)):
        yield Input("pose", f"flicker {during(*span)}", 3 * xp.sqrt(xp.abs(flicker(*span))))

    count = heads.allowed.shape[-1]
    for index, name in enumerate(_INSTRUMENTS):
        measured = heads.signals.measured[:, heads.people, index, :1]
        often = window.means(measured)(-WHOLE, WHOLE)
        yield Input("pose", f"{name} measured now", window.now(measured))
        yield Input("pose", f"{name} measured {during(-WHOLE, WHOLE)}", often)
        spread = fitted.fits.spread[:, 0, :count, index]
        yield Input("pose", f"{name} spread", often * xp.log(spread.prod(-1) / 36) / 2)
    yield Input("speech", "follows the speaker", xp.log(fitted.fits.following[:, :1]) / 2)
