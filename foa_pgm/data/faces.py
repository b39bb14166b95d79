"""Faces as another tracker saw them, in its camera's axes, and their poses in the room.

A table of faces has a row for each time and face: `time`, `face` (the tracker's own id, which is
not trusted), and three columns for each of PLACE (metres), HEAD and GAZE (directions). A row whose
HEAD is empty is a failed frame. PLACE and GAZE may be absent.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from foa_pgm.errors import InputError, warn
from foa_pgm.scene.cameras import CameraPose, aimed
from foa_pgm.scene.geometry import angles_of, wrap
from foa_pgm.scene.inferred import Sitter, infer_scene
from foa_pgm.scene.scene import Camera, Scene
from foa_pgm.scene.seating import seats_of_spots

from .tables import source

PLACE, HEAD, GAZE = (
    [f"{name}_{axis}" for axis in ("forward", "left", "up")] for name in ("place", "head", "gaze")
)
_SEAT_RADIUS, _REACH = 0.2, 0.9  # Metres: where a head usually is, and how far it may lean.
_DEPTH_WORTH = 0.3  # A tracker's distances are far less sure than its bearings.
_LEAST_SHARE = 0.05  # Of the best-seen seat's sightings.
_SAMPLED = 2000
_LEAP, _FASTEST = 0.4, 3  # Metres, and metres a second, beyond which a head is another's.


def scene_from_faces(faces: pd.DataFrame, camera: Camera | None = None) -> Scene:
    """A scene with P1, P2, ... from the picture's left, as `foa analyze` infers one."""
    if PLACE[0] not in faces:
        raise InputError(
            f"{source(faces)} has no head positions; `foa init` writes a scene to edit"
        )
    seen = _seen(faces)
    seat, places = _seats(seen)
    sitters = [
        Sitter(place, np.array(own[HEAD]), np.ptp(own["time"]), np.array(own.reindex(columns=GAZE)))
        for place, (_, own) in zip(places, seen[seat >= 0].groupby(seat[seat >= 0]))
    ]
    return infer_scene(sitters, camera or Camera(position=(0, 0, 0), facing=90))


def is_one_face(faces: pd.DataFrame) -> bool:
    seen = _seen(faces)
    return seen["time"].is_unique or (PLACE[0] in faces and len(_seats(seen)[1]) == 1)


def pose_from_faces(
    faces: pd.DataFrame, scene: Scene, *, person: str | None = None, camera: str | None = None
) -> pd.DataFrame:
    """The pose table that `make_meeting` takes. Faces go to people by seat, never by id.

    Args:
        person: Whose close-up this is. Unless the scene says otherwise, the camera faces them.
        camera: The scene's camera that saw the faces, where it has several.
    """
    lens = camera_of(faces, scene, person, camera)
    camera_pose, faces = CameraPose.of(lens, scene), faces.copy()
    if lens.mirrored:
        faces[faces.columns.intersection([PLACE[1], HEAD[1], GAZE[1]])] *= -1
    seen, people = _seen(faces), [person] if person else list(lens.sees or scene.people)
    if "fov" in lens.model_fields_set and (doubt := faces.attrs.get("assumed_lens")):
        warn(f"{source(faces)}: {doubt}")
    if len(people) == 1 and (lens.position is None or seen["time"].is_unique):
        own = {people[0]: _seen(close_up(faces))}
    else:
        own = _by_seat(seen, camera_pose, scene, people)

    times, parts = np.unique(faces["time"]), []
    for name, rows in own.items():
        pose = pd.DataFrame(index=rows["time"])
        for prefix, columns in ("", HEAD), ("gaze_", GAZE):
            if columns[0] in rows:
                pan, tilt = angles_of(
                    camera_pose.rotation.apply(rows[columns].to_numpy(copy=True))
                ).T
                pose[f"{prefix}pan"] = wrap(pan - scene.participants[name].facing)
                pose[f"{prefix}tilt"] = tilt
        parts.append(pose.reindex(times).rename_axis("time").reset_index().assign(person=name))
    pose = pd.concat(parts, ignore_index=True)
    pose["time"] += lens.offset
    pose.attrs["source"] = source(faces)
    return pose


def close_up(faces: pd.DataFrame) -> pd.DataFrame:
    """The nearest face that is usually there. The rows of any other become failed frames."""
    faces = faces.reset_index(drop=True)
    own = seen = _seen(faces)
    if not seen["time"].is_unique:
        _need_places(seen, "keep one face in each frame")
        seat, places = _seats(seen)
        own = seen[seat == np.argmax(np.bincount(seat[seat >= 0]) / places[:, 0] ** 2)]
    if PLACE[0] in own:
        own = own.sort_values("time")
        own = own[~_strays(own["time"].to_numpy(), own[PLACE].to_numpy())]
    if count := len(seen) - len(own):
        warn(f"{source(faces)}: leaving out {count} of {len(seen)} faces, which are someone else's")
    faces.loc[~faces.index.isin(own.index), faces.columns.drop("time")] = np.nan
    return faces


def reaimed(directions: NDArray, assumed: NDArray, places: NDArray) -> NDArray:
    """Directions of faces that a tracker took to be at `assumed`, and that are at `places`.

    A picture shows only how a face is turned from the line to the lens.
    """
    before, after = (aimed(np.nan_to_num(angles_of(rays))) for rays in (assumed, places))
    return (after * before.inv()).apply(np.array(directions))


def focal_length(size: ArrayLike, fov: float) -> float:
    """In pixels. `fov` is along the picture's longer side."""
    return np.asarray(size).max() / 2 / np.tan(np.radians(fov / 2))


