"""OpenFace 1 and 2. Its camera's axes are right, down and away, in millimetres and radians."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foa_pgm.data.faces import GAZE, HEAD, PLACE
from foa_pgm.data.tables import leave_out, with_columns
from foa_pgm.errors import InputError, warn

from ..media import times_of_frames
from ..sources import PoseSource
from .csv_file import read_table
from .records import Header

OPENFACE = ("pose_Rx", "pose_Ry")
_PLACE = [f"pose_T{axis}" for axis in "xyz"]
_EYES = [[f"gaze_{eye}_{axis}" for axis in "xyz"] for eye in (0, 1)]
_GAZE = ["gaze_angle_x", "gaze_angle_y"]
_DOUBTED = 0.7  # The confidence below which OpenFace's author would drop a frame.
_FASTEST = 250  # Frames a second.


def refuse_without_pose(path: Path, header: Header) -> None:
    """OpenFace's files that hold no head pose."""
    if not header.lacks(["face_detection", "gaze_yaw"]):
        raise InputError(
            f"{path} is from OpenFace 3, which gives no head pose, and the time of its own run "
            "in place of the recording's; use OpenFace 2, or `foa analyze` on the video"
        )
    if not header.lacks(["frame", "timestamp", "confidence", "success"]):
        raise InputError(
            f"{path} is from OpenFace, but has no head pose ({', '.join(OPENFACE)}); "
            "run it again with -pose"
        )


def read_openface(source: PoseSource) -> pd.DataFrame:
    """A table of faces."""
    wanted = ["frame", "face_id", "confidence", "success", *_PLACE, *_GAZE, *_EYES[0], *_EYES[1]]
    table = read_table(
        source.path, OPENFACE, ["timestamp", *wanted], times=["timestamp"], others="ignore"
    )
    table = with_columns(table, "OpenFace", table.columns.intersection(["timestamp", "frame"]))
    failed = (table.get("success", 1) == 0) | (table.get("confidence", 1) < _DOUBTED)
    # With no face model OpenFace writes zeros, which would look like a frontal head.
    failed |= (table[table.columns.intersection([*OPENFACE, *_PLACE])] == 0).all(axis=1)
    too_wide = ~failed & (table[list(OPENFACE)].abs().max(axis=1) > np.pi + 0.01)
    why = "OpenFace's angles are radians, but these exceed π; use its own file"
    table, failed = leave_out(table, too_wide, why), failed[~too_wide]

    pitch, yaw = table[list(OPENFACE)].to_numpy().T
    head = [-np.sin(yaw), np.sin(pitch) * np.cos(yaw), -np.cos(pitch) * np.cos(yaw)]
    faces = pd.DataFrame({"time": _times(table, source), "face": table.get("face_id", 0)})
    faces[HEAD] = _in_our_axes(np.column_stack(head))
    if set(_PLACE) <= set(table):
        faces[PLACE] = _in_our_axes(table[_PLACE].to_numpy()) / 1000
    if (gaze := _gaze(table)) is not None:
        faces[GAZE] = _in_our_axes(gaze)
    faces.loc[failed, faces.columns[2:]] = np.nan
    faces.attrs = table.attrs
    return faces


def _in_our_axes(vectors: NDArray) -> NDArray:
    return vectors[:, [2, 0, 1]] * [1, -1, -1]


def _gaze(table: pd.DataFrame) -> NDArray | None:
    if set(_GAZE) <= set(table):
        angles = table[_GAZE].to_numpy()
        gaze = np.column_stack([np.tan(angles), -np.ones(len(table))])
        return np.where((angles == 0).all(1, keepdims=True), np.nan, gaze)
    if {*_EYES[0], *_EYES[1]} <= set(table):
        gaze = table[_EYES[0]].to_numpy() + table[_EYES[1]].to_numpy()
        return np.where((gaze[:, :2] == 0).all(1, keepdims=True), np.nan, gaze)
    return None


def _times(table: pd.DataFrame, source: PoseSource) -> pd.Series:
    if source.video or source.rate:
        if "frame" not in table:
            raise InputError(f"{source.path} has no frame numbers; leave out `rate` and `video`")
        frames = table["frame"] - 1
        return times_of_frames(frames, source.video) if source.video else frames / source.rate
    times = np.unique(table.get("timestamp", []))
    if (
        "timestamp" not in table
        or len(times) == 1 < table.get("frame", table["timestamp"]).nunique()
    ):
        cause = f"its timestamps are all {times[0]:g}" if len(times) else "it has no timestamps"
        remedy = "give the frame rate, as in --set pose.rate=25"
        raise InputError(
            f"{source.path}: {cause}, as when OpenFace runs on images; "
            + (remedy if "frame" in table else "run FeatureExtraction on the video")
        )
    if len(times) > 1 and (rate := 1 / np.median(np.diff(times))) > _FASTEST:
        warn(
            f"{source.path}: its timestamps mean {rate:.0f} frames a second. "
            "If that is wrong, give the true rate, as in --set pose.rate=30"
        )
    return table["timestamp"]
