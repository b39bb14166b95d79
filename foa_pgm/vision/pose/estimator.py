"""What every estimator of head pose can do."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from foa_pgm.networks.layers import Shapes

from .. import stored
from ..closeup import Closeups, look_closer
from ..detectors import Detector
from ..lens import Lens
from ..video import Frame

BINS = np.arange(-90, 91, 15.0)  # For pan and for tilt.
TRUE_PER_STUDIO_DEGREE = 65 / 90  # The heads that the shipped estimators learned from turn less.
_POINT_SPREAD = 8.0  # Degrees of the posterior around a single answer.

READING = np.dtype(
    [
        ("head", "f4", 2),  # Pan and tilt, from the line between the face and the lens.
        ("gaze", "f4", 2),  # Likewise; NaN where the eyes cannot be read.
        ("iris", "f4"),  # How plainly one shows. It differs from one person to the next.
        ("posterior", "f2", (2, len(BINS))),
    ]
)


def head_readings(heads: NDArray, posteriors: NDArray) -> NDArray:
    readings = np.zeros(len(heads), READING)
    readings["head"], readings["posterior"], readings["gaze"] = heads, posteriors, np.nan
    return readings


def logits_around(angles: NDArray) -> NDArray:
    """(..., BINS), for an estimator that gives single answers."""
    return -(((angles[..., None] - BINS) / _POINT_SPREAD) ** 2) / 2


def estimates(posteriors: NDArray) -> NDArray:
    """The posterior's mean near its median, so that a far, faint second mode does not pull it."""
    median = BINS[(posteriors.cumsum(-1) >= 0.5).argmax(-1)]
    near = posteriors * (np.abs(BINS - median[..., None]) <= 30)
    return near @ BINS / near.sum(-1)


class Estimator(ABC):
    """
    Attributes:
        key: Tells this estimator's tracks from another's.
        stands_in: It was not chosen, but the default's weights could not be had.
        is_costly: So a face that hardly moves is estimated only in every other frame.
    """

    name: str
    key: bytes
    stands_in = is_costly = False

    @abstractmethod
    def readings(self, evidence: NDArray, detector: Detector) -> NDArray:
        """A row of READING for each of one or more rows of what `look` gave."""

    def look(
        self, detector: Detector, frame: Frame, lens: Lens, boxes: NDArray, tracks: NDArray
    ) -> Closeups:
        """Find each track's face near its last box."""
        return look_closer(detector, frame.image, lens, boxes)

    def restart(self) -> None:  # noqa: B027
        """Forget the tracks."""


class Trainable(Estimator):
    """One that `foa train` can make. `kind` and `arrays` are what its file holds."""

    def __init__(self, kind: str, arrays: Sequence[NDArray]) -> None:
        self.kind, self.arrays = kind, [np.asarray(array, np.float32) for array in arrays]
        self.name = kind
        self.key = b"".join(array.astype(np.float16).tobytes() for array in self.arrays)

    @staticmethod
    @abstractmethod
    def shapes(kind: str) -> Shapes: ...

    @abstractmethod
    def posteriors(self, evidence: NDArray, detector: Detector) -> NDArray:
        """(N, pan and tilt, BINS)."""

    def readings(self, evidence: NDArray, detector: Detector) -> NDArray:
        posteriors = self.posteriors(evidence, detector)
        # In place of the default, it must give true degrees as that does.
        scale = TRUE_PER_STUDIO_DEGREE if self.stands_in else 1
        return head_readings(scale * estimates(posteriors), posteriors)

    def save(self, path: Path, credit: str = "") -> None:
        stored.save(Path(path), self.kind, self.arrays, credit)
