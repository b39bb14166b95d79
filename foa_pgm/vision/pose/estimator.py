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


def estimates(posteriors: NDArray) -> NDArray:
    """The posterior's mean near its median, so that a far, faint second mode does not pull it."""
    median = BINS[(posteriors.cumsum(-1) >= 0.5).argmax(-1)]
    near = posteriors * (np.abs(BINS - median[..., None]) <= 30)
    return near @ BINS / near.sum(-1)


class Estimator(ABC):
    """`kind` and `arrays` are what its file holds."""

    def __init__(self, kind: str, arrays: Sequence[NDArray]) -> None:
        self.kind, self.arrays = kind, [np.asarray(array, np.float32) for array in arrays]

    @staticmethod
    @abstractmethod
    def shapes(kind: str) -> Shapes: ...

    @abstractmethod
    def posteriors(self, evidence: NDArray, detector: Detector) -> NDArray:
        """(N, pan and tilt, BINS), from one or more rows of what `look` gave."""

    def look(
        self, detector: Detector, frame: Frame, lens: Lens, boxes: NDArray, tracks: NDArray
    ) -> Closeups:
        """Find each track's face near its last box."""
        return look_closer(detector, frame.image, lens, boxes)

    def restart(self) -> None:  # noqa: B027
        """Forget the tracks."""

    def save(self, path: Path, credit: str = "") -> None:
        stored.save(Path(path), self.kind, self.arrays, credit)

    @property
    def key(self) -> bytes:
        return b"".join(array.astype(np.float16).tobytes() for array in self.arrays)
