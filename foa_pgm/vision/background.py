"""Following a camera that trembles, drifts, pans or is knocked, from what lies behind the people.

A motion is a 3 × 3 homography. The camera's own takes each pixel to where it was at the start.
"""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from .lens import Lens

STILL = np.eye(3)
_SIDE = 320  # Pixels along the longer side of a sketch, in which all lengths below are given.
_POINTS, _FEWEST_POINTS = 120, 12
_UNMOVED, _FITS = 0.25, 1.0
_STILL_SHARE, _FOUND_SHARE, _WORN_SHARE = 0.4, 0.2, 0.5  # Of a landmark's points.
_LEAST_SPREAD = 0.1  # Of the side. Points that huddle closer are one thing, and it may move.
_GIVE_UP = 2.0  # Seconds for which a hidden background is awaited.
_REMEMBERED = 30  # Seconds for which someone whose face has turned away is still there.


def sketch(image: NDArray) -> NDArray:
    """A small grey picture of edges, which light hardly changes. Plain parts are 128."""
    height, width = image.shape[:2]
    size = tuple(max(16, round(side * _SIDE / max(width, height))) for side in (width, height))
    fine = cv2.resize(image, (2 * size[0], 2 * size[1]))
    grey = cv2.resize(cv2.extractChannel(fine, 1), size, interpolation=cv2.INTER_AREA)
    level = cv2.blur(grey.astype(np.float32), (3, 3))
    detail = level - cv2.blur(level, (11, 11))
    return cv2.convertScaleAbs(detail / (cv2.blur(np.abs(detail), (11, 11)) + 2), None, 40, 128)


def shift_between(one: NDArray, other: NDArray) -> NDArray:
    """The plain shift that takes most of one sketch onto the other, however far that is."""
    (x, y), _ = cv2.phaseCorrelate(one - np.float32(128), other - np.float32(128))
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])


def moved(points: NDArray, motion: NDArray) -> NDArray:
    places = np.insert(points, 2, 1, axis=-1) @ motion.T
    return places[..., :2] / places[..., 2:]


class _Landmark(NamedTuple):
    """A sketch that later ones are matched with, so that small errors do not add up."""

    sketch: NDArray
    points: NDArray
    to_start: NDArray


class Background:
    """
    Attributes:
        to_start: The camera's motion, in the pixels of sketches.
        lost: When it had to go on from a guess.
    """

    def __init__(self, lens: Lens, motion: NDArray = STILL) -> None:
        self._zoom = _SIDE / max(lens.width, lens.height)
        half = (self._zoom - 1) / 2
        self._shrink = np.array([[self._zoom, 0, half], [0, self._zoom, half], [0, 0, 1]])
        self.to_start = self._shrink @ motion @ np.linalg.inv(self._shrink)
        self.lost: list[float] = []
        self._landmarks: list[_Landmark] = []  # The first, and the latest.
        self._faces: deque[tuple[float, NDArray]] = deque(maxlen=_REMEMBERED)  # As at the start.
        self._matched, self._matched_at, self._share = np.zeros(0), -np.inf, 0.0

    @property
    def motion(self) -> NDArray:
        """In the picture's own pixels."""
        return np.linalg.inv(self._shrink) @ self.to_start @ self._shrink

    def follow(self, time: float, now: NDArray) -> None:
        if not self._landmarks:
            return
        x, y = self._landmarks[-1].points.astype(int).T
        if np.median(cv2.absdiff(now[y, x], self._matched[y, x])) <= 2 and self._is_at_rest():
            self._matched_at = time
            return
        for landmark in self._landmarks[::-1]:
            if self._match(landmark, now, self.to_start) or self._match(
                landmark, now, landmark.to_start @ shift_between(now, landmark.sketch)
            ):
                self._matched, self._matched_at = now, time
                return

    def renew(self, time: float, now: NDArray, faces: NDArray) -> None:
        """Take a new landmark if the last is wearing out. `faces` are boxes in the picture."""
        faces = faces * self._zoom
        if not self._faces or time >= self._faces[-1][0] + 1:
            self._faces.append((time, _boxes_moved(faces, self.to_start)))
        is_lost = time > self._matched_at + _GIVE_UP
        if not (is_lost or (self._matched_at == time and self._share < _WORN_SHARE)):
            return
        mask = np.full_like(now, 255)
        earlier = np.vstack([boxes for _, boxes in self._faces])
        for x, y, height in [*faces, *_boxes_moved(earlier, np.linalg.inv(self.to_start))]:
            # Each face has a body below it.
            for reach, top in (1.0, y - 1.2 * height), (1.7, y + 0.3 * height):
                corner = round(x - reach * height), round(top)
                cv2.rectangle(
                    mask, corner, (round(x + reach * height), round(y + 4 * height)), 0, -1
                )
        points = cv2.goodFeaturesToTrack(now, _POINTS, 0.1, 10, mask=mask, blockSize=5)
        if points is not None and _is_spread(points := points.reshape(-1, 2)):
            self.lost += [self._matched_at] * bool(is_lost and self._landmarks)
            if self._landmarks:
                self._match(self._landmarks[0], now, self.to_start, _WORN_SHARE)
            self._landmarks[1:] = [_Landmark(now, points, self.to_start)]
            self._matched, self._matched_at, self._share = now, time, 1

    def _is_at_rest(self) -> bool:
        """Otherwise the landmark's points are not where its edges now lie."""
        return np.array_equal(self.to_start, self._landmarks[-1].to_start)

    def _match(
        self, landmark: _Landmark, now: NDArray, guess: NDArray, least: float = _FOUND_SHARE
    ) -> bool:
        expected = moved(landmark.points, np.linalg.inv(guess) @ landmark.to_start)
        places, found, errors = cv2.calcOpticalFlowPyrLK(
            landmark.sketch,
            now,
            landmark.points,
            expected.astype(np.float32),
            winSize=(11, 11),
            maxLevel=2,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        good = (found.ravel() > 0) & (errors.ravel() < 18)
        places, before = places[good], landmark.points[good]
        if not _is_spread(places):
            return False
        motion, fits = STILL, np.linalg.norm(places - before, axis=1) < _UNMOVED
        if fits.mean() < _STILL_SHARE:
            motion, fits = _fitted(places, before)
            if np.linalg.norm(moved(before, motion) - before, axis=1).max() < _FITS:
                motion = STILL  # On a plain wall, a codec's noise passes for so small a move.
        if fits.sum() < least * len(good) or not _is_spread(places[fits]):
            return False
        self.to_start, self._share = landmark.to_start @ motion, fits.sum() / len(good)
        return True


def _boxes_moved(boxes: NDArray, motion: NDArray) -> NDArray:
    return np.column_stack([moved(boxes[:, :2], motion), boxes[:, 2]])


def _fitted(places: NDArray, before: NDArray) -> tuple[NDArray, NDArray]:
    """A motion, and the points that it fits. Only a wide turn needs a homography's freedom."""
    similar, fits = cv2.estimateAffinePartial2D(places, before, ransacReprojThreshold=_FITS)
    if similar is None:
        return STILL, np.zeros(len(places), bool)
    if fits.mean() < 0.8:
        general, more = cv2.findHomography(places, before, cv2.RANSAC, _FITS)
        if general is not None and more.sum() > 1.25 * fits.sum():
            return general, more.ravel() > 0
    return np.vstack([similar, STILL[2]]), fits.ravel() > 0


def _is_spread(points: NDArray) -> bool:
    return len(points) >= _FEWEST_POINTS and points.std(0).max() > _LEAST_SPREAD * _SIDE
