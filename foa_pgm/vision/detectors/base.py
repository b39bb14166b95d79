"""What every face detector can do."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ..lens import FACE, VIEW, Lens

if TYPE_CHECKING:
    from .hints import Hinter

MIDDLE = np.array([(VIEW - 1) / 2, (VIEW - 1) / 2, FACE])  # The box of a view's own face.
_FINEST, _COARSEST = 1920, 256  # The longer side, in pixels, of the two pictures in a survey.
_OVERLAP = 0.06  # Of a panorama's width, repeated at each end for faces on the seam.


class Faces(NamedTuple):
    box: NDArray  # (N, 3): the middle's x and y, and the height, in pixels
    landmarks: NDArray  # (N, 5, 2): eyes, nose and mouth corners, from the middle, in heights
    score: NDArray  # (N,)


class Detector(ABC):
    """
    Attributes:
        stands_in: It was not chosen, but the default's weights could not be had.
        key: Tells this detector's tracks from another's.
        hinter: Gives the pose network the detector's own features, if it has any.
        finds_hands: Whether a hand may be taken for a face.
        advice: What to try when it finds nobody.
    """

    name: str
    key: bytes
    stands_in = False
    hinter: Hinter | None = None
    finds_hands = False
    advice = ""

    @abstractmethod
    def detect(self, image: NDArray) -> Faces: ...

    @abstractmethod
    def in_views(self, views: list[NDArray]) -> Faces:
        """The face nearest to the middle of each view; a score of 0 where there is none."""

    def restart(self) -> None:  # noqa: B027
        """Forget whatever it has adapted to."""

    def scan(self, image: NDArray, lens: Lens, scale: float) -> NDArray:
        """The boxes found in the whole picture at one scale."""
        size = max(1, round(lens.width * scale)), max(1, round(lens.height * scale))
        small = cv2.resize(
            image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        )
        margin = round(size[0] * _OVERLAP) * lens.wraps
        boxes = self.detect(cv2.copyMakeBorder(small, 0, 0, margin, margin, cv2.BORDER_WRAP)).box
        half = np.array([0.5, 0.5, 0])
        return (boxes + half - [margin, 0, 0]) / scale - half

    def survey(self, image: NDArray, lens: Lens) -> NDArray:
        """Boxes of any size; a face may be listed twice."""
        longer = max(lens.width, lens.height)
        fine = min(_FINEST / longer, 2 if longer <= 640 else 1)
        return np.vstack([self.scan(image, lens, scale) for scale in (fine, _COARSEST / longer)])
