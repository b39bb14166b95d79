"""Following every face through a stretch of video."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from .background import Background, moved, sketch
from .closeup import around
from .cuts import Cuts
from .front_end import FrontEnd
from .lens import FACE, VIEW, Lens
from .pose.estimator import READING
from .sightings import SIGHTING, clothes_below, with_bearings, with_readings
from .video import Frame

_SCAN_EVERY, _AWAITED = 1.0, 4.0  # Seconds. A hidden face is looked for where it last was.
_SCANNED_FACE = 34  # Pixels.
_SAME_FACE, _STRIDE = 0.45, 0.2  # Face heights. A longer step between frames is likely to repeat.
# Of a face's contrast: less than any turn that the estimators can see, and a turn or step at speed.
_UNCHANGED, _HARDLY_CHANGED = 0.06, 0.5
_NEXT_FRAME = 0.14  # Seconds.


class Stretch(NamedTuple):
    """What was seen. `picture` is the frame with most faces, as a JPEG."""

    times: NDArray
    motions: NDArray  # The camera's, at each time.
    sightings: NDArray
    cuts: NDArray
    lost: NDArray  # When the background was.
    picture: NDArray
    picture_time: NDArray


class _Look(NamedTuple):
    """The last close look at one face."""

    time: float
    patch: NDArray
    evidence: int
    stride: NDArray


class Follower:
    """Scans the whole picture once a second, and in between looks only where faces are."""

    def __init__(
        self, lens: Lens, front_end: FrontEnd, background: Background, cuts: Cuts | None = None
    ) -> None:
        self._lens, (self._detector, self._estimator) = lens, front_end
        self._background, self._cuts = background, cuts
        self._detector.restart()
        self._estimator.restart()
        self._followed, self._tracks = np.zeros(0, SIGHTING), 0
        self._scanned: deque[tuple[Frame, NDArray]] = deque(maxlen=4)
        self._evidence: list[NDArray] = []
        self._last: dict[int, _Look] = {}

    def follow(self, frames: Iterable[Frame]) -> Callable[[], Stretch]:
        """Gives the rest of the work, for another thread to do during the next stretch."""
        times, motions, seen, sources, most = [], [], [], [], -1
        for frame in frames:
            sightings, rows = self._step(frame)
            times.append(frame.time)
            motions.append(self._background.motion)
            seen.append(sightings)
            sources += rows
            if len(sightings) > most:
                most, best = len(sightings), frame
        cuts, lost = (
            np.array(self._cuts.times if self._cuts else []),
            np.array(self._background.lost),
        )

        def finish() -> Stretch:
            sightings = np.concatenate(seen)
            if sources:
                readings = self._estimator.readings(np.array(self._evidence), self._detector)
                sightings = with_readings(sightings, readings[sources])
            picture, time = cv2.imencode(".jpg", best.image)[1], np.array(best.time)
            return Stretch(np.array(times), np.array(motions), sightings, cuts, lost, picture, time)

        return finish

    def now(self, frame: Frame) -> NDArray:
        """One frame's sightings at once, keeping nothing of faces that have gone."""
        sightings, rows = self._step(frame)
        if self._evidence:
            readings = self._estimator.readings(np.array(self._evidence), self._detector)
            fresh, names = np.array(rows, int) >= 0, list(READING.names or ())
            sightings[fresh] = with_readings(sightings[fresh], readings[np.array(rows, int)[fresh]])
            for face in sightings[fresh]:
                own = self._followed["track"] == face["track"]
                for name in (*names, "confidence"):
                    self._followed[name][own] = face[name]
        self._last = {t: self._last[t]._replace(evidence=-1) for t in self.tracks & set(self._last)}
        self._evidence = []
        return with_bearings(sightings, self._lens, self._background.motion)

    @property
    def tracks(self) -> set[int]:
        """The faces that are followed or awaited."""
        return set(self._followed["track"].tolist())

    def _step(self, frame: Frame) -> tuple[NDArray, list[int]]:
        """The frame's sightings, and where each one's evidence is."""
        edges, before = sketch(frame.image), self._background.motion
        self._background.follow(frame.time, edges)
        if self._cuts:
            self._cuts.see(frame.time, edges, self._background.to_start)
        self._followed["box"][:, :2] = moved(
            self._followed["box"][:, :2], np.linalg.inv(self._background.motion) @ before
        )
        scanning = not self._scanned or frame.time >= self._scanned[-1][0].time + _SCAN_EVERY - 0.01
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
        self._background.renew(frame.time, edges, self._followed["box"].astype(float))
        if scanning:
            if self._scanned and len(sightings):
                sightings["change"] = self._changes(frame, sightings["box"].astype(float))
            self._scanned.append((frame, self._background.motion))
        return sightings, [self._last[track].evidence for track in sightings["track"]]

    def _look(self, frame: Frame) -> None:
        """Update each box and score. A face whose pixels have not changed keeps its last result."""
        followed = self._followed
        rows = [i for i, face in enumerate(followed) if not self._is_unchanged(face, frame)]
        if not rows:
            return
        before = followed[rows]
        expected = before["box"].astype(float)
        for box, face in zip(expected, before):
            if face["score"] > 0:
                box[:2] += self._last[face["track"]].stride
        followed["box"][rows], evidence, followed["score"][rows] = self._estimator.look(
            self._detector, frame, self._lens, expected, before["track"]
        )
        for row, earlier, own in zip(rows, before, evidence):
            face = followed[row]
            if face["score"] > 0:
                box, step = face["box"], (face["box"] - earlier["box"])[:2]
                strides = earlier["score"] > 0 and _STRIDE < np.hypot(*step) / box[2] < 2
                self._last[face["track"]] = _Look(
                    frame.time, _patch(frame.image, box), len(self._evidence), strides * step
                )
                self._evidence.append(own)
                face["clothes"] = clothes_below(frame.image, box)

    def _is_unchanged(self, face: np.void, frame: Frame) -> bool:
        if not face["score"]:
            return False
        last = self._last[face["track"]]
        change = np.abs(_patch(frame.image, face["box"]) - last.patch) / (last.patch.std() + 1)
        if self._estimator.is_costly and frame.time < last.time + _NEXT_FRAME:
            return change.mean() < _HARDLY_CHANGED
        return change.mean(1).max() < _UNCHANGED  # By rows, or a move of the eyes would be lost.

    def _add_new_faces(self, frame: Frame) -> None:
        if len(self._followed):
            scale = min(1, _SCANNED_FACE / float(np.median(self._followed["box"][:, 2])))
            boxes = self._detector.scan(frame.image, self._lens, scale)
        else:
            boxes = self._detector.survey(frame.image, self._lens)
        for box in boxes:
            if not (self._lens.gaps(box[None], self._followed["box"]) < _SAME_FACE).any():
                new = np.zeros(1, SIGHTING)
                new["track"], new["box"], new["change"] = self._tracks, box, np.nan
                new["time"] = frame.time - _AWAITED + 0.25  # So a false find is soon given up.
                self._followed = np.append(self._followed, new)
                self._tracks += 1

    def _changes(self, frame: Frame, boxes: NDArray) -> NDArray:
        """Against two earlier frames, as someone may have stood in the way in one of them."""

        def view(image: NDArray, view_map: NDArray) -> NDArray:
            return cv2.blur(self._lens.view(image, view_map)[..., 1], (3, 3))

        face, shake = slice((VIEW - FACE) // 2, (VIEW + FACE) // 2), slice(20, VIEW - 20)
        changes = []
        for view_map in self._lens.view_maps(boxes):
            now, likeness = view(frame.image, view_map)[face, face], 0.0
            for then, motion in self._scanned[0], self._scanned[len(self._scanned) // 2]:
                back = _carried(view_map, np.linalg.inv(motion) @ self._background.motion)
                before = view(then.image, back)[shake, shake]
                likeness = max(
                    likeness, _peak(cv2.matchTemplate(before, now, cv2.TM_CCOEFF_NORMED))
                )
            changes.append(1 - likeness)
        return np.array(changes)


def _carried(view_map: NDArray, motion: NDArray) -> NDArray:
    """The same view in a picture that has moved."""
    corners = np.array([[0, 0, 1], [VIEW, 0, 1], [0, VIEW, 1]])
    return np.linalg.solve(corners, moved(corners @ view_map.T, motion)).T


def _peak(scores: NDArray) -> float:
    """The height of the best match, which may lie between pixels."""
    row, column = np.unravel_index(scores.argmax(), scores.shape)
    peak = float(scores[row, column])
    for line in (
        scores[row, max(0, column - 1) : column + 2],
        scores[max(0, row - 1) : row + 2, column],
    ):
        if len(line) == 3 and (bend := 2 * line[1] - line[0] - line[2]) > 0:
            peak += (line[2] - line[0]) ** 2 / (8 * bend)
    return peak


def _patch(image: NDArray, box: NDArray) -> NDArray:
    """16 × 16 means, which average out a camera's noise."""
    green = around(image, box, 48, 48)[..., 1]
    return cv2.resize(green, (16, 16), interpolation=cv2.INTER_AREA).astype(np.float32)
