"""Following every face through a stretch of video."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from .closeup import around
from .detectors import Detector
from .footage import cuts, thumbnail
from .lens import FACE, VIEW, Lens
from .pose.estimator import BINS, Estimator
from .video import Frame

_SCAN_EVERY, _AWAITED = 1.0, 4.0  # Seconds. A hidden face is looked for where it last was.
_SCANNED_FACE = 34  # Pixels.
_SAME_FACE = 0.45  # Face heights.
_UNCHANGED = 0.03  # Of a face's contrast: less than any turn that the estimators can see.

SIGHTING = np.dtype(
    [
        ("time", "f8"),
        ("track", "i4"),
        ("box", "f4", 3),
        ("score", "f4"),
        ("change", "f4"),  # How much its patch has changed in the last seconds; NaN between scans.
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
        self._evidence: list[NDArray] = []
        self._last: dict[int, tuple[NDArray, int]] = {}  # By track: its patch, and its evidence.

    def follow(self, frames: Iterable[Frame]) -> Callable[[], Stretch]:
        """Gives the rest of the work, for another thread to do during the next stretch."""
        times, thumbnails, seen, sources, most = [], [], [], [], -1
        for frame in frames:
            sightings, rows = self._step(frame)
            times.append(frame.time)
            thumbnails.append(thumbnail(frame.image))
            seen.append(sightings)
            sources += rows
            if len(sightings) > most:
                most, best = len(sightings), frame

        def finish() -> Stretch:
            sightings, stamps = np.concatenate(seen), np.array(times)
            if sources:
                posteriors = self._estimator.posteriors(np.array(self._evidence), self._detector)
                sightings["posterior"] = posteriors[sources]
            picture, time = cv2.imencode(".jpg", best.image)[1], np.array(best.time)
            return Stretch(stamps, sightings, cuts(stamps, thumbnails), picture, time)

        return finish

    def now(self, frame: Frame) -> NDArray:
        """One frame's sightings at once, keeping nothing of faces that have gone."""
        sightings, rows = self._step(frame)
        for face, row in zip(sightings, rows):
            if row >= 0:
                posterior = self._estimator.posteriors(self._evidence[row][None], self._detector)[0]
                self._followed["posterior"][self._followed["track"] == face["track"]] = posterior
                face["posterior"] = posterior
        self._last = {t: (patch, -1) for t, (patch, _) in self._last.items() if t in self.tracks}
        self._evidence = []
        return sightings

    @property
    def tracks(self) -> set[int]:
        """The faces that are followed or awaited."""
        return set(self._followed["track"].tolist())

    def _step(self, frame: Frame) -> tuple[NDArray, list[int]]:
        """The frame's sightings, and where each one's evidence is."""
        scanning = not self._scanned or frame.time >= self._scanned[-1].time + _SCAN_EVERY - 0.01
        if scanning:
            self._add_new_faces(frame)
        self._look(frame)
        followed = self._followed
        found = followed["score"] > 0
        # Of two tracks that end up on one face, the one that moved there is dropped.
        order = np.argsort(-followed["time"], kind="stable")
        near = self._lens.gaps(followed["box"][order], followed["box"][order]) < _SAME_FACE
        doubled = np.zeros(len(followed), bool)
        doubled[order] = (np.tril(near, -1) & found[order]).any(1) & found[order]
        found &= ~doubled
        followed["time"][found] = frame.time
        sightings = followed[found]
        self._followed = followed[~doubled & (followed["time"] > frame.time - _AWAITED)]
        if scanning:
            if self._scanned and len(sightings):
                sightings["change"] = self._changes(frame, sightings["box"].astype(float))
            self._scanned.append(frame)
        return sightings, [self._last[track][1] for track in sightings["track"]]

    def _look(self, frame: Frame) -> None:
        """Update each box and score. A face whose pixels have not changed keeps its last result."""
        followed = self._followed
        rows = [i for i, face in enumerate(followed) if not self._is_unchanged(face, frame.image)]
        if not rows:
            return
        tracks = followed["track"][rows]
        boxes, evidence, scores = self._estimator.look(
            self._detector, frame, self._lens, followed["box"][rows].astype(float), tracks
        )
        followed["box"][rows], followed["score"][rows] = boxes, scores
        for face, own in zip(followed[rows], evidence):
            if face["score"] > 0:
                self._last[face["track"]] = _patch(frame.image, face["box"]), len(self._evidence)
                self._evidence.append(own)

    def _is_unchanged(self, face: np.void, image: NDArray) -> bool:
        if not face["score"]:
            return False
        before = self._last[face["track"]][0]
        return np.abs(_patch(image, face["box"]) - before).mean() < _UNCHANGED * before.std()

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


def _patch(image: NDArray, box: NDArray) -> NDArray:
    """16 × 16 means, which average out a camera's noise."""
    green = around(image, box, 48, 48)[..., 1]
    return cv2.resize(green, (16, 16), interpolation=cv2.INTER_AREA).astype(np.float32)
