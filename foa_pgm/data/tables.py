"""The tables that a meeting is made of, and their checks.

A table's index says where each row came from, and `attrs["source"]` names its file, so that a
message can point to the line. Tables built in Python are reported by row.
"""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from foa_pgm.errors import InputError, suggest
from foa_pgm.scene.scene import Scene, name_key

ANGLES = ("pan", "tilt", "gaze_pan", "gaze_tilt")
PANS = ("pan", "gaze_pan")  # A pose table needs one of them.
POSITION = ("x", "y", "z")
POSE_VALUES = (*ANGLES, "confidence", *POSITION)
SLOWEST_SAMPLING = 5  # Seconds.


def source(table: pd.DataFrame) -> str:
    return table.attrs.get("source", "table")


def refuse(table: pd.DataFrame, bad: ArrayLike, why: str | Callable[[pd.Series], str]) -> None:
    """Raise an error for the first row that `bad` marks."""
    if np.any(bad):
        row = table.iloc[int(np.argmax(bad))]
        place = f"{source(table)}, {table.index.name or 'row'} {row.name}"
        raise InputError(f"{place}: {why if isinstance(why, str) else why(row)}")


def with_columns(table: pd.DataFrame, kind: str, columns: Iterable[str]) -> pd.DataFrame:
    """A copy that is sure to have these columns, filled in."""
    table = table.copy()
    table.attrs.setdefault("source", f"the {kind} table")
    for column in columns:
        if column not in table:
            raise InputError(f"{source(table)} needs a column {column!r}")
        refuse(table, table[column].isna(), f"{column} is empty; fill it in")
    return table


def with_known_names(table: pd.DataFrame, column: str, known: list[str], of: str) -> pd.DataFrame:
    """Respell a column's names as in `known`, whatever their case and spacing."""
    spelling = {name_key(name): name for name in known}
    names = table[column].map({n: spelling.get(name_key(str(n))) for n in table[column].unique()})
    refuse(
        table,
        names.isna(),
        lambda row: f"{column} {row[column]!r} is not in {of}; {suggest(str(row[column]), known)}",
    )
    return table.assign(**{column: names})


def check_pose(pose: pd.DataFrame, scene: Scene) -> pd.DataFrame:
    pose = check_samples(pose, "pose", scene)
    given = [name for name in PANS if name in pose and pose[name].notna().any()]
    if not given:
        raise InputError(f"{source(pose)} has no value of pan or gaze_pan; give angles in degrees")
    if "pan" not in given:
        pose = pose.drop(columns=["pan", "tilt"], errors="ignore")
    pose = pose[["time", "person", *(c for c in POSE_VALUES if c in pose)]]
    if "tilt" in pose:
        refuse(
            pose,
            np.cos(np.radians(pose["tilt"])) < -1e-9,
            lambda row: f"tilt {row['tilt']:g} is beyond 90°; 0 must be level, and up positive",
        )
    if "confidence" in pose:
        outside = (pose["confidence"] < 0) | (pose["confidence"] > 1)
        refuse(pose, outside, lambda row: f"confidence {row['confidence']:g} must be from 0 to 1")
    if 0 < sum(axis in pose for axis in POSITION) < 3:
        raise InputError(f"{source(pose)}: give all of x, y and z, or none")
    if pose.attrs.get("angle_unit") != "degrees":
        refuse_radians(pose)
    return pose


def looks_like_radians(angles: ArrayLike) -> bool:
    series = pd.Series(angles)
    return series.abs().max() <= np.pi + 0.01 and series.nunique() > 20


def refuse_radians(pose: pd.DataFrame) -> None:
    for name in pose.columns.intersection(PANS):
        if looks_like_radians(pose[name]):
            raise InputError(
                f"{source(pose)}: {name} never exceeds 3.2°, so it looks like radians. Convert it "
                "to degrees, or state its unit, as in --set pose.angle_unit=radians"
            )


def check_likelihoods(table: pd.DataFrame, scene: Scene) -> pd.DataFrame:
    """One column for each candidate; a row gives all of its person's targets, or none."""
    table = check_samples(table, "likelihoods", scene)
    if unknown := sorted(set(table) - {"time", "person", *scene.candidates}):
        raise InputError(
            f"{source(table)}: column {unknown[0]!r} is not in the scene; "
            + suggest(unknown[0], scene.candidates)
        )
    table = table.reindex(columns=["time", "person", *scene.candidates])
    for person, rows in table.groupby("person"):
        values = rows[names := scene.targets_of(person)]
        given = values.notna().any(axis=1)
        bad = given & ~((values >= 0).all(axis=1) & (values > 0).any(axis=1))
        needs = f"{person} needs a likelihood (not a log) of 0 or more for {', '.join(names)}"
        refuse(rows, bad, f"{needs}, not all 0; or leave the row empty")
    return table


