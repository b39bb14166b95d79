"""Tracking each camera's video, and finding out who sits where."""

from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import ValidationError

from foa_pgm.errors import InputError, warn
from foa_pgm.io.tracking_record import TrackingRecord
from foa_pgm.scene.inferred import infer_scene
from foa_pgm.scene.scene import Camera, Projection, Scene
from foa_pgm.vision.detectors import Detector
from foa_pgm.vision.footage import is_panorama
from foa_pgm.vision.front_end import FrontEnd
from foa_pgm.vision.lens import Lens
from foa_pgm.vision.one_room import refuse_cuts, refuse_tiles
from foa_pgm.vision.placing import Viewpoint, sitters
from foa_pgm.vision.pose.estimator import Estimator
from foa_pgm.vision.room_poses import Footage, believed
from foa_pgm.vision.seats import Seat, find_seats
from foa_pgm.vision.tracks import Tracks, track_faces
from foa_pgm.vision.video import Region, Video

from ..progress import Progress


@dataclass(frozen=True)
class Settings:
    """How to track. The first four describe the room where there is no scene to do so.

    Attributes:
        people: How many take part.
        rate: Frames sampled each second.
        shared_room: Go on even if the video looks like a call or an edited film.
        detector: `yunet` or `skin`; by default the first, if its weights can be had.
        estimator: `adas`, `cnn`, `mlp`, `mlp-classes`, `rbpf`, or a trained file; by default the
            first, if its weights can be had.
        join: The videos are the parts of one recording, in order.
    """

    people: int | None = None
    fov: float | None = None
    projection: Projection | None = None
    mirrored: bool | None = None
    rate: float = 10
    shared_room: bool = False
    detector: Detector | str | Path | None = None
    estimator: Estimator | str | Path | None = None
    join: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.rate <= 60:
            raise InputError(f"the rate must be from 1 to 60 frames a second, not {self.rate:g}")
        if self.people is not None and self.people < 1:
            raise InputError(f"there must be at least one person, not {self.people}")

    @property
    def front_end(self) -> FrontEnd:
        return FrontEnd.load(self.detector, self.estimator)

    def loaded(self) -> Settings:
        """With the detector and the estimator themselves, so that they are loaded only once."""
        return replace(self, **self.front_end._asdict())

    @property
    def of_camera(self) -> dict[str, object]:
        given = {"fov": self.fov, "projection": self.projection, "mirrored": self.mirrored}
        return {key: value for key, value in given.items() if value is not None}


@dataclass(frozen=True)
class Tracked:
    """What `track` found. `voices` holds the speakers that it matched to people by itself."""

    scene: Scene
    pose: pd.DataFrame
    cameras: dict[str, Footage]
    voices: dict[str, str]
    record: TrackingRecord


