"""The tables that a meeting is made of, and their checks.

A table's index says where each row came from, and `attrs["source"]` names its file, so that a
message can point to the line. Tables built in Python are reported by row.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from foa_pgm.errors import InputError, suggest, warn
from foa_pgm.scene.scene import Scene, name_key

ANGLES = ("pan", "tilt", "gaze_pan", "gaze_tilt")
PANS = ("pan", "gaze_pan")  # A pose table needs one of them.
POSITION = ("x", "y", "z")
POSE_VALUES = (*ANGLES, "confidence", *POSITION)
SLOWEST_SAMPLING = 5  # Seconds.
STRAY_SECONDS = 3600
WIDEST_ANGLE = 720  # Degrees. A pan may be wrapped or unwrapped, but 999 is no angle.
_FEW_ROWS, _FEW_SHARE = 3, 0.05
_HABITUAL = 100  # Rows with a placeholder that show it to be the tracker's habit, and no slip.
_INSTANT = 0.01  # Seconds given to words that were written with no length.
_NOBODY = re.compile(r"(speaker ?)?\?|(unknown|unidentified)( speaker)?")
_ASIDE = re.compile(r"\s*[(\[][^()\[\]]*[)\]]$")

type Reason = str | Callable[[pd.Series], str]


def source(table: pd.DataFrame) -> str:
    return table.attrs.get("source", "table")


def refuse(table: pd.DataFrame, bad: ArrayLike, why: Reason) -> None:
    """Raise an error for the first row that `bad` marks."""
    if np.any(bad):
        raise InputError(_first_fault(table, bad, why))


def leave_out(table: pd.DataFrame, bad: ArrayLike, why: Reason) -> pd.DataFrame:
    """The table without a few bad rows, which a warning counts. Many of them are an error."""
    if not (count := np.count_nonzero(bad)):
        return table
    fault, share = _first_fault(table, bad, why), f"{count} of {len(table)} rows"
    if not is_isolated(bad):
        raise InputError(f"{fault} ({share} are bad)" if count > 1 else fault)
    warn(f"leaving out {share}: {fault}")
    return table[~np.asarray(bad)]


def is_isolated(bad: ArrayLike) -> bool:
    rows = np.size(bad)
    return bool(np.count_nonzero(bad) <= min(max(_FEW_ROWS, _FEW_SHARE * rows), rows / 3))


def _first_fault(table: pd.DataFrame, bad: ArrayLike, why: Reason) -> str:
    row = table.iloc[int(np.argmax(bad))]
    place = f"{source(table)}, {table.index.name or 'row'} {row.name}"
    return f"{place}: {why if isinstance(why, str) else why(row)}"


def with_columns(table: pd.DataFrame, kind: str, columns: Collection[str]) -> pd.DataFrame:
    """A copy that is sure to have these columns, filled in."""
    table = table.copy()
    table.attrs.setdefault("source", f"the {kind} table")
    if absent := [name for name in columns if name not in table]:
        raise InputError(f"{source(table)} needs a column {absent[0]!r}")
    needed = list(columns)
    return leave_out(
        table,
        table[needed].isna().any(axis=1),
        lambda row: f"{row[needed].isna().idxmax()} is empty; fill it in",
    )


def spelled_alike(names: pd.Series) -> pd.Series:
    """Names that differ only in case or spacing, all spelled as the first of them is."""
    return names.groupby(names.map(name_key)).transform("first")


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
    pose = without_placeholders(pose[["time", "person", *(c for c in POSE_VALUES if c in pose)]])
    for name in pose.columns.intersection(["tilt", "gaze_tilt"]):
        pose = _within_a_right_angle(pose, name)
    if "confidence" in pose:
        pose = leave_out(
            pose,
            (pose["confidence"] < 0) | (pose["confidence"] > 1),
            lambda row: f"confidence {row['confidence']:g} must be from 0 to 1",
        )
    if 0 < sum(axis in pose for axis in POSITION) < 3:
        raise InputError(f"{source(pose)}: give all of x, y and z, or none")
    if pose.attrs.get("angle_unit") != "degrees":
        refuse_radians(pose)
    return pose


def without_placeholders(pose: pd.DataFrame, suspect: ArrayLike = False) -> pd.DataFrame:
    """Numbers such as -999, and those that `suspect` marks among the angles, stand for no pose."""
    angles = pose[pose.columns.intersection(ANGLES)].astype(float)
    marks = angles.where((angles.abs() > WIDEST_ANGLE) | suspect)

    def why(row: pd.Series) -> str:
        name = row.first_valid_index()
        return (
            f"{name} {row[name]:g} cannot have been measured. If it marks a missing pose, "
            f"empty such cells, or say so with --set pose.missing={row[name]:g}"
        )

    bad = marks.notna().any(axis=1).to_numpy()
    refuse(marks, bad & (bad.sum() >= _HABITUAL), why)
    leave_out(marks, bad, why)
    return pose[~bad]


def _within_a_right_angle(pose: pd.DataFrame, name: str) -> pd.DataFrame:
    return leave_out(
        pose,
        np.cos(np.radians(pose[name])) < -1e-9,
        lambda row: f"{name} {row[name]:g} is beyond 90°; 0 must be level, and up positive",
    )


def looks_like_radians(angles: ArrayLike) -> bool:
    """From -π to π, or from 0 to 2π with either sign."""
    series = pd.Series(angles)
    widest = np.pi if series.min() < 0 < series.max() else 2 * np.pi
    return series.abs().max() <= widest + 0.01 and series.nunique() > 20


def refuse_radians(pose: pd.DataFrame) -> None:
    for name in pose.columns.intersection(PANS):
        if looks_like_radians(pan := pose[name]):
            raise InputError(
                f"{source(pose)}: {name} stays between {pan.min():.2f} and {pan.max():.2f}, so it "
                "looks like radians. State its unit, as in --set pose.angle_unit=radians"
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
    voices, keys = scene.voices, {name: name_key(str(name)) for name in speech["speaker"].unique()}
    # "Ann (she/her)" is Ann, unless there is also an "Ann (Sales)".
    bare = {key: without_aside(key) for key in keys.values() if key not in voices}
    namesakes = Counter(bare.values())
    known = {key: voices.get(own) for key, own in bare.items() if namesakes[own] == 1} | voices
    names = {
        name: known.get(key) or ("" if _NOBODY.fullmatch(key) else name)
        for name, key in keys.items()
    }
    return speech.assign(speaker=[names[name] for name in speech["speaker"]])


def without_aside(name: str) -> str:
    """A display name without what follows it in brackets."""
    return _ASIDE.sub("", name)


def check_speech(speech: pd.DataFrame, scene: Scene) -> pd.DataFrame:
    if {"start", "end", "text"} <= set(speech):
        instant = (speech["end"] == speech["start"]) & (speech["text"].fillna("") != "")
        speech = speech.assign(end=speech["end"] + _INSTANT * instant)
    speech = with_voices(_check_spans(speech, "speech", ["speaker"]), scene)
    unnamed = speech["speaker"] == ""  # Words that a transcript gives to nobody.
    where = "the scene (map it with the person's `voice` there, or `names` in sources.yaml)"
    named = with_known_names(speech[~unnamed], "speaker", scene.candidates[:-1], where)
    return pd.concat([named, speech[unnamed]]).sort_values("start", kind="stable")


def check_labels(labels: pd.DataFrame, scene: Scene) -> pd.DataFrame:
    labels = _check_spans(labels, "labels", ["person", "target"])
    return check_glances(check_label_names(labels, scene), "labels")


def check_label_names(labels: pd.DataFrame, scene: Scene) -> pd.DataFrame:
    labels = with_known_names(labels, "person", scene.people, "the scene's participants")
    where = "the scene (map it, or leave it out, with `names` in sources.yaml)"
    labels = with_known_names(labels, "target", scene.candidates, where)
    possible = {(person, name) for person in scene.people for name in scene.targets_of(person)}
    refuse(
        labels,
        [pair not in possible for pair in zip(labels["person"], labels["target"])],
        lambda row: (
            f"the scene does not let {row['person']} look at {row['target']}; "
            "correct the label or the scene"
        ),
    )
    return labels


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
    spans = leave_out(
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
    table = _without_strays(table)
    if (_intervals(table) == 0).any():
        table = table.drop_duplicates()
        table = leave_out(
            table,
            _intervals(table) == 0,
            lambda row: (
                f"{row['person']} has another, different row at {row['time']:g} s; "
                "keep one, or give times with more decimals"
            ),
        )
    intervals = _intervals(table)
    if intervals.count() and intervals.median() > SLOWEST_SAMPLING:
        raise InputError(
            f"{source(table)}: samples are {intervals.median():g} s apart; give time in seconds, "
            f"or state its unit, as in --set {kind}.time_unit=ms"
        )
    return table


def _without_strays(samples: pd.DataFrame) -> pd.DataFrame:
    """Sorted samples, without a few that lie far from all the rest."""
    stretch = (samples["time"].diff() > STRAY_SECONDS).cumsum()
    stray = (stretch != stretch.iloc[len(stretch) // 2]).to_numpy()
    if not is_isolated(stray):
        return samples
    return leave_out(samples, stray, lambda row: f"{row['time']:g} s is a stray timestamp")


def _intervals(samples: pd.DataFrame) -> pd.Series:
    return samples.groupby("person")["time"].diff()
