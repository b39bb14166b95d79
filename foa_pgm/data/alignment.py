"""From a scene and its tables to a Meeting."""

import json
from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.errors import InputError, warn
from foa_pgm.scene.geometry import places_at, sight_lines
from foa_pgm.scene.scene import UNFOCUSED, Scene

from . import examples, tables, timeline
from .meeting import UTTERANCE, average_of, seats_of, time_coords
from .posteriors import add_means, as_table, checked
from .time_units import check_changes, check_spans

STEP = 0.04  # Seconds; finer than any model's step.
_ENOUGH_OVERLAP = 0.5  # Of the shorter of two streams.
_MAX_SIZE = 5000
_MAX_WANDER = 20  # Metres from a seat.

# By name: the dimensions and the values.
type Variables = dict[str, tuple[str | tuple[str, ...], NDArray]]


def make_meeting(
    scene: Scene,
    pose: pd.DataFrame | None = None,
    *,
    posteriors: xr.DataArray | None = None,
    likelihoods: pd.DataFrame | None = None,
    speech: pd.DataFrame | None = None,
    slides: pd.DataFrame | None = None,
    labels: pd.DataFrame | None = None,
    name: str = "meeting",
) -> xr.Dataset:
    """Align tables by time. A meeting lasts as long as its observations, or else its labels.

    Args:
        pose: time, person, and pan or gaze_pan; optionally tilt, gaze_tilt, confidence, x, y, z.
        posteriors: Over (time, person, pan_bin[, tilt_bin]). Without `pose`, their means serve.
        likelihoods: time, person, and a column for each target.
        speech: start, end, speaker; optionally text.
        slides: time of each change.
        labels: start, end, person, target.
    """
    pose = None if pose is None else tables.check_pose(pose, scene)
    likelihoods = None if likelihoods is None else tables.check_likelihoods(likelihoods, scene)
    grid = None
    if posteriors is not None:
        posteriors = checked(posteriors)
        grid = tables.check_samples(as_table(posteriors), "posteriors", scene)
    labels = None if labels is None else tables.check_labels(labels, scene)
    observations = [table for table in (pose, grid, likelihoods) if table is not None]
    if observations or labels is None or labels.empty:
        edges = _extent(scene, observations)
    else:
        check_spans(labels, "labels")
        edges = _frames(
            scene, labels["start"].to_numpy(), labels["end"].max(), tables.source(labels)
        )

    variables = {} if pose is None else _pose_variables(pose, scene, edges)
    if not (shown := examples.as_labels(scene)).empty:
        variables["example"] = ("time", "person"), label_frames(shown, scene, edges)
        scene = examples.with_angles(scene, {name: own for name, (_, own) in variables.items()})
    if places := places_at(scene, timeline.middles(edges)):
        variables["mover"] = "mover", np.array(list(places))
        variables["place"] = ("time", "mover", "axis"), np.stack(list(places.values()), 1)
    variables = scene_variables(scene, edges) | variables
    attrs = {"name": name, "scene": scene.model_dump_json(exclude_none=True)}
    if likelihoods is not None:
        values = _by_person(likelihoods, scene.candidates, scene, edges)
        variables["likelihood"] = ("time", "person", "candidate"), values
    if speech is not None:
        speech = _in_time(tables.check_speech(speech, scene), "speech", edges)
        variables |= _speech_variables(speech, scene, edges)
        said = speech.assign(text=speech.get("text", ""))[UTTERANCE].fillna("").round(3)
        attrs["utterances"] = json.dumps(said.to_numpy().tolist())
    if slides is not None:
        slides = tables.with_columns(slides, "slides", ["time"])
        check_changes(slides, edges[-1] - edges[0])
        _in_time(slides.assign(start=slides["time"], end=slides["time"]), "slides", edges)
        changes = np.append(-np.inf, np.sort(slides["time"].to_numpy(float)))
        times = timeline.middles(edges)
        variables["since_slide"] = "time", times - changes[np.searchsorted(changes, times) - 1]
    if labels is not None:
        variables["label"] = ("time", "person"), label_frames(labels, scene, edges)

    coords = time_coords(edges) | {
        "person": scene.people,
        "candidate": scene.candidates,
        "angle": ["pan", "tilt"],
    }
    meeting = xr.Dataset(variables, coords, attrs)
    if posteriors is not None and grid is not None:
        values = _by_person(grid, list(grid.columns[2:]), scene, edges).astype(np.float32)
        meeting["pose_posterior"] = (
            posteriors.dims,
            values.reshape(*values.shape[:2], *posteriors.shape[2:]),
        )
        meeting = meeting.assign_coords(
            {dim: posteriors[dim].values for dim in posteriors.dims[2:]}
        )
        return add_means(meeting) if pose is None else meeting
    return meeting


