"""Head poses from any table, recognised by its columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from foa_pgm.data import tables
from foa_pgm.data.faces import is_one_face, pose_from_faces, scene_from_faces
from foa_pgm.errors import InputError
from foa_pgm.scene.inferred import scene_from_seats
from foa_pgm.scene.scene import Scene, named_in

from .formats.openface import OPENFACE, read_openface, refuse_without_pose
from .formats.pyfeat import PYFEAT, read_pyfeat
from .formats.records import find_header
from .mapped import read_mapped, renamed, shifted
from .sources import METRES, PoseSource
from .tracking_record import record_of

_PAIRS = (tables.ANGLES[:2], tables.ANGLES[2:])
# What trackers write in a failed frame, with either sign, and could be angles.
_FILLERS = (0, 1, 99, 180, 255, 360)
_OFTEN, _VARIED = 10, 50  # Times as often as any other pose, and different poses.


def read_poses(sources: Sequence[PoseSource], scene: Scene) -> pd.DataFrame:
    parts = [_read_pose(source, scene) for source in sources]
    if len(parts) == 1:
        return parts[0]
    # Checked before they are joined, so that an error can name the file.
    parts = [tables.check_pose(part, scene) for part in parts]
    owners: dict[str, pd.DataFrame] = {}
    for part in parts:
        for person in part["person"].unique():
            if (other := owners.setdefault(person, part)) is not part:
                raise InputError(
                    f"{tables.source(other)} and {tables.source(part)} both have {person}; keep one"
                )
    pose = pd.concat(parts)
    pose.attrs = parts[0].attrs | {"source": ", ".join(map(tables.source, parts))}
    return pose


def flip_remedy(source: PoseSource, angle: str) -> str:
    """How to turn an angle's sign round."""
    if source.pitch:
        return f"check py-feat's pose.{'yaw' if angle.endswith('pan') else 'pitch'}"
    if not source.columns and find_header(source.path, [angle]).lacks([angle]):
        return "check the scene's cameras, and whether one is `mirrored`"
    column = source.columns.get(angle, angle)
    return f"give --set pose.columns.{angle}={column[1:] if column[0] == '-' else '-' + column}"


def scene_from_pose(sources: Sequence[PoseSource]) -> Scene:
    """The scene that a file's head positions imply."""
    if len(sources) > 1:
        raise InputError("files from several cameras do not say who sits where; see `foa init`")
    if (faces := _read_faces(sources[0], None)) is not None:
        return scene_from_faces(faces)
    pose = _read_table(sources[0])
    source = tables.source(pose)
    if not {"person", *tables.POSITION} <= set(pose):
        raise InputError(f"{source} has no head positions; `foa init` writes a scene to edit")
    return scene_from_seats(pose.groupby("person")[list(tables.POSITION)].median(), source)


def _read_pose(source: PoseSource, scene: Scene) -> pd.DataFrame:
    faces, stem = _read_faces(source, scene), source.path.stem
    if faces is None:
        pose = _read_table(source)
        if "person" not in pose:
            if not (person := source.person or named_in(stem, scene.people)):
                raise InputError(
                    f"{source.path}: no column 'person'; add one, or name the file after the person"
                )
            pose["person"] = person
    else:
        person = source.person or (named_in(stem, scene.people) if is_one_face(faces) else None)
        if person and not (person := named_in(person, scene.people)):
            raise InputError(f"{source.path}: {source.person!r} is not in the scene's participants")
        pose = pose_from_faces(faces, scene, person=person, camera=_camera(source, scene))
        pose.attrs["time_unit"] = "s"
    pose.attrs["angle_unit"] = "degrees"
    return shifted(pose, source)


def _camera(source: PoseSource, scene: Scene) -> str | None:
    """Trackers name their files after the video."""
    alike = [
        name
        for name, camera in scene.cameras.items()
        if source.path.stem in (name, camera.video.rpartition("/")[2].rpartition(".")[0])
    ]
    return source.camera or (alike[0] if len(alike) == 1 else None)


def _read_faces(source: PoseSource, scene: Scene | None) -> pd.DataFrame | None:
    if source.columns:
        return None
    header = find_header(source.path, [*OPENFACE, *PYFEAT, "time", "timestamp", "pan"])
    if not header.lacks(OPENFACE):
        return read_openface(source)
    if len(header.lacks(tables.PANS)) < len(tables.PANS):
        return None
    refuse_without_pose(source.path, header)
    if header.lacks(PYFEAT[:1]):
        return None
    if header.lacks(PYFEAT):
        raise InputError(f"{source.path} is from py-feat, but has no head pose (Pitch, Yaw)")
    name = scene and (_camera(source, scene) or next(iter(scene.cameras), None))
    if scene and name in scene.cameras:
        return read_pyfeat(source, scene.cameras[name].fov)
    return read_pyfeat(source)


def _read_table(source: PoseSource) -> pd.DataFrame:
    header = find_header(source.path, ["time", *tables.PANS])
    pans = [name for name in tables.PANS if name in source.columns or not header.lacks([name])]
    if "time" not in source.columns and header.lacks(["time", "frame"]) == ["time"]:
        if not source.rate:
            raise InputError(f"{source.path} has only frame numbers; give --set pose.rate=25")
        counted = {"columns": source.columns | {"time": "frame"}, "time_unit": "frames"}
        source = source.model_copy(update=counted)
    pose = read_mapped(source, ["time", *(pans or ["pan"])], ["person", *tables.POSE_VALUES])
    if source.missing is None:
        pose = tables.without_placeholders(pose, _stuck(pose))
    else:
        pose = _emptied(pose, source.missing)
    angles = pose.columns.intersection(tables.ANGLES)
    if source.angle_unit == "radians":
        too_wide = pose[angles].abs().max(axis=1) > 2 * np.pi + 0.01
        pose = tables.leave_out(pose, too_wide, "an angle exceeds 2π, so these are not radians")
        pose[angles] = np.degrees(pose[angles])
    elif source.angle_unit is None and not record_of(source.path):  # Our own are degrees.
        tables.refuse_radians(pose)
    pose[pose.columns.intersection(tables.POSITION)] *= METRES[source.length_unit]
    return renamed(pose, "person", source.names) if "person" in pose else pose


def _stuck(pose: pd.DataFrame) -> pd.DataFrame:
    """Marks a filler such as 0, 0 that keeps coming back among angles that otherwise vary."""
    stuck = pd.DataFrame(False, pose.index, pose.columns.intersection(tables.ANGLES))
    for pair in filter(len, map(pose.columns.intersection, _PAIRS)):
        for filler in _FILLERS:
            is_filler = (pose[pair].abs() == filler).all(axis=1)
            if is_filler.sum() < _OFTEN:
                continue
            for _, rows in pose[pair].groupby(pose.get("person", np.zeros(len(pose)))):
                own = is_filler[rows.index]
                others = rows[~own].value_counts()
                if len(others) >= _VARIED and own.sum() >= _OFTEN * others.max():
                    stuck.loc[own.index[own], pair] = True
    return stuck


def _emptied(pose: pd.DataFrame, missing: float) -> pd.DataFrame:
    """Without the number that stands for no value. Its sign may have been flipped by `columns`."""
    groups = [*_PAIRS, tables.POSITION, *[["confidence"]] * (not 0 <= missing <= 1)]
    for group in filter(len, map(pose.columns.intersection, groups)):
        marked = pose[group].abs() == abs(missing)
        if abs(missing) <= 90:  # One 0 is an angle like any other.
            marked &= marked.all(axis=1).to_numpy()[:, None]
        pose[group] = pose[group].mask(marked)
    return pose
