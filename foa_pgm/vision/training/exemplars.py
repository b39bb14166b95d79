"""An exemplar of texture and skin colour for each of the particle filter's poses."""

from collections.abc import Sequence

import jax
import numpy as np

from ..detectors import Detector
from ..detectors.base import MIDDLE
from ..pose.particles import POSES, ParticleFilter
from ..pose.texture import FEATURES, filtered, sampled, state_of
from ..skin_colour import SkinColour, cheeks
from .augment import Portrait
from .examples import sightings

_SHRINKAGE = 0.3  # Of the mean variance, added to each.
_TEMPERING = 0.25  # Neighbouring frames share their errors.
_SHARING = 8.0  # Degrees over which a view counts towards neighbouring poses.
_MISSES = 2  # Patches of background for each view.

_sampled = jax.jit(sampled)


def train(portraits: Sequence[Portrait], copies: int, detector: Detector) -> ParticleFilter:
    """Gaussians with one covariance, for the poses and for patches that miss the head."""
    random = np.random.default_rng(0)
    sums, counts = np.zeros((len(POSES) + 1, FEATURES)), np.zeros(len(POSES) + 1)
    products = np.zeros((FEATURES, FEATURES))
    for views, faces, angles in sightings(portraits, copies, 0.8, detector, random):
        rows, shares = [], []
        for number, (view, box, pose) in enumerate(zip(views, faces.box, angles)):
            if number % 2:
                view, box, pose = (
                    view[:, ::-1].copy(),
                    [2 * MIDDLE[0], 0, 0] + box * [-1, 1, 1],
                    pose * [-1, 1],
                )
            hit = state_of(box)
            misses = hit + random.normal(0, [0.3, 0.3, 0.2, 0.2, 0.2], (_MISSES, 5))
            channels = filtered(view, SkinColour.of(cheeks(view, box)))
            rows.append(_sampled(channels, np.vstack([hit, misses]).astype(np.float32)))
            nearness = np.exp(-((POSES - pose) ** 2).sum(1) / (2 * _SHARING**2)) + 1e-30
            shares += [
                np.append(nearness / nearness.sum(), 0),
                *[np.eye(len(counts))[-1]] * _MISSES,
            ]
        features, weights = np.vstack(rows), np.array(shares)
        sums += weights.T @ features
        counts += weights.sum(0)
        products += features.T @ features

    means = (sums + sums[-1] / counts[-1]) / (counts + 1)[:, None]  # An unseen pose is background.
    covariance = (products - sums.T @ (sums / counts.clip(1e-9)[:, None])) / counts.sum()
    covariance += _SHRINKAGE * np.trace(covariance) / FEATURES * np.eye(FEATURES)
    weights = np.linalg.solve(covariance, (means[:-1] - means[-1]).T)
    bias = -np.einsum("fp,pf->p", weights, means[:-1] + means[-1]) / 2
    return ParticleFilter("rbpf", [_TEMPERING * weights, _TEMPERING * bias])
