"""From live pictures to each person's pose."""

import math
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from foa_pgm.errors import InputError
from foa_pgm.scene.geometry import angles_of
from foa_pgm.scene.inferred import infer_scene
from foa_pgm.scene.scene import Camera, Scene
from foa_pgm.vision import eyes
from foa_pgm.vision.background import Background
from foa_pgm.vision.follower import Follower
from foa_pgm.vision.front_end import FrontEnd
from foa_pgm.vision.identity import usual_clothes
from foa_pgm.vision.lens import Lens
from foa_pgm.vision.placing import Viewpoint, sitters
from foa_pgm.vision.seats import ALIVE_CHANGE, find_seats
from foa_pgm.vision.sightings import clothes_gaps
from foa_pgm.vision.turned_away import with_turns_away
from foa_pgm.vision.video import Frame

from .tracker import Tracker

RATE = 10  # Frames a second.
_TIMEOUT_MS, _RETRY_SECONDS = 5000, 1
_SURVEY_SECONDS = 3
_STEADYING = 0.2  # A new sighting's weight in the running mean of a head's place.
_WALKED = 0.4  # Metres from the seat.
_SAME_CLOTHES, _OTHER_CLOTHES = 0.5, 2


def captured(source: int | str) -> Iterator[Frame]:
    """A camera's or a stream's frames, timed as they arrive. If it is lost, it is opened again."""
    limits = [
        cv2.CAP_PROP_OPEN_TIMEOUT_MSEC,
        _TIMEOUT_MS,
        cv2.CAP_PROP_READ_TIMEOUT_MSEC,
        _TIMEOUT_MS,
    ]
    zero, slot = math.nan, -1
    while True:
        capture = cv2.VideoCapture(source, cv2.CAP_ANY, limits if "://" in str(source) else [])
        try:
            while capture.grab():
                zero = time.monotonic() if math.isnan(zero) else zero
                now = time.monotonic() - zero
                if int(now * RATE) > slot and (picture := capture.retrieve())[0]:
                    slot = int(now * RATE)
                    yield Frame(now, picture[1])
        finally:
            capture.release()
        if math.isnan(zero):
            # An address may hold a password.
            raise InputError(
                f"no picture comes from {str(source).rpartition('@')[2]}; is it on, and free?"
            )
        time.sleep(_RETRY_SECONDS)


