"""A second look at faces whose place is roughly known."""

from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from .convolutions import PIXELS
from .lens import FACE, Lens

if TYPE_CHECKING:
    from .detectors.base import Detector, Faces

_SIDE, _CROPPED_FACE = 64, 40  # Pixels.
CROP = np.dtype([("image", "u1", (_SIDE, _SIDE, 3)), ("landmarks", "f4", (5, 2))])


class Closeups(NamedTuple):
    box: NDArray  # (N, 3), in the picture; unchanged where no face is found
    evidence: NDArray  # (N, ...), from which an estimator gives posteriors
    score: NDArray  # (N,); 0 where no face is found


def look_closer(detector: Detector, image: NDArray, lens: Lens, boxes: NDArray) -> Closeups:
    """Every face is seen at one size, whatever its own, and far fewer pixels are searched."""
    maps = lens.view_maps(boxes)
    views = [lens.view(image, view_map) for view_map in maps]
    faces = detector.in_views(views)
    return Closeups(in_picture(faces.box, maps, boxes, lens), cropped(views, faces), faces.score)


def in_picture(found: NDArray, maps: NDArray, boxes: NDArray, lens: Lens) -> NDArray:
    """Boxes `found` in the views of `boxes`, in the picture's own pixels."""
    middles = np.einsum("nij,nj->ni", maps[..., :2], found[:, :2]) + maps[..., 2]
    if lens.wraps:
        middles[:, 0] %= lens.width
    return np.column_stack([middles, boxes[:, 2] * found[:, 2] / FACE])


def around(image: NDArray, box: NDArray, side: int, face: float) -> NDArray:
    """A square of `side` pixels, with the box in its middle and `face` pixels high."""
    scale = box[2] / face
    return cv2.warpAffine(
        image,
        np.column_stack([scale * np.eye(2), box[:2] - scale * (side - 1) / 2]),
        (side, side),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )


def cropped(views: list[NDArray], faces: Faces) -> NDArray:
    crops = np.zeros(len(views), CROP)
    crops["image"] = [around(*face, _SIDE, _CROPPED_FACE) for face in zip(views, faces.box)]
    crops["landmarks"] = faces.landmarks
    return crops


def with_mirror_images(crops: NDArray) -> NDArray:
    """All the crops, and then all again, mirrored."""
    mirrored = np.zeros_like(crops)
    mirrored["image"] = crops["image"][:, :, ::-1]
    mirrored["landmarks"] = crops["landmarks"][:, [1, 0, 2, 4, 3]] * [-1, 1]
    return np.concatenate([crops, mirrored])


def grey_of(crops: NDArray) -> NDArray:
    """(N, PIXELS, PIXELS): the face and a little around it."""
    middle = slice((_SIDE - PIXELS) // 2, (_SIDE + PIXELS) // 2)
    return (crops["image"][:, middle, middle] @ np.array([0.114, 0.587, 0.299], "f4")).astype("u1")
