"""A second look at faces whose place is roughly known."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from .detector import Detector, Faces
from .lens import FACE, Lens

SIDE, _CROPPED_FACE = 64, 40  # Pixels.


class Crops(NamedTuple):
    """Faces, centred and at one size."""

    images: NDArray  # (N, SIDE, SIDE, 3)
    landmarks: NDArray  # (N, 5, 2); zero where there are none

    @classmethod
    def of(cls, views: list[NDArray], faces: Faces) -> "Crops":
        images = np.zeros((len(views), SIDE, SIDE, 3), np.uint8)
        for image, view, (x, y, height) in zip(images, views, faces.box):
            scale = height / _CROPPED_FACE
            corner = np.array([x, y]) - scale * (SIDE - 1) / 2
            image[:] = cv2.warpAffine(
                view,
                np.column_stack([scale * np.eye(2), corner]),
                (SIDE, SIDE),
                flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
                borderMode=cv2.BORDER_REPLICATE,
            )
        return cls(images, faces.landmarks)

    def take(self, rows: NDArray | slice) -> "Crops":
        return Crops(self.images[rows], self.landmarks[rows])

    def mirrored(self) -> "Crops":
        return Crops(self.images[:, :, ::-1], self.landmarks[:, [1, 0, 2, 4, 3]] * [-1, 1])


class Closeups(NamedTuple):
    box: NDArray  # (N, 3), in the picture; unchanged where no face is found
    crops: Crops
    score: NDArray  # (N,); 0 where no face is found


def look_closer(detector: Detector, image: NDArray, lens: Lens, boxes: NDArray) -> Closeups:
    """Every face is seen at one size, whatever its own, and far fewer pixels are searched."""
    maps = lens.view_maps(boxes)
    views = [lens.view(image, view_map) for view_map in maps]
    faces = detector.in_views(views)
    middles = np.einsum("nij,nj->ni", maps[..., :2], faces.box[:, :2]) + maps[..., 2]
    if lens.wraps:
        middles[:, 0] %= lens.width
    found = np.column_stack([middles, boxes[:, 2] * faces.box[:, 2] / FACE])
    return Closeups(found, Crops.of(views, faces), faces.score)