class Watcher:
    """Finds faces in pictures from the scene's one camera, and follows people as they move.

    Someone keeps their name while their face is followed. A new face goes to the unseen person
    whose clothes plainly match, or else to whoever was last in its direction.
    """

    def __init__(
        self, detector: str | Path | None = None, estimator: str | Path | None = None
    ) -> None:
        self.front_end = FrontEnd.load(detector, estimator)
        self._follower: Follower | None = None
        self._alive: set[int] = set()
        self._names: dict[int, str] = {}
        self._places: dict[str, NDArray] = {}
        self._corrections: dict[str, NDArray] = {}  # From a face's first place to its seat.
        self._recent: dict[str, NDArray] = {}  # Each person's sightings.

    def survey(
        self, frames: Iterator[Frame], camera: Camera, say: Callable[[str], object]
    ) -> tuple[Scene, list[Frame]]:
        """A scene inferred from the first seconds that show people, and those seconds' frames."""
        held, seen = [], []
        for frame in frames:
            held.append(frame)
            seen.append(self._look(frame, camera))
            if frame.time - held[0].time >= _SURVEY_SECONDS:
                sightings = np.concatenate(seen)
                seats = find_seats(sightings, RATE, self.front_end.detector.finds_hands).seats
                if seats:
                    self._follower = None
                    people = sitters(
                        seats, [sightings[seat.rows] for seat in seats], camera.mirrored
                    )
                    return infer_scene(people, camera), held
                say("Waiting for someone to come into view")
                held, seen = [], []
        raise InputError(f"nobody stayed in view for {_SURVEY_SECONDS} seconds; give a --scene")

    def see(self, tracker: Tracker, time: float, image: NDArray) -> None:
        """Push the pose of everyone in a picture, which is blue, green and red."""
        camera_pose, (camera,) = tracker.camera_pose, tracker.scene.cameras.values()
        seen = self._look(Frame(time, image), camera)
        tracker.advance(time)
        # A printed face never changes.
        self._alive = self._alive.union(seen["track"][seen["change"] > ALIVE_CHANGE].tolist())
        assert self._follower
        self._alive &= self._follower.tracks
        self._names = {track: name for track, name in self._names.items() if track in self._alive}
        seen = seen[np.isin(seen["track"], list(self._alive))]
        view = Viewpoint(camera_pose, camera.mirrored)
        if len(seen):
            places = view.places(seen["bearing"].astype(float))
            self._recognise(tracker, seen, places, list(camera.sees or tracker.scene.people))
            for face, place in zip(seen, places):
                if name := self._names.get(face["track"]):
                    self._places[name] += _STEADYING * (place - self._places[name])
                    own = np.append(self._recent.get(name, seen[:0]), face)
                    self._recent[name] = own[own["time"] > time - eyes.MEMORY]
        for name in self._recent.keys() & tracker.scene.participants:
            if len(face := self._believed(name, time)):
                self._push(tracker, name, face, view, is_placed=camera.position is not None)

    def _believed(self, name: str, time: float) -> NDArray:
        """Their sighting now, or that of a head which has just turned away, or none."""
        own = self._recent[name]
        if own["time"][-1] < time:
            face = with_turns_away(own, np.array([time]))[-1:]
            return face[face["time"] == time]
        face = own[-1:].copy()
        face["gaze"] = eyes.believed_gaze(own)[-1]
        return face

    def _push(
        self, tracker: Tracker, name: str, face: NDArray, view: Viewpoint, is_placed: bool
    ) -> None:
        person = tracker.scene.participants[name]
        position = self._places[name] + self._corrections[name]
        # A face's size is too rough a guide to distance for small moves to be believed.
        walked = is_placed and math.dist(position, person.position) > _WALKED
        (pan, tilt), (gaze_pan, gaze_tilt) = (
            angles_of(view.directions(face, of))[0] - [person.facing, 0] for of in ("head", "gaze")
        )
        tracker.push_pose(
            face["time"].item(),
            name,
            pan,
            tilt,
            gaze_pan=gaze_pan,
            gaze_tilt=gaze_tilt,
            confidence=face["confidence"].item(),
            position=position.tolist() if walked else None,
        )

    def _recognise(
        self, tracker: Tracker, seen: NDArray, places: NDArray, people: list[str]
    ) -> None:
        tracks = seen["track"].tolist()
        free = [name for name in people if name not in map(self._names.get, tracks)]
        new = [index for index, track in enumerate(tracks) if track not in self._names]
        if not free or not new:
            return
        matched = tracker.camera_pose.name_seats(places[new], tracker.scene, free)
        for name, index in matched.items():
            self._corrections.setdefault(
                name, tracker.scene.participants[name].position - places[new[index]]
            )
        dressed = self._by_clothes(seen["clothes"][new], free)
        matched = {name: i for name, i in matched.items() if i not in dressed.values()} | dressed
        if len(people) == len(tracks) == 1:
            matched = {people[0]: 0}
        for name, index in matched.items():
            self._names = {track: other for track, other in self._names.items() if other != name}
            self._names[tracks[new[index]]], self._places[name] = name, places[new[index]].copy()
            self._corrections.setdefault(name, np.zeros(3))

    def _by_clothes(self, clothes: NDArray, free: list[str]) -> dict[str, int]:
        """Those of `free` whom one new face's clothes match, where that face matches no other."""
        worn = {n: usual_clothes(self._recent[n]["clothes"]) for n in free if n in self._recent}
        gaps = clothes_gaps(np.reshape(list(worn.values()), (-1, 1, 4)), clothes)
        possible = ~(gaps > _OTHER_CLOTHES)
        alone = (possible.sum(0) == 1) & (possible.sum(1, keepdims=True) == 1)
        return {list(worn)[p]: face for p, face in np.argwhere(alone & (gaps < _SAME_CLOTHES))}

    def _look(self, frame: Frame, camera: Camera) -> NDArray:
        if camera.projection == "parabolic":
            raise InputError("a mirror camera cannot be followed live; use `foa analyze`")
        height, width = frame.image.shape[:2]
        if self._follower is None or (width, height) != (self._lens.width, self._lens.height):
            self._lens: Lens = Lens(width, height, camera.projection, camera.fov)
            self._follower, self._alive = (
                Follower(self._lens, self.front_end, Background(self._lens)),
                set(),
            )
        return self._follower.now(frame)
