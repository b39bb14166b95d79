"""Tracking each camera's video, and finding out who sits where."""

from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from foa_pgm.errors import InputError, warn
from foa_pgm.scene.inferred import infer_scene
from foa_pgm.scene.scene import Camera, Projection, Scene
from foa_pgm.vision.detectors import Detector, load_detector
from foa_pgm.vision.footage import is_panorama
from foa_pgm.vision.lens import Lens
from foa_pgm.vision.placing import Viewpoint, sitters
from foa_pgm.vision.pose import load_estimator
from foa_pgm.vision.room_poses import Footage
from foa_pgm.vision.seats import Seat, find_seats
from foa_pgm.vision.tracks import Tracks, track_faces
from foa_pgm.vision.video import Video

from ..progress import Progress


@dataclass(frozen=True)
class Settings:
    """How to track. The first four describe the room where there is no scene to do so.

    Attributes:
        people: How many take part.
        rate: Frames sampled each second.
        shared_room: Go on even if the video looks like a call or an edited film.
        detector: `yunet` or `skin`; by default the first, if its weights can be had.
        estimator: `cnn`, `mlp`, `mlp-classes`, `rbpf`, or a trained file.
    """

    people: int | None = None
    fov: float | None = None
    projection: Projection | None = None
    mirrored: bool | None = None
    rate: float = 10
    shared_room: bool = False
    detector: Detector | str | Path | None = None
    estimator: str | Path = "cnn"

    def __post_init__(self) -> None:
        if not 1 <= self.rate <= 60:
            raise InputError(f"the rate must be from 1 to 60 frames a second, not {self.rate:g}")
        if self.people is not None and self.people < 1:
            raise InputError(f"there must be at least one person, not {self.people}")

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


def without_scene(
    path: Path, cache: Path, settings: Settings, progress: Progress
) -> tuple[Scene, dict[str, Footage]]:
    with closing(Video(path).frames()) as frames:
        guess = "equirectangular" if is_panorama(next(frames).image) else "perspective"
    given = {"video": path.name, "position": (0, 0, 0), "facing": 90, "projection": guess}
    try:
        camera = Camera.model_validate(given | settings.of_camera)
    except ValidationError as error:
        raise InputError("{loc[0]}: {msg}".format(**error.errors()[0])) from None
    tracks, lens, seats = _seated(Video(path, camera), camera, cache, settings, progress)
    count = settings.people or len(seats)
    if count > len(seats):
        warn(
            f"{path}: {count - len(seats)} of the {count} people were never seen for long enough. "
            "Add them to scene.yaml, so that the others can look at them"
        )
    if count < len(seats):
        warn(f"{path} shows {len(seats)} people; keeping the {count} who are seen longest")
        ranked = sorted(seats, key=lambda seat: (len(seat.rows) // settings.rate, seat.box[2]))
        seats = sorted(ranked[-count:], key=lambda seat: seat.box[0])
    scene = infer_scene(sitters(seats, tracks.sightings, lens, camera.mirrored), camera)
    view = Viewpoint.of(scene.cameras["main"], lens)
    return scene, {"main": Footage(tracks, view, 0, dict(zip(scene.people, seats)))}


def with_scene(
    scene: Scene, paths: dict[str, Path], cache: Path, settings: Settings, progress: Progress
) -> dict[str, Footage]:
    _check_agreement(scene, settings)
    settings = replace(settings, shared_room=True)  # Whoever placed the cameras knows.
    videos, cameras = {name: Video(path, scene.cameras[name]) for name, path in paths.items()}, {}
    for name, camera in scene.cameras.items():
        tracks, lens, seats = _seated(videos[name], camera, cache, settings, progress)
        view = Viewpoint.of(camera, lens, scene)
        if camera.sees and len(camera.sees) == 1 and camera.position is None:
            named = {camera.sees[0]: max(seats, key=lambda seat: len(seat.rows) * seat.box[2] ** 2)}
        else:
            named = view.name_seats(seats, scene, list(camera.sees or scene.people))
        if not named:
            raise InputError(
                f"{paths[name]}: no face is where the scene seats anyone; check the `position`, "
                f"`facing` and `fov` of the camera {name}"
            )
        if len(named) < len(seats) and not camera.sees:
            warn(
                f"{paths[name]}: ignoring {len(seats) - len(named)} people who are not in the scene"
            )
        cameras[name] = Footage(tracks, view, camera.offset, named)
    seen = {person for footage in cameras.values() for person in footage.seats}
    if unseen := [person for person in scene.people if person not in seen]:
        warn(f"no camera sees {', '.join(unseen)}; check their seats in people.png")
    return cameras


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
) -> tuple[Tracks, Lens, list[Seat]]:
    lens = Lens(video.width, video.height, camera.projection, camera.fov)
    show = partial(progress, f"tracking {video.path.name}")
    estimator, detector = load_estimator(settings.estimator), load_detector(settings.detector)
    tracks = track_faces(
        video, lens, cache, settings.rate, detector, estimator, settings.shared_room, show
    )
    seating = find_seats(tracks.sightings, lens, settings.rate, detector.finds_hands)
    if seating.tiny:
        warn(f"{video.path}: ignoring {len(seating.tiny)} tiny faces, as pictures or bystanders")
    if seating.seats:
        return tracks, lens, seating.seats
    why = "faces that never move, like printed ones" if seating.printed else "nobody who stays put"
    raise InputError(
        f"{video.path}: found {why if len(tracks.sightings) else 'no faces'}. It must show "
        "seated people from a fixed camera, upright, with faces of about 24 pixels or more"
        + detector.advice
    )