def with_voices(speech: pd.DataFrame, scene: Scene) -> pd.DataFrame:
    """Speakers whom the scene knows get its names; the rest keep their own."""
    voices = scene.voices
    return speech.assign(speaker=[voices.get(name_key(str(s)), s) for s in speech["speaker"]])


def check_speech(speech: pd.DataFrame, scene: Scene) -> pd.DataFrame:
    speech = with_voices(_check_spans(speech, "speech", ["speaker"]), scene)
    unnamed = speech["speaker"] == ""  # Words that a transcript gives to nobody.
    where = "the scene (map it with the person's `voice` there, or `names` in sources.yaml)"
    named = with_known_names(speech[~unnamed], "speaker", scene.candidates[:-1], where)
    return pd.concat([named, speech[unnamed]]).sort_values("start", kind="stable")


def check_labels(labels: pd.DataFrame, scene: Scene) -> pd.DataFrame:
    labels = _check_spans(labels, "labels", ["person", "target"])
    labels = with_known_names(labels, "person", scene.people, "the scene's participants")
    labels = with_known_names(labels, "target", scene.candidates, "the scene")
    possible = {(person, name) for person in scene.people for name in scene.targets_of(person)}
    refuse(
        labels,
        [pair not in possible for pair in zip(labels["person"], labels["target"])],
        lambda row: (
            f"the scene does not let {row['person']} look at {row['target']}; "
            "correct the label or the scene"
        ),
    )
    return check_glances(labels, "labels")


def check_glances(glances: pd.DataFrame, kind: str) -> pd.DataFrame:
    """Spans of one target each, sorted, and with any repeated time cut away."""
    glances = _check_spans(glances, kind, ["person", "target"])
    glances = glances.sort_values(["person", "start"], kind="stable")
    person = glances["person"].to_numpy()
    reached = glances.groupby("person")["end"].cummax()
    furthest = glances["target"].where(glances["end"] == reached).ffill()
    before, earlier = reached.groupby(person).shift(), furthest.groupby(person).shift()
    # Coders' tools round to the millisecond.
    clash = (glances["start"] < before - 0.0015) & (glances["target"] != earlier)
    refuse(
        glances,
        clash,
        lambda row: (
            f"{row['person']} already has another target at {row['start']:g} s; "
            "shorten one of the spans"
        ),
    )
    glances["start"] = np.fmax(glances["start"], before)
    return glances[glances["end"] > glances["start"]]


def _check_spans(spans: pd.DataFrame, kind: str, names: list[str]) -> pd.DataFrame:
    spans = with_columns(spans, kind, ["start", "end", *names])
    spans = spans.astype({"start": float, "end": float})
    refuse(
        spans,
        spans["end"] < spans["start"],
        lambda row: (
            f"the span ends at {row['end']:g} s, before its start at {row['start']:g} s; "
            "correct the times"
        ),
    )
    return spans[spans["end"] > spans["start"]]


def check_samples(table: pd.DataFrame, kind: str, scene: Scene) -> pd.DataFrame:
    table = with_columns(table, kind, ["time", "person"])
    if table.empty:
        raise InputError(f"{source(table)} has no rows; add one for each time and person")
    table = with_known_names(table, "person", scene.people, "the scene's participants")
    if not table["time"].is_monotonic_increasing:
        table = table.sort_values("time", kind="stable")
    intervals = _intervals(table)
    if (intervals == 0).any():
        table = table.drop_duplicates()
        intervals = _intervals(table)
    refuse(
        table,
        intervals == 0,
        lambda row: (
            f"{row['person']} has another, different row at {row['time']:g} s; "
            "keep one, or give times with more decimals"
        ),
    )
    if intervals.count() and intervals.median() > SLOWEST_SAMPLING:
        raise InputError(
            f"{source(table)}: samples are {intervals.median():g} s apart; give time in seconds"
        )
    return table


def _intervals(samples: pd.DataFrame) -> pd.Series:
    return samples.groupby("person")["time"].diff()
