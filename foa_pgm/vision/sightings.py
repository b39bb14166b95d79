"""What is kept of one face in one frame."""

import cv2
import numpy as np
from numpy.typing import NDArray

from foa_pgm.scene.geometry import angles_of

from .lens import Lens
from .pose.estimator import READING

# A detector is less sure of a face that something covers.
_SCORES, _CONFIDENCES = [0.6, 0.78, 0.92], [0.1, 0.35, 1]
_EYES_COVERED = 0.45  # Confidence.
_CHEST, _CHEST_SIDE = 1.3, 1.0  # Face heights: below the face's middle, and across.
_LIGHTNESS_DIFFERS, _HUE_DIFFERS = 0.55, 0.17  # Log ratios at which clothes are plainly others.

SIGHTING = np.dtype(
    [
        ("time", "f8"),
        ("track", "i4"),
        ("box", "f4", 3),  # The middle's x and y, and the height, in that frame's pixels.
        ("score", "f4"),
        ("change", "f4"),  # How much its patch has changed in the last seconds; NaN between scans.
        ("clothes", "f4", 4),
        ("bearing", "f4", 3),  # Pan, tilt and height in degrees, for the camera as it first stood.
        ("roll", "f4"),  # Degrees by which the camera has since turned about the line to the face.
        ("confidence", "f4"),
        *READING.descr,
    ]
)


def with_readings(sightings: NDArray, readings: NDArray) -> NDArray:
    sightings = sightings.copy()
    for name in READING.names or ():
        sightings[name] = readings[name]
    sightings["confidence"] = np.interp(sightings["score"], _SCORES, _CONFIDENCES)
    sightings["gaze"][sightings["confidence"] < _EYES_COVERED] = np.nan
    return sightings


def with_bearings(sightings: NDArray, lens: Lens, motions: NDArray | None = None) -> NDArray:
    """`motions` are the camera's, for all sightings or for each."""
    sightings, boxes = sightings.copy(), sightings["box"].astype(float)
    down = lens.stretch(boxes[:, :2])[..., 1]
    step = 0.01 * boxes[:, 2:] * down / np.linalg.norm(down, axis=1, keepdims=True)
    middle, above = (angles_of(lens.rays(boxes[:, :2] - up, motions)) for up in (0, step))
    left, up = ((above - middle + 180) % 360 - 180).T
    left *= np.cos(np.radians(middle[:, 1]))
    sightings["bearing"] = np.column_stack([middle, 100 * np.hypot(left, up)])
    sightings["roll"] = np.degrees(np.arctan2(left, up))
    return sightings


def bearing_gaps(ones: NDArray, others: NDArray, depth: float = 0) -> NDArray:
    """Distances in face heights, of about 20 cm. `depth` weighs the log ratio of their sizes."""
    pan, tilt = (ones[..., 0] - others[..., 0] + 180) % 360 - 180, ones[..., 1] - others[..., 1]
    across = np.hypot(pan, tilt) / ((ones[..., 2] + others[..., 2]) / 2)
    return np.hypot(across, depth * np.log(ones[..., 2] / others[..., 2]))


def unwrapped(bearings: NDArray) -> NDArray:
    """One face's bearings in order, with no jump at a panorama's seam."""
    bearings = bearings.astype(float)
    bearings[:, 0] = np.unwrap(bearings[:, 0], period=360)
    return bearings


def clothes_below(image: NDArray, box: NDArray) -> NDArray:
    """The chest's darker and lighter tone and its hue, or NaN. No part of the face is in it."""
    middle, half = box[:2] + np.array([0, _CHEST * box[2]]), _CHEST_SIDE * box[2] / 2
    (left, top), (right, bottom) = np.clip([middle - half, middle + half], 0, None).astype(int)
    chest = image[top:bottom, left:right]
    if chest.size < 3 * half**2 + 1:
        return np.full(4, np.nan)
    blue, green, red = np.log(cv2.resize(chest, (12, 12)).reshape(-1, 3).T + 12.0)
    tones, reds, blues = np.sort([green, red - green, blue - green])
    return np.array([tones[29], tones[115], reds[72], blues[72]])


def clothes_gaps(ones: NDArray, others: NDArray) -> NDArray:
    """About 1 where they begin to look different; NaN if either is out of the picture."""
    return (((ones - others) / np.repeat([_LIGHTNESS_DIFFERS, _HUE_DIFFERS], 2)) ** 2).sum(-1)
