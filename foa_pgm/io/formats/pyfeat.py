"""py-feat, whose units and signs depend on its version."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foa_pgm.data.faces import GAZE, HEAD, PLACE, close_up, focal_length, is_one_face, reaimed
from foa_pgm.data.tables import with_columns
from foa_pgm.errors import InputError
from foa_pgm.scene.cameras import FACE_HEIGHT
from foa_pgm.scene.geometry import unit_vectors

from ..media import times_of_frames
from ..sources import PoseSource
from .csv_file import read_table

PYFEAT = ("FaceRectX", "Pitch", "Yaw")
_BOX = ["FaceRectX", "FaceRectY", "FaceRectWidth", "FaceRectHeight"]
_SIZE, _GAZE = ["FrameWidth", "FrameHeight"], ["gaze_yaw", "gaze_pitch"]
_RATE_DOUBT = 0.002  # The relative error in the frame rate that approx_time may leave.


def read_pyfeat(source: PoseSource, fov: float = 70) -> pd.DataFrame:
    """A table of faces. `fov` is the camera's, along the picture's longer side."""
    optional = [*_BOX, *_SIZE, *_GAZE, "FaceScore", "approx_time", "input"]
    table = read_table(
        source.path,
        [*PYFEAT, "frame"],
        optional,
        text=["input"],
        times=["approx_time"],
        others="ignore",
    )
    table = with_columns(table, "py-feat", ["frame"])
    # Each of a sequence of images is an input too, with one frame.
    if "input" in table and 1 < table["input"].nunique() != table["frame"].nunique():
        raise InputError(f"{source.path} covers several inputs; keep the rows of one video")
    if table[["Pitch", "Yaw"]].isna().all(axis=None):
        raise InputError(f"{source.path} is from py-feat, but has no head pose in any frame")
    to_degrees = _convention(table, source)
    faces = pd.DataFrame({"time": _times(table, source)})
    faces.attrs = table.attrs
    size = source.size or (table[_SIZE].max() if set(_SIZE) <= set(table) else None)
    for columns, angles in (HEAD, ["Yaw", "Pitch"]), (GAZE, _GAZE):
        if set(angles) <= set(table):
            faces[columns] = unit_vectors(table[angles].to_numpy() * to_degrees) * [-1, -1, 1]
    if "FaceScore" in table:
        faces.loc[table["FaceScore"] == 0, faces.columns[1:]] = np.nan
    if not set(_BOX) <= set(table):
        return faces
    if size is None:
        # A close-up's face is near the middle, which is enough to tell it from strays.
        boxes = table[_BOX].median().to_numpy()
        faces[PLACE] = _places(table, 2 * boxes[:2] + boxes[2:], fov)
        faces = close_up(faces) if source.person or is_one_face(faces) else faces
        return faces.drop(columns=PLACE)
    size = np.array(size)
    faces[PLACE] = places = _places(table, size, fov)
    # In a crop, zero is along the line to the lens. img2pose has turned its angles towards the
    # camera's axes already, but by half the bearing, and for a focal length of width plus height.
    ahead = np.tile([1.0, 0, 0], (len(table), 1))
    model = source.pose_model or ("other" if set(_SIZE) <= set(table) else "img2pose")
    assumed = (
        places * [2 * size.sum() / focal_length(size, fov), 1, 1] if model == "img2pose" else ahead
    )
    faces[HEAD] = reaimed(faces[HEAD].to_numpy(), assumed, places)
    if GAZE[0] in faces:
        faces[GAZE] = reaimed(faces[GAZE].to_numpy(), ahead, places)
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
    focal = focal_length(size, fov)
    box = table[_BOX].where(table[_BOX[3]] > 0).to_numpy()
    left_and_up = size / 2 - box[:, :2] - box[:, 2:] / 2
    return np.column_stack([np.full(len(box), focal), left_and_up]) * FACE_HEIGHT / box[:, 3:]