def without_scene(
    paths: list[Path], cache: Path, settings: Settings, progress: Progress
) -> tuple[Scene, dict[str, Footage]]:
    path, *further = paths
    with closing(Video(path).frames()) as frames:
        guess = "equirectangular" if is_panorama(next(frames).image) else "perspective"
    given: dict = {"video": path.name, "position": (0, 0, 0), "facing": 90, "projection": guess}
    given["continued"] = [one.name for one in further]
    try:
        camera = Camera.model_validate(given | settings.of_camera)
    except ValidationError as error:
        raise InputError("{loc[0]}: {msg}".format(**error.errors()[0])) from None
    tracks, seats = _seated(Video(paths, camera), camera, cache, settings, progress)
    count = settings.people or len(seats)
    if count > len(seats):
        warn(
            f"{path}: {count - len(seats)} of the {count} people were never seen for long enough. "
            "Add them to scene.yaml, so that the others can look at them"
        )
    if count < len(seats):
        warn(f"{path} shows {len(seats)} people; keeping the {count} who are seen longest")
        ranked = sorted(seats, key=lambda seat: (len(seat.rows) // settings.rate, seat.box[2]))
        seats = sorted(ranked[-count:], key=lambda seat: -seat.bearing[0])
    scene = infer_scene(
        sitters(seats, [believed(tracks, seat) for seat in seats], camera.mirrored), camera
    )
    view = Viewpoint.of(scene.cameras["main"])
    return scene, {"main": Footage(tracks, view, 0, dict(zip(scene.people, seats)))}


def with_scene(
    scene: Scene, paths: dict[str, list[Path]], cache: Path, settings: Settings, progress: Progress
) -> dict[str, Footage]:
    _check_agreement(scene, settings)
    cameras = {}
    videos = {
        name: Video(own, scene.cameras[name], _insets(name, scene, paths))
        for name, own in paths.items()
    }
    for name, camera in scene.cameras.items():
        tracks, seats = _seated(videos[name], camera, cache, settings, progress)
        view = Viewpoint.of(camera, scene)
        if camera.sees and len(camera.sees) == 1 and camera.position is None:
            named = {camera.sees[0]: max(seats, key=lambda seat: len(seat.rows) * seat.box[2] ** 2)}
        else:
            named = view.name_seats(seats, scene, list(camera.sees or scene.people))
        if not named:
            raise InputError(
                f"{paths[name][0]}: no face is where the scene seats anyone; check the `position`, "
                f"`facing` and `fov` of the camera {name}"
            )
        if len(named) < len(seats) and not camera.sees:
            warn(f"{paths[name][0]}: ignoring {len(seats) - len(named)} people not in the scene")
        cameras[name] = Footage(tracks, view, camera.offset, named)
    seen = {person for footage in cameras.values() for person in footage.seats}
    if unseen := [person for person in scene.people if person not in seen]:
        warn(
            f"no camera sees {', '.join(unseen)}. They can still be looked at; "
            "check their seats in people.png"
        )
    return cameras


def _insets(name: str, scene: Scene, paths: dict[str, list[Path]]) -> list[Region]:
    """The other cameras' regions in the same video, except those that its own lies on top of."""
    own = scene.cameras[name].region
    regions = [one.region for key, one in scene.cameras.items() if paths[key] == paths[name]]
    return [one for one in regions if one and (not own or one[2] * one[3] < own[2] * own[3])]


def _check_agreement(scene: Scene, settings: Settings) -> None:
    if settings.people not in (None, len(scene.people)):
        raise InputError(
            f"the scene has {len(scene.people)} people; leave out --people, or edit it"
        )
    for name, camera in scene.cameras.items():
        for key, value in settings.of_camera.items():
            if getattr(camera, key) != value:
                raise InputError(f"the scene's camera {name} has another `{key}`; set it there")


def _seated(
    video: Video, camera: Camera, cache: Path, settings: Settings, progress: Progress
) -> tuple[Tracks, list[Seat]]:
    lens = Lens(video.width, video.height, camera.projection, camera.fov)
    show = partial(progress, f"tracking {video.path.name}")
    front_end = settings.front_end
    tracks = track_faces(video, lens, cache, settings.rate, front_end, settings.shared_room, show)
    if not settings.shared_room:
        refuse_cuts(tracks)
    # The tracks may be a better detector's.
    hands = front_end.detector.finds_hands and front_end.detector.name in tracks.made_by
    seating = find_seats(tracks.sightings, settings.rate, hands)
    if not seating.seats:
        why = "faces that never move, like printed ones" if seating.printed else "nobody who stays"
        raise InputError(
            f"{video.path}: found {why if len(tracks.sightings) else 'no faces'}. It must show "
            "people in a room, upright, with faces of about 24 pixels or more"
            + front_end.detector.advice
        )
    if not camera.region:
        people = tracks.sightings[np.concatenate([seat.rows for seat in seating.seats])]
        refuse_tiles(tracks, people, settings.shared_room)
    if seating.tiny:
        warn(f"{video.path}: ignoring {len(seating.tiny)} tiny faces, as pictures or bystanders")
    return tracks, seating.seats
