"""Slide changes: much of the screen changes at once, and is still before and after."""

from collections import deque
from collections.abc import Iterator

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foa_pgm.errors import warn
from foa_pgm.io.files import Paths

from .video import Region, Video, check_region, cropped

_RATE = 4
_STILL, _FADE = 4, 3  # Samples: still on either side, and the longest transition.
_SIZE, _CELL = (384, 216), 8
_CONTRAST = 20  # Grey levels.
_MARGIN = 3  # Cells around anything that keeps moving.
_LEAST_CELLS = 16  # Of 1,296. A cursor that jumps changes eight at most.


def slide_changes(video: Paths, region: Region | None = None) -> pd.DataFrame:
    """The `time` of each change in a screen recording, or in x, y, width, height of a picture."""
    source, changes = Video(video), [-np.inf]
    window: deque[tuple[float, NDArray, NDArray]] = deque(maxlen=2 * _STILL + _FADE + 1)
    for time, picture in _screens(source, region or (0, 0, source.width, source.height)):
        moved = _changed(window[-1][1] if window else picture, picture)
        window.extend([(time, picture, moved)] * (1 if window else _STILL + 1))
        if len(window) == window.maxlen and (start := _change(window)) > changes[-1] + 1:
            changes.append(start)
    if source.damage:
        warn(f"{source.damage}; what could be read is kept")
    return pd.DataFrame({"time": np.round(changes[1:], 2)})


def _screens(video: Video, region: Region) -> Iterator[tuple[float, NDArray]]:
    """At an even rate, though a screen recorder may write frames only when something changes."""
    held, last = None, 0.0
    for time, image in video.frames(_RATE):
        check_region(region, image, video.path, 8)
        grey = cv2.cvtColor(cropped(image, region), cv2.COLOR_BGR2GRAY)
        if held is not None:
            yield from [(last, held)] * min(3 * _STILL, round((time - last) * _RATE) - 1)
        # Blurred, because a codec sharpens text anew at each key frame.
        held, last = cv2.blur(cv2.resize(grey, _SIZE, interpolation=cv2.INTER_AREA), (3, 3)), time
        yield time, held
    if held is not None and video.end - last > _STILL / _RATE:
        yield from [(last, held)] * (_STILL + _FADE)


def _change(window: deque[tuple[float, NDArray, NDArray]]) -> float:
    """When a change in the window's middle begins, or -inf."""
    times, pictures, moves = zip(*window)
    middle = slice(_STILL + 1, _STILL + _FADE + 1)
    if not np.any(moves[middle]):
        return -np.inf
    calm = ~_restless(moves[1 : middle.stop]) & ~_restless(moves[:_STILL:-1])
    lasting = _changed(pictures[_STILL], pictures[middle.stop - 1]) & calm
    if lasting.sum() < _LEAST_CELLS:
        return -np.inf
    return times[middle][int(np.argmax([(move & lasting).sum() for move in moves[middle]]))]


def _restless(moves: tuple[NDArray, ...]) -> NDArray:
    """Around whatever moves when all should be still, and wherever it then goes."""

    def around(cells: NDArray) -> NDArray:
        return cv2.dilate(cells.astype(np.uint8), np.ones((2 * _MARGIN + 1,) * 2)) > 0

    zone = around(np.any(moves[:_STILL], axis=0))
    for move in moves[_STILL:]:
        zone |= around(move & zone)
    return zone


def _changed(one: NDArray, other: NDArray) -> NDArray:
    """Cells in which several pixels differ, by more than a camera's exposure explains."""
    gain = np.clip(np.median((other[::6, ::6] + 1.0) / (one[::6, ::6] + 1.0)), 0.75, 1.33)
    differs = cv2.absdiff(cv2.convertScaleAbs(one, alpha=float(gain)), other) > _CONTRAST
    cells = _SIZE[0] // _CELL, _SIZE[1] // _CELL
    return cv2.resize(differs.astype(np.float32), cells, interpolation=cv2.INTER_AREA) > 0.05
