"""Portraits, altered at random and seen through the detector, so that boxes err as in use."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ..closeup import cropped, grey_of, with_mirror_images
from ..detectors import Detector
from ..detectors.base import Faces
from .augment import Portrait, augmented, dress


class Examples(NamedTuple):
    grey: NDArray
    hints: NDArray | None
    angles: NDArray  # (N, pan and tilt)

    @classmethod
    def drawn(
        cls,
        portraits: Sequence[Portrait],
        copies: int,
        strength: float,
        detector: Detector,
        seed: int = 0,
    ) -> Examples:
        """Each copy comes with its mirror image (Stiefelhagen, 4.6.1)."""
        parts, random = [], np.random.default_rng(seed)
        for views, faces, angles in sightings(portraits, copies, strength, detector, random):
            crops = with_mirror_images(cropped(views, faces))
            both = np.vstack([angles, angles * [-1, 1]]).astype(np.float32)
            parts.append(
                cls(grey_of(crops), detector.hinter(crops) if detector.hinter else None, both)
            )
        return cls.pooled(parts)

    @classmethod
    def pooled(cls, parts: Sequence[Examples]) -> Examples:
        grey, hints, angles = zip(*parts)
        joined = None if hints[0] is None else np.concatenate(hints)
        return cls(np.concatenate(grey), joined, np.concatenate(angles))


def sightings(
    portraits: Sequence[Portrait],
    copies: int,
    strength: float,
    detector: Detector,
    random: Generator,
) -> Iterator[tuple[list[NDArray], Faces, NDArray]]:
    """For each portrait: views, the faces in them, and their angles. `strength` is from 0 to 1."""
    pans = np.array([one.angles[0] for one in portraits])
    for portrait in portraits:
        others = random.choice(np.flatnonzero(np.abs(pans - portrait.angles[0]) <= 15), copies)
        views, angles = zip(*(augmented(portrait, portraits[i], strength, random) for i in others))
        faces = detector.in_views(list(views))
        for view, box, landmarks in zip(views, faces.box, faces.landmarks):
            if landmarks.any() and random.random() < 0.7 * strength:
                dress(view, box[:2] + box[2] * landmarks, random)
        faces.box[:] += random.normal(0, [0.7, 0.7, 1], faces.box.shape)
        yield list(views), faces, np.array(angles)
