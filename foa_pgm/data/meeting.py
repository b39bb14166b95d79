"""The Meeting data set: every stream of one meeting on one time axis. See docs/data.md."""

import json
from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from foa_pgm.errors import InputError
from foa_pgm.scene.geometry import sight_lines
from foa_pgm.scene.scene import UNFOCUSED, Scene

from . import tables, timeline

DOUBTED = 0.3  # Below this confidence a pose counts as missing.
# What a meeting has only if it was recorded.
RECORDED = (
    *tables.ANGLES,
    "confidence",
    "position",
    "pose_posterior",
    "likelihood",
    "speaking",
    "since_slide",
    "label",
    "clamped",
)
UTTERANCE = ["start", "end", "speaker", "text"]
_NOT_AVERAGED = ("since_slide",)
_FRAMES_AT_ONCE = 1000  # Sight lines to a box take much memory on the way.


def resample(meeting: xr.Dataset, step: float) -> xr.Dataset:
    """The meeting in frames of `step` seconds.

    Measurements are averaged over each frame, and anything else is taken at its middle.
    """
    old = edges_of(meeting)
    new = timeline.frame_edges(old[0], old[-1], step)
    frames = meeting.isel(time=timeline.frame_of(timeline.middles(new), old))
    frames = frames.assign_coords(time_coords(new))
    for name, variable in meeting.data_vars.items():
        if "time" in variable.dims and variable.dtype.kind == "f" and name not in _NOT_AVERAGED:
            variable = variable.transpose("time", ...)
            frames[name] = variable.dims, average_of(name, old[:-1], old[1:], variable.values, new)
    return frames.transpose("time", "person", "candidate", ...)


def edges_of(data: xr.Dataset | xr.DataArray) -> NDArray:
    """The frame boundaries of a meeting or a focus."""
    if not data.sizes.get("time"):
        raise InputError("the meeting has no frames; select a stretch of time that it covers")
    return np.append(data["time"].values, data["end"].values[-1])


def scene_of(meeting: xr.Dataset) -> Scene:
    return Scene.model_validate_json(meeting.attrs["scene"])


def utterances(meeting: xr.Dataset) -> pd.DataFrame:
    """start, end, speaker and text of the speech during a meeting or a focus."""
    said = pd.DataFrame(json.loads(meeting.attrs.get("utterances", "[]")), columns=UTTERANCE)
    said = said.astype({"start": float, "end": float, "speaker": str, "text": str})
    first, last = edges_of(meeting)[[0, -1]]
    return said[(said["end"] > first) & (said["start"] < last)].reset_index(drop=True)


def slide_times(meeting: xr.Dataset) -> NDArray:
    """The frames' times at which a slide is new."""
    age = (
        meeting["since_slide"].values
        if "since_slide" in meeting
        else np.zeros(meeting.sizes["time"])
    )
    return meeting["time"].values[1:][age[1:] < age[:-1]]


def measured(meeting: xr.Dataset) -> NDArray:
    """(time, person): whether anything was measured of a head."""
    known = np.zeros((meeting.sizes["time"], meeting.sizes["person"]), bool)
    for name in {"pan", "gaze_pan", "likelihood"} & set(meeting.data_vars):
        known |= ~np.isnan(meeting[name].values).reshape(*known.shape, -1).all(2)
    if "confidence" in meeting:
        known &= ~(meeting["confidence"].values < DOUBTED)
    return known


def observed(meeting: xr.Dataset) -> NDArray:
    """(time, person): whether a head was `measured`, or a coder said where it looked."""
    known = measured(meeting)
    return known | (meeting["clamped"].values != "") if "clamped" in meeting else known


def has_angles(meeting: xr.Dataset) -> bool:
    return any(name in meeting for name in tables.PANS)


def angles_named(meeting: xr.Dataset, names: Sequence[str]) -> NDArray:
    """(time, person, name), with NaN for a variable that the meeting lacks."""
    # Plain arrays, since a live tracker asks in every frame.
    variables = meeting.variables
    values = np.full((variables["time"].size, variables["person"].size, len(names)), np.nan)
    for index, name in enumerate(names):
        if name in variables:
            values[..., index] = variables[name].values
    return values


def head_angles(meeting: xr.Dataset, share: ArrayLike = 1.0) -> NDArray:
    """(time, person, pan and tilt). Where only gaze is known, the head goes `share` of its way."""
    head, gaze = np.split(angles_named(meeting, tables.ANGLES), 2, axis=-1)
    return head_or_gaze(head, gaze, share)


def head_or_gaze(head: NDArray, gaze: NDArray, share: ArrayLike) -> NDArray:
    return np.where(np.isnan(head[..., :1]) & ~np.isnan(gaze[..., :1]), share * gaze, head)


def in_room(meeting: xr.Dataset) -> NDArray:
    """Whether each person is present, as (time, person)."""
    return meeting["present"].sel(candidate=meeting["person"]).values


def possible_targets(meeting: xr.Dataset) -> NDArray:
    """(time, person, candidate): what is allowed and present. The absent are `unfocused`."""
    there = meeting["present"].values[:, None] & in_room(meeting)[..., None]
    return meeting["allowed"].values & (there | (meeting["role"].values == UNFOCUSED))


def has_movement(meeting: xr.Dataset) -> bool:
    """Whether sight lines may change with time."""
    return any(name in meeting.variables for name in ("sight", "position", "place"))


def sight_lines_of(meeting: xr.Dataset) -> tuple[NDArray, NDArray]:
    """Each candidate's direction and extent, as (time, person, candidate, pan and tilt)."""
    if "sight" in meeting.variables:  # From a live tracker.
        return meeting.variables["sight"].values, meeting.variables["sight_extent"].values
    if not has_movement(meeting):
        shape = (meeting.sizes["time"], *meeting["direction"].shape)
        lines = [np.broadcast_to(meeting[name].values, shape) for name in ("direction", "extent")]
        return lines[0], lines[1]
    scene, count = scene_of(meeting), meeting.sizes["time"]
    people = [scene.people.index(name) for name in meeting["person"].values]
    candidates = [scene.candidates.index(name) for name in meeting["candidate"].values]
    heads, places = np.tile(seats_of(scene), (count, 1, 1)), {}
    if "position" in meeting:
        heads[:, people] = meeting["position"].values
    if "place" in meeting:
        places = dict(zip(meeting["mover"].values, meeting["place"].values.swapaxes(0, 1)))
    parts = [
        sight_lines(scene, heads[rows], {name: own[rows] for name, own in places.items()})
        for rows in np.array_split(np.arange(count), 1 + count // _FRAMES_AT_ONCE)
    ]
    direction, extent = (np.concatenate(a)[:, people][:, :, candidates] for a in zip(*parts))
    return direction, extent


def time_coords(edges: NDArray) -> dict[str, object]:
    return {"time": edges[:-1], "end": ("time", edges[1:])}


def seats_of(scene: Scene) -> NDArray:
    return np.array([person.position for person in scene.participants.values()])


def average_of(
    name: object, starts: NDArray, ends: NDArray, values: NDArray, edges: NDArray
) -> NDArray:
    mean = timeline.average_angles if name in tables.ANGLES else timeline.average
    return mean(starts, ends, values, edges)
