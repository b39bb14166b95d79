"""How one person's head relates to their targets, found without labels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from foa_pgm.scene.scene import UNFOCUSED

from ..streams import Streams

# Each pair is pan and tilt, and angles are in degrees.
GAIN, _GAIN_PRIOR = np.array([0.6, 0.4], "f4"), np.array([0.15, 0.12], "f4")
_OFFSET_PRIOR = np.array([15, 10], "f4")
_SPREAD, _RESIDUAL_SPREAD = np.array([7, 5], "f4"), np.array([12, 7], "f4")
_ANYWHERE = -np.log(np.array([140, 60], "f4"))
_INDEPENDENT_EVERY = 3.0  # Seconds.
_LEAD = 0.4  # Seconds by which the head follows the eyes.
ROLE_ODDS = {"table": 2.0, "screen": 1.3, UNFOCUSED: 0.3}
_ITERATIONS = 5
_LABEL_WORTH = 4.0  # A labelled frame, against one whose target is only believed.


def normalised(weights: NDArray) -> NDArray:
    return weights / weights.sum(-1, keepdims=True)


def precision(extent: Any, seconds: float) -> Any:
    """What so many seconds of looking at a target say about the pose for it."""
    return seconds / _INDEPENDENT_EVERY / (_RESIDUAL_SPREAD**2 + (extent / 2) ** 2)


def regression(
    n: Any, x: Any, xx: Any, y: Any, xy: Any, *, usual_gain: Any = GAIN
) -> tuple[Any, Any]:
    """The offset and gain, with normal priors, from weighted sums of direction x and pose y."""
    n, xx, xy = n + _OFFSET_PRIOR**-2, xx + _GAIN_PRIOR**-2, xy + usual_gain / _GAIN_PRIOR**2
    gain = ((n * xy - x * y) / (n * xx - x * x)).clip(0.15, 1.1)
    return (y - gain * x) / n, gain


def log_density(miss: Any, extent: Any, aimed: Any, numpy: Any) -> Any:
    """Student's t with five degrees of freedom, which forgives a tracker's failures."""
    scale = numpy.sqrt(_SPREAD**2 + extent**2)
    density = -3 * numpy.log1p((miss / scale) ** 2 / 5) - numpy.log(2.634 * scale)
    return numpy.where(aimed, density, _ANYWHERE)


def away(streams: Streams) -> NDArray:
    """(T, C): who has been out of the tracker's sight for a while, and so may be presenting."""
    seen = streams.seen[..., 0]
    so_far = seen.cumsum(0)
    result = np.zeros((len(seen), len(streams.roles)), np.float32)
    lost = streams.windows(seen)(-5, 5) < 0.1
    result[:, streams.own] = lost & (so_far > 0) & (so_far < so_far[-1])
    return result


class Fit(NamedTuple):
    """A head's offset and gain, tied across targets, and its drifting direction of rest."""

    offset: NDArray  # (2,)
    gain: NDArray  # (2,)
    drift: NDArray  # (T, 1, 2)


class Head:
    """One person's poses and sight lines."""

    def __init__(self, streams: Streams, person: int) -> None:
        self.streams, self.seen = streams, streams.seen[:, person]
        self.direction, self.extent = streams.direction[:, person], streams.extent[:, person]
        self.allowed, self.label = streams.allowed[:, person], streams.label[:, person]
        self.poses = streams.windows(streams.pose[:, person], self.seen)
        self.pose = self.poses(0, _LEAD)
        self.aimed = (streams.roles != UNFOCUSED).astype(np.float32)[:, None]

    def residual(self, fit: Fit, pose: NDArray) -> NDArray:
        """(T, C, 2): how far a pose is from the one expected for each target, drift aside."""
        return (pose[:, None] - (fit.offset + fit.gain * self.direction)) * self.aimed

    def weights(self, belief: NDArray) -> NDArray:
        """(T, C, 2): how much each frame says about the pose for each target."""
        return belief[..., None] * self.aimed * self.seen[:, None]

    def fit(self, belief: NDArray) -> Fit:
        """Regress pose on the direction of the believed target."""
        weights = self.weights(belief)
        worth = np.where(self.label >= 0, _LABEL_WORTH, 1).astype(np.float32)[:, None, None]
        sure = weights * worth * precision(self.extent, self.streams.step)
        along = sure * self.direction
        n, x, xx = (_over_targets(a) for a in (sure, along, along * self.direction))
        sums = (terms.sum(0) for terms in (n, x, xx, n * self.pose, x * self.pose))
        fit = Fit(*regression(*sums), np.zeros(2))

        mass = _over_targets(weights)
        error = _over_targets(weights * self.residual(fit, self.pose).clip(-20, 20)) / (mass + 1e-6)
        return fit._replace(drift=self.streams.windows(error, mass)(-30, 30, doubt=20)[:, None])

    def log_likelihood(self, fit: Fit) -> NDArray:
        """(T, C)."""
        miss = self.residual(fit, self.pose) - fit.drift
        density = log_density(miss, fit.gain * self.extent, self.aimed, np) * self.seen[:, None]
        return density[..., 0] + density[..., 1]

    def with_labels(self, belief: NDArray) -> NDArray:
        known = self.label[:, None]
        return np.where(known >= 0, known == np.arange(belief.shape[1]), belief)

    def first_belief(self, absent: NDArray) -> NDArray:
        """(T, C): a few rounds of EM on a mixture whose weights favour whoever speaks."""
        streams = self.streams
        odds = np.array([ROLE_ODDS.get(role, 0.5) for role in streams.roles], "f4")
        is_person = streams.roles == "person"
        odds[is_person] = 0.8 / max(1, is_person.sum() - 1)
        prior = self.allowed * (odds + 2.5 * streams.windows(streams.speech)(-1.5, 1))
        # Someone who has left the seat is likely to stand at a screen or a board.
        stage = np.flatnonzero(~np.isin(streams.roles, ["person", "table", UNFOCUSED]))

        expected = _over_targets(normalised(prior)[..., None] * self.direction) * GAIN
        excess = ((self.pose - expected) * self.seen).sum(0)
        offset = excess / (self.seen.sum(0) + 10 / streams.step)
        fit = Fit(offset, GAIN, np.zeros(2, np.float32))
        for iteration in range(_ITERATIONS):
            evidence = self.log_likelihood(fit)
            if len(stage):
                on_stage = np.log(np.exp(evidence[:, stage]).mean(1, keepdims=True) + 1e-20)
                evidence = np.where(absent, on_stage, evidence)
            evidence = (evidence + streams.windows(evidence)(-1, 1)) / 2
            belief = self.with_labels(normalised(prior * np.exp(evidence)))
            fit = self.fit(belief * (1 - absent))
            if iteration < _ITERATIONS - 2:  # Drift could absorb an offset that is still wrong.
                fit = fit._replace(drift=np.zeros(2, np.float32))
        return belief


def _over_targets(values: NDArray) -> NDArray:
    """Sum (T, C, 2) to (T, 2); einsum is several times faster than sum on so short an axis."""
    return np.einsum("tca->ta", values)
