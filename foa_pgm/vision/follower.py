"""Following every face through a stretch of video."""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from .detectors import Detector
from .footage import cuts, thumbnail
from .lens import FACE, VIEW, Lens
from .pose.estimator import BINS, Estimator
from .video import Frame

_SCAN_EVERY, _AWAITED = 1.0, 4.0  # Seconds. A hidden face is looked for where it last was.
_SCANNED_FACE = 34  # Pixels.
_SAME_FACE = 0.45  # Face heights.
_FROZEN = 0.008

SIGHTING = np.dtype(
    [
        ("time", "f8"),
        ("track", "i4"),
        ("box", "f4", 3),
        ("score", "f4"),
        ("change", "f4"),  # How unlike its place looked seconds ago; NaN between scans.
        ("posterior", "f2", (2, len(BINS))),
    ]
)


class Stretch(NamedTuple):
    """What was seen. `picture` is the frame with most faces, as a JPEG."""

    times: NDArray
    sightings: NDArray
    cuts: NDArray
    picture: NDArray
    picture_time: NDArray


class Follower:
    """Scans the whole picture once a second, and in between looks only where faces are."""

    def __init__(self, lens: Lens, detector: Detector, estimator: Estimator) -> None:
        self._lens, self._detector, self._estimator = lens, detector, estimator
        detector.restart()
        estimator.restart()
        self._followed, self._tracks = np.zeros(0, SIGHTING), 0
        self._scanned: deque[Frame] = deque(maxlen=4)

    def follow(self, frames: Iterable[Frame]) -> Stretch:
        times, thumbnails, seen, evidence, most = [], [], [], [], -1
        for frame in frames:
            sightings, rows = self._step(frame)
            times.append(frame.time)
            thumbnails.append(thumbnail(frame.image))
            seen.append(sightings)
            evidence += [rows] * bool(len(rows))
            if len(sightings) > most:
                most, best = len(sightings), frame
        sightings = np.concatenate(seen)
        if evidence:
            self._add_poses(sightings, np.concatenate(evidence))
        picture = cv2.imencode(".jpg", best.image)[1]
        stamps = np.array(times)
        return Stretch(stamps, sightings, cuts(stamps, thumbnails), picture, np.array(best.time))

    def _step(self, frame: Frame) -> tuple[NDArray, NDArray]:
        scanning = not self._scanned or frame.time >= self._scanned[-1].time + _SCAN_EVERY - 0.01
        if scanning:
            self._add_new_faces(frame)
        followed = self._followed
        sightings = evidence = followed[:0]
        if len(followed):
            boxes, evidence, scores = self._estimator.look(
                self._detector, frame, self._lens, followed["box"].astype(float), followed["track"]
            )
            followed["box"], followed["score"], found = boxes, scores, scores > 0
            # Of two tracks that end up on one face, the one that moved there is dropped.
            order = np.argsort(-followed["time"], kind="stable")
            near = self._lens.gaps(boxes[order], boxes[order]) < _SAME_FACE
            doubled = np.zeros(len(boxes), bool)
            doubled[order] = (np.tril(near, -1) & found[order]).any(1) & found[order]
            found &= ~doubled
            followed["time"][found] = frame.time
            sightings, evidence = followed[found], evidence[found]
            self._followed = followed[~doubled & (followed["time"] > frame.time - _AWAITED)]
        if scanning:
            if self._scanned and len(sightings):
                sightings["change"] = self._changes(frame, sightings["box"].astype(float))
            self._scanned.append(frame)
        return sightings, evidence

    def _add_poses(self, sightings: NDArray, evidence: NDArray) -> None:
        """A face that does not change at all, as on a poster, is looked at only once."""
        source = np.arange(len(sightings))
        for track in np.unique(sightings["track"]):
            rows = np.flatnonzero(sightings["track"] == track)
            changes = sightings["change"][rows]
            if (changes < _FROZEN).sum() > 3 and not (changes >= _FROZEN).any():
                source[rows] = rows[len(rows) // 2]
        needed, source = np.unique(source, return_inverse=True)
        sightings["posterior"] = self._estimator.posteriors(evidence[needed], self._detector)[
            source
        ]

    def _add_new_faces(self, frame: Frame) -> None:
        if len(self._followed):
            scale = min(1, _SCANNED_FACE / float(np.median(self._followed["box"][:, 2])))
            boxes = self._detector.scan(frame.image, self._lens, scale)
        else:
            boxes = self._detector.survey(frame.image, self._lens)
        for box in boxes:
            if not (self._lens.gaps(box[None], self._followed["box"]) < _SAME_FACE).any():
                # Dated back, so that a false find is soon given up.
                new = frame.time - _AWAITED + 0.25, self._tracks, box, 0, np.nan, 0
                self._followed = np.append(self._followed, np.array(new, SIGHTING))
                self._tracks += 1

    def _changes(self, frame: Frame, boxes: NDArray) -> NDArray:
        """Against two earlier frames, as someone may have stood in the way in one of them."""
        earlier = self._scanned[0], self._scanned[len(self._scanned) // 2]
        face, shake = slice((VIEW - FACE) // 2, (VIEW + FACE) // 2), slice(20, VIEW - 20)
        changes = []
        for view_map in self._lens.view_maps(boxes):
            now, *before = (
                cv2.blur(self._lens.view(one.image, view_map)[..., 1], (3, 3))
                for one in (frame, *earlier)
            )
            likeness = max(
                cv2.matchTemplate(view[shake, shake], now[face, face], cv2.TM_CCOEFF_NORMED).max()
                for view in before
            )
            changes.append(1 - likeness)
        return np.array(changes)
