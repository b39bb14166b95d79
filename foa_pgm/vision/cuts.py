"""When a video changes to another view: at once, for good, and by more than light or a knock."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from .background import shift_between

_UNLIKE = 0.35  # The share of a picture's edges that stays.
_LASTING = 0.5  # Seconds.
_BLOCK, _FEWEST_BLOCKS = 10, 8  # Pixels of a halved sketch.
_PLAIN = 8  # Levels of a sketch.


class _Moment(NamedTuple):
    time: float
    sketch: NDArray
    to_start: NDArray
    likeness: float  # To the moment before.


class Cuts:
    """Fed every frame. A cut is in `times` half a second later, or after `finish`."""

    def __init__(self) -> None:
        self.times: list[float] = []
        self._moments: list[_Moment] = []
        self._judged = 1

    def see(self, time: float, sketch: NDArray, to_start: NDArray) -> None:
        moment = _Moment(time, sketch, to_start, 1)
        if self._moments:
            moment = moment._replace(likeness=_likeness(self._moments[-1], moment))
        self._moments.append(moment)
        self._judge(time - _LASTING)
        while self._judged > 2 and self._moments[1].time < time - 2 * _LASTING:
            del self._moments[0]
            self._judged -= 1

    def finish(self) -> None:
        self._judge(np.inf)

    def _judge(self, until: float) -> None:
        moments = self._moments
        while (index := self._judged) < len(moments) and moments[index].time <= until:
            self._judged += 1
            # Someone who sways or passes close to the lens changes much in several frames running.
            beside = [one.likeness for one in moments[index - 1 : index + 2 : 2]]
            if moments[index].likeness < min(_UNLIKE, min(beside) / 2):
                earlier = moments[0], moments[index - 1]
                later = [one for one in moments[index:] if one.time < moments[index].time + 0.35]
                if all(_likeness(one, later[-1]) < _UNLIKE for one in earlier):
                    self.times.append(moments[index].time)


def _likeness(one: _Moment, other: _Moment) -> float:
    """After the camera's motion, or else after whatever moved most."""
    likeness = _kept_edges(one.sketch, other.sketch, np.linalg.inv(other.to_start) @ one.to_start)
    if likeness < 2 * _UNLIKE:
        shift = shift_between(one.sketch, other.sketch)
        return max(likeness, _kept_edges(one.sketch, other.sketch, shift))
    return likeness


def _kept_edges(one: NDArray, other: NDArray, motion: NDArray) -> float:
    """The share of the blocks with edges that agree. Darkness or glare tells nothing, and has 1."""
    if not np.allclose(motion, np.eye(3), atol=1e-6):
        # What comes into view counts against a match, so that no far shift passes for one.
        one = cv2.warpPerspective(one, motion, one.shape[::-1], borderValue=128)
    a, b = (cv2.pyrDown(sketch) - np.float32(128) for sketch in (one, other))
    grid = max(1, a.shape[1] // _BLOCK), max(1, a.shape[0] // _BLOCK)
    aa, bb, ab = (cv2.resize(x, grid, interpolation=cv2.INTER_AREA) for x in (a * a, b * b, a * b))
    edged = (aa > _PLAIN**2).sum(), (bb > _PLAIN**2).sum()
    if min(edged) < _FEWEST_BLOCKS:
        return float(np.allclose(motion, np.eye(3), atol=1e-6))
    agree = (ab > 0.6 * np.sqrt(aa * bb)) & (np.minimum(aa, bb) > _PLAIN**2)
    return agree.sum() / np.sqrt(edged[0] * edged[1])
