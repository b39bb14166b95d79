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
from foa_pgm.vision.detectors import load_detector
from foa_pgm.vision.follower import Follower
from foa_pgm.vision.lens import Lens
from foa_pgm.vision.placing import Viewpoint, sitters
from foa_pgm.vision.pose import load_estimator
from foa_pgm.vision.seats import ALIVE_CHANGE, find_seats
from foa_pgm.vision.video import Frame

from .tracker import Tracker

RATE = 10  # Frames a second.
_TIMEOUT_MS, _RETRY_SECONDS = 5000, 1
_SURVEY_SECONDS = 3
_STEADYING = 0.2  # A new sighting's weight in the running mean of a head's place.
_WALKED = 0.4  # Metres from the seat.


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

    Someone keeps their name while their face is followed. A new face is given to whoever was last
    in its direction, so two people who swap places unseen swap names.
    """

    def __init__(self, detector: str | Path | None = None, estimator: str | Path = "cnn") -> None:
        self._detector, self._estimator = load_detector(detector), load_estimator(estimator)
        self._follower: Follower | None = None
        self._alive: set[int] = set()
        self._names: dict[int, str] = {}
        self._places: dict[str, NDArray] = {}
        self._corrections: dict[str, NDArray] = {}  # From a face's first place to its seat.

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
                seats = find_seats(sightings, self._lens, RATE, self._detector.finds_hands).seats
                if seats:
                    self._follower = None
                    people = sitters(seats, sightings, self._lens, camera.mirrored)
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
        if not len(seen := seen[np.isin(seen["track"], list(self._alive))]):
            return
        view = Viewpoint(self._lens, camera_pose, camera.mirrored)
        places, tracks = view.places(seen["box"].astype(float)), seen["track"].tolist()
        self._recognise(tracker, tracks, places, list(camera.sees or tracker.scene.people))
        for track, place, (pan, tilt) in zip(tracks, places, angles_of(view.heads(seen))):
            if name := self._names.get(track):
                person = tracker.scene.participants[name]
                self._places[name] += _STEADYING * (place - self._places[name])
                position = self._places[name] + self._corrections[name]
                # A face's size is too rough a guide to distance for small moves to be believed.
                walked = math.dist(position, person.position) > _WALKED and camera.position
                tracker.push_pose(
                    time,
                    name,
                    pan - person.facing,
                    tilt,
                    position=position.tolist() if walked else None,
                )

    def _recognise(
        self, tracker: Tracker, tracks: list[int], places: NDArray, people: list[str]
    ) -> None:
        free = [name for name in people if name not in map(self._names.get, tracks)]
        new = [index for index, track in enumerate(tracks) if track not in self._names]
        if not free or not new:
            return
        matched = tracker.camera_pose.name_seats(places[new], tracker.scene, free)
        for name, index in matched.items():
            self._corrections.setdefault(
                name, tracker.scene.participants[name].position - places[new[index]]
            )
        if len(people) == len(tracks) == 1:
            matched = {people[0]: 0}
        for name, index in matched.items():
            self._names = {track: other for track, other in self._names.items() if other != name}
            self._names[tracks[new[index]]], self._places[name] = name, places[new[index]].copy()
            self._corrections.setdefault(name, np.zeros(3))

    def _look(self, frame: Frame, camera: Camera) -> NDArray:
        if camera.projection == "parabolic":
            raise InputError("a mirror camera cannot be followed live; use `foa analyze`")
        height, width = frame.image.shape[:2]
        if self._follower is None or (width, height) != (self._lens.width, self._lens.height):
            self._lens: Lens = Lens(width, height, camera.projection, camera.fov)
            self._follower, self._alive = (
                Follower(self._lens, self._detector, self._estimator),
                set(),
            )
        return self._follower.now(frame)