def camera_of(faces: pd.DataFrame, scene: Scene, person: str | None, name: str | None) -> Camera:
    if name is not None:
        if name not in scene.cameras:
            raise InputError(f"{source(faces)}: the scene has no camera {name!r}; add it")
        return scene.cameras[name]
    person = person or (scene.people[0] if len(scene.people) == 1 else None)
    cameras = list(scene.cameras.values())
    cameras = [one for one in cameras if person and one.sees == (person,)] or [
        one for one in cameras if not person or person in (one.sees or scene.people)
    ]
    if len(cameras) == 1:
        return cameras[0]
    if cameras:
        raise InputError(f"{source(faces)}: say which `camera` saw it, in sources.yaml")
    if person:
        return Camera(sees=(person,))
    if is_one_face(faces):
        raise InputError(
            f"{source(faces)} has one face, but whose? Name the file after the person, as in "
            f"{scene.people[0]}.csv, or give --pose {scene.people[0]}=FILE"
        )
    raise InputError(
        f"{source(faces)} has several faces, so the scene must place its camera, as in "
        "cameras: {main: {position: [0, -2, 1.3], facing: 90}}; or let `foa init --pose` infer one"
    )


def _seen(faces: pd.DataFrame) -> pd.DataFrame:
    seen = faces.dropna(subset=faces.columns.intersection([*HEAD, *PLACE]))
    if seen.empty:
        raise InputError(f"{source(faces)}: the tracker found no face in any frame")
    return seen.drop_duplicates()


def _strays(times: NDArray, places: NDArray) -> NDArray:
    """A tracker that loses its face may leap to a poster or a passer-by, and back."""
    points = places * [_DEPTH_WORTH, 1, 1]
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    stretch = np.append(0, np.cumsum(steps > _LEAP))
    leaps = np.flatnonzero(steps > np.maximum(_LEAP, _FASTEST * np.diff(times)))
    at_home = np.linalg.norm(points - np.median(points, axis=0), axis=1) < _LEAP
    strays = np.isin(stretch, stretch[np.append(leaps, leaps + 1)])
    strays &= ~np.isin(stretch, stretch[at_home])
    return strays & (strays.mean() < 1 / 3)


def _need_places(seen: pd.DataFrame, remedy: str) -> None:
    if PLACE[0] not in seen:
        raise InputError(f"{source(seen)} has no head positions to tell its faces apart; {remedy}")


def _by_seat(
    seen: pd.DataFrame, camera_pose: CameraPose, scene: Scene, people: list[str]
) -> dict[str, pd.DataFrame]:
    _need_places(seen, "in sources.yaml, give the picture's `size`, or the `person` of a close-up")
    seat, places = _seats(seen)
    named = camera_pose.name_seats(camera_pose.in_room(places), scene, people)
    if not named:
        raise InputError(
            f"{source(seen)}: no face is where the scene seats anyone; "
            "check the camera's `position` and `facing`"
        )
    if len(named) < len(places):
        warn(f"{source(seen)}: ignoring {len(places) - len(named)} people who are not in the scene")
    if "face" in seen:
        jumps = pd.Series(seat[seat >= 0]).groupby(seen["face"].to_numpy()[seat >= 0]).diff()
        if count := int((jumps.fillna(0) != 0).sum()):
            warn(f"{source(seen)}: face ids changed seats {count} times; people were told by seat")
    return {name: seen[seat == index] for name, index in named.items()}


def _seats(seen: pd.DataFrame) -> tuple[NDArray, NDArray]:
    """Each row's seat, or -1, and the seats' places from the picture's left."""
    places, frame = seen[PLACE].to_numpy(), pd.factorize(seen["time"])[0]
    distance = np.linalg.norm(places, axis=1, keepdims=True)
    points = np.median(distance) * np.hstack([places / distance, _DEPTH_WORTH * np.log(distance)])
    centres = _spots(points)
    gaps = np.stack([np.linalg.norm(points - centre, axis=1) for centre in centres], axis=1)

    on_spot = gaps <= np.minimum(_SEAT_RADIUS, gaps.min(1, keepdims=True))
    times = [np.unique(frame[rows]) for rows in on_spot.T]
    apart = np.linalg.norm(centres[:, None] - centres, axis=-1)
    owner = seats_of_spots(times, apart, _REACH, overlap=0.1, chain=True)

    seat, gap = owner[gaps.argmin(1)], gaps.min(1)
    nearest_first = pd.DataFrame({"frame": frame, "seat": seat}).iloc[np.argsort(gap)]
    kept = ~nearest_first.duplicated().sort_index().to_numpy() & (gap < _REACH)
    middles = pd.DataFrame(places[kept]).groupby(seat[kept]).median()
    middles = middles.iloc[np.argsort(-angles_of(middles.to_numpy())[:, 0])]
    return np.where(kept, middles.index.get_indexer(seat), -1), middles.to_numpy(copy=True)


def _spots(points: NDArray) -> NDArray:
    """The spots where points gather, the most crowded first."""
    points = points[np.random.default_rng(0).permutation(len(points))[:_SAMPLED]]
    gaps = np.linalg.norm(points[:, None] - points, axis=-1)
    near, left, peaks = gaps < _SEAT_RADIUS, np.ones(len(points), bool), []
    least = _LEAST_SHARE * near.sum(1).max()
    while (crowd := near[:, left].sum(1) * left).max() > least:
        peaks.append(np.median(points[near[crowd.argmax()] & left], axis=0))
        left &= np.linalg.norm(points - peaks[-1], axis=1) > 1.5 * _SEAT_RADIUS
    return np.array(peaks)
