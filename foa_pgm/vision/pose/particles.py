"""The Rao-Blackwellised particle filter (Ba & Odobez, section 3).

Particles sample where the head is. Given a particle, its 93 poses are filtered exactly.
"""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray
from scipy.special import softmax

from foa_pgm.networks.layers import Shapes, Values

from ..closeup import Closeups, in_picture
from ..detectors import Detector
from ..detectors.base import MIDDLE
from ..lens import FACE, Lens
from ..skin_colour import SkinColour, cheeks
from ..video import Frame
from .estimator import BINS, Trainable
from .texture import FEATURES, filtered, sampled, state_of

POSES = np.array(
    [(pan, tilt) for tilt in (-60, -30, -15, 0, 15, 30, 60) for pan in BINS] + [(0, -90), (0, 90)]
)
PARTICLES = 128
# A state is x and y in face heights, log width, log height and roll, all from the view's box.
_WANDER = np.array([0.17, 0.17, 0.04, 0.04, 0.1])  # In a second.
_SEEDED = np.array([0.04, 0.04, 0.04, 0.04, 0.08])  # Around a detection.
_RETURN = np.array([0, 0, 0.3, 0.3, 0.3])  # The pull of shape and roll back to the box's.
_TURN, _JUMP = 45.0, 0.02  # Degrees in a second; the chance of any pose at all in a frame.
_DETECT_EVERY = 1.0  # Seconds.
_LOST = 0.0  # The log ratio of head to background, below which it is lost.

_GAPS = ((POSES[:, None] - POSES) ** 2).sum(-1)
# Tilts of 60° stand for their neighbours too, as the poses skip those.
_TO_BINS = softmax(
    -(((POSES[..., None] - BINS) / np.where(np.abs(POSES) * [0, 1] >= 60, 12, 4)[..., None]) ** 2)
    / 2,
    axis=-1,
)


class Particles(NamedTuple):
    states: Values  # (N, 5)
    poses: Values  # (N, POSES): π of Eq. 1


class Step(NamedTuple):
    particles: Particles  # Resampled, so their weights are equal.
    posterior: Array  # (POSES,): Eq. 2
    state: Array  # (5,): the mean
    evidence: Array  # The log ratio of head to background.


def pose_transition(seconds: float) -> NDArray:
    near = softmax(-_GAPS / (2 * _TURN**2 * seconds), axis=1)
    return ((1 - _JUMP) * near + _JUMP / len(POSES)).astype(np.float32)


def pose_likelihoods(exemplars: Sequence[NDArray], channels: NDArray, states: Values) -> Array:
    """(N, POSES): log ratios to the background. One shared covariance makes them linear."""
    weights, bias = exemplars
    return sampled(channels, states) @ weights + bias


@jax.jit
def step(
    particles: Particles,
    exemplars: Sequence[NDArray],
    channels: NDArray,
    transition: NDArray,
    moves: NDArray,
    offset: float,
) -> Step:
    """Move each particle, filter its poses, weigh it, and resample from a uniform `offset`."""
    states = particles.states + moves
    joint = jnp.log(particles.poses @ transition) + pose_likelihoods(exemplars, channels, states)
    marginal = jax.nn.logsumexp(joint, axis=1)
    poses, weights = jnp.exp(joint - marginal[:, None]), jax.nn.softmax(marginal)
    count = len(states)
    picks = jnp.searchsorted(weights.cumsum(), (jnp.arange(count) + offset) / count).clip(
        max=count - 1
    )
    evidence = jax.nn.logsumexp(marginal) - jnp.log(count)
    return Step(Particles(states[picks], poses[picks]), weights @ poses, weights @ states, evidence)


class _Head(NamedTuple):
    states: Values
    poses: Values
    skin: SkinColour
    time: float
    detected: float  # When the detector last saw it; -inf once it is lost.


class ParticleFilter(Trainable):
    """It follows heads by itself. Once a second, or while lost, the detector seeds particles."""

    def __init__(self, kind: str, arrays: Sequence[NDArray]) -> None:
        super().__init__(kind, arrays)
        self._exemplars = jax.device_put(self.arrays)
        self.restart()

    @staticmethod
    def shapes(kind: str) -> Shapes:
        return [(FEATURES, len(POSES)), (len(POSES),)]

    def restart(self) -> None:
        self._heads: dict[int, _Head] = {}
        self._random = np.random.default_rng(0)

    def posteriors(self, evidence: NDArray, detector: Detector) -> NDArray:
        return np.tensordot(evidence, _TO_BINS, 1)

    def look(
        self, detector: Detector, frame: Frame, lens: Lens, boxes: NDArray, tracks: NDArray
    ) -> Closeups:
        maps = lens.view_maps(boxes)
        results = [
            self._follow(
                track,
                self._heads.pop(track, None),
                lens.view(frame.image, view_map),
                frame.time,
                detector,
            )
            for track, view_map in zip(tracks, maps)
        ]
        found, posteriors, scores = map(np.array, zip(*results))
        return Closeups(in_picture(found, maps, boxes, lens), posteriors, scores)

    def _follow(
        self, track: int, head: _Head | None, view: NDArray, time: float, detector: Detector
    ) -> tuple[NDArray, NDArray, float]:
        """Its box in the view, its posterior, and a score."""
        if head is None or time >= head.detected + _DETECT_EVERY:
            head = self._seeded(head, view, time, detector)
        if head is None:
            return MIDDLE, np.zeros(len(POSES)), 0.0
        seconds = float(np.clip(time - head.time, 0.02, 1))
        # A few particles leap, to keep up with a sudden move.
        reach = np.where(self._random.random((PARTICLES, 1)) < 0.15, [3, 3, 1, 1, 1], 1)
        moves = reach * _WANDER * np.sqrt(seconds) * self._random.normal(size=head.states.shape)
        result = jax.device_get(
            step(
                Particles(head.states, head.poses),
                self._exemplars,
                filtered(view, head.skin),
                pose_transition(seconds),
                (moves - _RETURN * head.states).astype(np.float32),
                self._random.random(),
            )
        )
        if result.evidence < _LOST and head.detected < time:
            self._heads[track] = head._replace(detected=-np.inf)
            return MIDDLE, result.posterior, 0.0
        # The next view is centred on the mean, so states are measured from there.
        x, y, width, height, _ = result.state
        growth = (width + height) / 2
        states = result.particles.states - np.array([x, y, growth, growth, 0], np.float32)
        self._heads[track] = head._replace(states=states, poses=result.particles.poses, time=time)
        box = np.array([MIDDLE[0] + FACE * x, MIDDLE[1] + FACE * y, FACE * np.exp(growth)])
        return box, result.posterior, 1.0

    def _seeded(
        self, head: _Head | None, view: NDArray, time: float, detector: Detector
    ) -> _Head | None:
        """Particles moved onto the detector's face: all of them, for a head that is new or lost."""
        (box,), _, (score,) = detector.in_views([view])
        if not score:
            # Unconfirmed for so long, the filter is more likely on a wall than on a head.
            return head if head and time < head.detected + 3 * _DETECT_EVERY else None
        place = state_of(box)
        states = (place + _SEEDED * self._random.normal(size=(PARTICLES, 5))).astype(np.float32)
        skin = SkinColour.of(cheeks(view, box))
        if head is None or head.detected == -np.inf:
            return _Head(
                states,
                np.full((PARTICLES, len(POSES)), 1 / len(POSES), "f4"),
                skin,
                time - 0.1,
                time,
            )
        states[::4] = head.states[::4]
        return head._replace(states=states, skin=skin, detected=time)