def _tracks(table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame, NDArray, NDArray]]:
    for person, rows in table.groupby("person"):
        starts = rows["time"].to_numpy(float)
        yield person, rows, starts, timeline.sample_ends(starts, alone=STEP)


def _extent(scene: Scene, observations: list[pd.DataFrame]) -> NDArray:
    if not observations:
        raise InputError("a meeting needs pose, posteriors or likelihoods")
    tracks = [track for table in observations for track in _tracks(table)]
    sources = " and ".join(map(tables.source, observations))
    seen = {name for name, rows, *_ in tracks if rows.iloc[:, 2:].notna().any(axis=None)}
    if unseen := [person for person in scene.people if person not in seen]:
        warn(f"{sources}: no values for {', '.join(unseen)}, whose focus is guessed from context")
    _check_overlap(scene, tracks, sources)
    end = max(track[3][-1] for track in tracks)
    return _frames(scene, np.concatenate([track[2] for track in tracks]), end, sources)


def _frames(scene: Scene, times: NDArray, end: float, sources: str) -> NDArray:
    """The edges of a meeting's frames, unless it is too large or a time has strayed."""
    times = np.unique(np.append(times, end))
    gaps, hours = np.diff(times), (end - times[0]) / 3600
    if gaps.max(initial=0) > max(tables.STRAY_SECONDS, 0.9 * gaps.sum()):
        before, after = times[gaps.argmax() :][:2]
        raise InputError(
            f"{sources}: nothing lies between {before:g} and {after:g} s; "
            "remove the stray timestamp, or give each part its own meeting"
        )
    if hours * len(scene.people) * len(scene.candidates) > _MAX_SIZE:
        raise InputError(
            f"{sources}: hours × people × targets is beyond the limit of {_MAX_SIZE}; "
            "give times in seconds, or cut the meeting into parts"
        )
    try:
        return timeline.frame_edges(times[0], end, STEP)
    except InputError as error:
        raise InputError(f"{sources}: {error}") from None


def _in_time(spans: pd.DataFrame, kind: str, edges: NDArray) -> pd.DataFrame:
    """Spans that all miss the meeting would be read as silence, or as no labels."""
    check_spans(spans, kind, edges[-1] - edges[0])
    first, last = spans["start"].min(), spans["end"].max()
    if _barely_overlap((first, last), (edges[0], edges[-1])):
        message = (
            f"{tables.source(spans)} runs from {first:g} to {last:g} s, but the meeting from "
            f"{edges[0]:g} to {edges[-1]:g} s; are they on one clock? If not, give it an `offset` "
            f"or a `time_unit`, as in --set {kind}.offset={edges[0] - first:g}"
        )
        if first < last and (last <= edges[0] or first >= edges[-1]):
            raise InputError(message)
        warn(message)
    return spans


def _barely_overlap(one: tuple[float, float], other: tuple[float, float]) -> bool:
    shared = min(one[1], other[1]) - max(one[0], other[0])
    return shared < _ENOUGH_OVERLAP * min(one[1] - one[0], other[1] - other[0])


