"""Head poses from any table, recognised by its columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from foa_pgm.data import tables
from foa_pgm.data.faces import is_one_face, pose_from_faces, scene_from_faces
from foa_pgm.errors import InputError
from foa_pgm.scene.inferred import scene_from_seats
from foa_pgm.scene.scene import Scene, named_in

from .formats.csv_file import find_header
from .formats.openface import OPENFACE, read_openface
from .formats.pyfeat import PYFEAT, read_pyfeat
from .mapped import read_mapped, renamed, shifted
from .sources import METRES, PoseSource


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
    header = find_header(source.path, [*OPENFACE, *PYFEAT, "time", "pan"])
    if not header.lacks(OPENFACE):
        return read_openface(source)
    if header.lacks(PYFEAT):
        return None
    name = scene and (_camera(source, scene) or next(iter(scene.cameras), None))
    if scene and name in scene.cameras:
        return read_pyfeat(source, scene.cameras[name].fov)
    return read_pyfeat(source)


def _read_table(source: PoseSource) -> pd.DataFrame:
    header = find_header(source.path, ["time", *tables.PANS])
    pans = [name for name in tables.PANS if name in source.columns or not header.lacks([name])]
    pose = read_mapped(source, ["time", *(pans or ["pan"])], ["person", *tables.POSE_VALUES])
    angles = pose.columns.intersection(tables.ANGLES)
    if source.angle_unit == "radians":
        too_wide = pose[angles].abs().max(axis=1) > 2 * np.pi + 0.01
        tables.refuse(pose, too_wide, "an angle exceeds 2π, so these are not radians")
        pose[angles] = np.degrees(pose[angles])
    elif source.angle_unit is None:
        tables.refuse_radians(pose)
    pose[pose.columns.intersection(tables.POSITION)] *= METRES[source.length_unit]
    return renamed(pose, "person", source.names) if "person" in pose else pose
