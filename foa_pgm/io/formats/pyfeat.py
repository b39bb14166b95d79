"""py-feat, whose units and signs depend on its version."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foa_pgm.data.faces import GAZE, HEAD, PLACE
from foa_pgm.data.tables import with_columns
from foa_pgm.errors import InputError
from foa_pgm.scene.cameras import FACE_HEIGHT, aimed
from foa_pgm.scene.geometry import angles_of, unit_vectors

from ..media import times_of_frames
from ..sources import PoseSource
from .csv_file import read_table

PYFEAT = ("FaceRectX", "Pitch", "Yaw")
_BOX = ["FaceRectX", "FaceRectY", "FaceRectWidth", "FaceRectHeight"]
_SIZE, _GAZE = ["FrameWidth", "FrameHeight"], ["gaze_yaw", "gaze_pitch"]
_RATE_DOUBT = 0.002  # The relative error in the frame rate that approx_time may leave.


def read_pyfeat(source: PoseSource, fov: float = 70) -> pd.DataFrame:
    """A table of faces. `fov` is the camera's, along the picture's longer side."""
    optional = [*_BOX, *_SIZE, *_GAZE, "approx_time", "input"]
    table = read_table(
        source.path,
        [*PYFEAT, "frame"],
        optional,
        text=["input"],
        times=["approx_time"],
        others="ignore",
    )
    table = with_columns(table, "py-feat", ["frame"])
    if "input" in table and table["input"].nunique() > 1:
        raise InputError(f"{source.path} covers several inputs; keep the rows of one video")
    to_degrees = _convention(table, source)
    faces = pd.DataFrame({"time": _times(table, source)})
    to_lens = np.tile([-1.0, 0, 0], (len(table), 1))
    if set(_BOX) <= set(table) and (source.size or set(_SIZE) <= set(table)):
        faces[PLACE] = _places(table, np.array(source.size or table[_SIZE].max()), fov)
        to_lens = np.where(faces[PLACE].isna(), to_lens, -faces[PLACE])
    for columns, angles in (HEAD, ["Yaw", "Pitch"]), (GAZE, _GAZE):
        if set(angles) <= set(table):
            # py-feat looks at a crop, so zero is along the line to the lens.
            own = unit_vectors(table[angles].to_numpy() * to_degrees)
            faces[columns] = aimed(angles_of(to_lens)).apply(own)
    faces.attrs = table.attrs
    return faces


def _convention(table: pd.DataFrame, source: PoseSource) -> NDArray:
    """The factors from its yaw and pitch to our pan and tilt."""
    is_current = set(_SIZE) <= set(table)
    beyond_radians = table[["Pitch", "Yaw"]].abs().max(axis=None) > np.pi + 0.01
    unit = source.angle_unit or ("degrees" if beyond_radians else "radians" if is_current else None)
    yaw = source.yaw or ("right" if is_current else None)
    if unit == "radians" and beyond_radians:
        raise InputError(f"{source.path}: its angles exceed π, so they are not in radians")
    choices = {"pitch=up": source.pitch, "yaw=right": yaw, "angle_unit=radians": unit}
    if unknown := [f"--set pose.{example}" for example, value in choices.items() if not value]:
        raise InputError(
            f"{source.path} is from py-feat, whose versions differ, and does not say which. "
            f"State its convention, here or in sources.yaml. For 2.1.5: {' '.join(unknown)}. "
            "Positive pitch is down in 2.1.0; for others, check a frame in which the pose is plain"
        )
    signs = [1 if yaw == "left" else -1, 1 if source.pitch == "up" else -1]
    return np.array(signs) * (180 / np.pi if unit == "radians" else 1)


def _times(table: pd.DataFrame, source: PoseSource) -> pd.Series:
    frames = table["frame"]
    if source.video:
        return times_of_frames(frames, source.video)
    if source.rate:
        return frames / source.rate
    if "approx_time" in table:
        # approx_time is in whole seconds, which in a long file still fixes the frame rate.
        seconds = table["approx_time"]
        low, high = (frames / (seconds + 1)).max(), (frames / seconds.where(seconds > 0)).min()
        if abs(high - low) < _RATE_DOUBT * low:
            return frames / high
    raise InputError(f"{source.path} has only frame numbers; give the rate: --set pose.rate=30")


def _places(table: pd.DataFrame, size: NDArray, fov: float) -> NDArray:
    focal = size.max() / 2 / np.tan(np.radians(fov / 2))
    box = table[_BOX].where(table[_BOX[3]] > 0).to_numpy()
    left_and_up = size / 2 - box[:, :2] - box[:, 2:] / 2
    return np.column_stack([np.full(len(box), focal), left_and_up]) * FACE_HEIGHT / box[:, 3:]