def _check_overlap(scene: Scene, tracks: list[tuple], sources: str) -> None:
    stays = [(n, (s[0], e[-1])) for n, _, s, e in tracks if scene.participants[n].present is None]
    for name, span in stays[1:]:
        if _barely_overlap(span, stays[0][1]):
            warn(
                f"{sources}: {name} runs from {span[0]:g} to {span[1]:g} s, and barely overlaps "
                f"{stays[0][0]}; are they on one clock? If not, give one an `offset`"
            )


def _speech_variables(speech: pd.DataFrame, scene: Scene, edges: NDArray) -> Variables:
    if (speech["speaker"] == "").mean() > 0.5:
        warn(f"{tables.source(speech)} mostly names no speaker, so only its words are used")
        return {}
    turns = [speech[speech["speaker"] == speaker] for speaker in scene.candidates]
    speaking = [timeline.covered(rows["start"], rows["end"], edges) for rows in turns]
    return {"speaking": (("time", "candidate"), np.stack(speaking, 1).astype(np.float32))}


def scene_variables(scene: Scene, edges: NDArray) -> Variables:
    direction, extent = sight_lines(scene, seats_of(scene))
    roles = ["person"] * len(scene.people) + [t.role for t in scene.targets.values()] + [UNFOCUSED]
    allowed = [np.isin(scene.candidates, scene.targets_of(person)) for person in scene.people]
    present = np.ones((len(edges) - 1, len(scene.candidates)), bool)
    stays = [person.present for person in scene.participants.values()]
    for index, spans in enumerate(stays + [target.present for target in scene.targets.values()]):
        if spans is not None:
            starts, ends = np.reshape(spans, (-1, 2)).T
            present[:, index] = timeline.covered(starts, ends, edges)
    return {
        "role": ("candidate", np.array(roles)),
        "allowed": (("person", "candidate"), np.array(allowed)),
        "present": (("time", "candidate"), present),
        "direction": (("person", "candidate", "angle"), direction),
        "extent": (("person", "candidate", "angle"), extent),
    }


def _pose_variables(pose: pd.DataFrame, scene: Scene, edges: NDArray) -> Variables:
    variables: Variables = {
        name: (("time", "person"), _by_person(pose, name, scene, edges))
        for name in (*tables.ANGLES, "confidence")
        if name in pose
    }
    if "x" in pose:
        axes = list(tables.POSITION)
        seats = pose["person"].map(scene.people.index).to_numpy(int)
        tables.refuse(
            pose,
            np.linalg.norm(pose[axes].to_numpy(float) - seats_of(scene)[seats], axis=1)
            > _MAX_WANDER,
            f"x, y, z is over {_MAX_WANDER} m from the seat; give it in the scene's metres, "
            "or set pose.length_unit or pose.missing",
        )
        # People are where they were last seen, or else in their seats.
        heads = _by_person(pose, axes, scene, edges)
        heads = pd.DataFrame(heads.reshape(len(heads), -1)).ffill().to_numpy().reshape(heads.shape)
        heads = np.where(np.isnan(heads), seats_of(scene), heads)
        variables["position"] = ("time", "person", "axis"), heads
    return variables


def _by_person(
    table: pd.DataFrame, columns: str | list[str], scene: Scene, edges: NDArray
) -> NDArray:
    frames = np.full((len(edges) - 1, len(scene.people), *np.shape(columns)), np.nan)
    for person, rows, starts, ends in _tracks(table):
        values = rows[columns].to_numpy(float)
        frames[:, scene.people.index(person)] = average_of(columns, starts, ends, values, edges)
    return frames


def label_frames(labels: pd.DataFrame, scene: Scene, edges: NDArray) -> NDArray:
    """(time, person): the target of each frame, or else empty."""
    labels = _in_time(labels, "labels", edges)
    frames = np.full((len(edges) - 1, len(scene.people)), "", object)
    for (person, target), rows in labels.groupby(["person", "target"]):
        inside = timeline.covered(rows["start"], rows["end"], edges)
        frames[inside, scene.people.index(person)] = target
    return frames
