"""Gaze measures as tidy tables. docs/measures.md defines them, and says which can be trusted."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.data.focus import LABELS, as_focus, indices_of, meeting_of
from foa_pgm.data.meeting import edges_of, observed
from foa_pgm.errors import InputError
from foa_pgm.models import model_of
from foa_pgm.scene.scene import UNFOCUSED

from .draws import Persistence, draws

Windows = float | Sequence[tuple[float, float]] | None
_FRESH_SLIDE = 10  # Seconds.
_LEVEL = 0.9
_MAX_WINDOWS = 10_000


class _Measure(NamedTuple):
    """`values` has a row for each person and a column for each target, where those are named."""

    name: str
    values: NDArray
    seconds: NDArray  # The time that the value is measured over.
    people: bool = True
    targets: bool = False


def measure(
    focus: xr.Dataset,
    windows: Windows = None,
    *,
    samples: int | xr.DataArray = 100,
    seed: int = 0,
    errors: Persistence = Persistence(),  # noqa: B008
) -> pd.DataFrame:
    """A row for each window, measure, person and target. Time with no pose is left out.

    Args:
        focus: A focus, or a meeting with labels.
        windows: A length in seconds, or (start, end) pairs; by default, the whole meeting.
        samples: How many labellings to draw, or your own, as from `Adapted.sample`.

    Returns:
        The decoded path's `value`, its 90% interval from `low` to `high`, the `seconds` that it
        rests on, and the `missing_seconds` of its people.
    """
    focus = as_focus(focus)
    paths = [indices_of(focus)]
    if isinstance(samples, xr.DataArray):
        paths += [indices_of(focus.assign(target=one)) for one in samples]
    elif focus.attrs.get("method") != LABELS:
        paths += (one.astype(np.int16) for one in draws(focus, samples, seed, errors))
    whole = _Frames.of(focus)
    parts = [
        _table(focus, whole.between(start, end), paths).assign(start=start, end=end)
        for start, end in _spans(windows, *edges_of(focus)[[0, -1]])
    ]
    table = pd.concat(parts, ignore_index=True)
    return described(table[["start", "end", *table.columns[:-2]]], focus)


def measure_both_ways(focus: xr.Dataset, windows: Windows = None, **options: Any) -> pd.DataFrame:
    """`measure`, with a column `priors`: `on`, and `off` from decoding each head by itself again.

    A finding that holds only with them on may be the model's own. Labels have `none`.
    """
    focus = as_focus(focus)
    versions = {"none": focus}
    if focus.attrs.get("method") != LABELS:
        alone = model_of(focus).decode_alone(meeting_of(focus), clamp="clamped" in focus)
        versions = {"on": focus, "off": alone}
    tables = [measure(one, windows, **options) for one in versions.values()]
    for priors, table in zip(versions, tables):
        table.insert(table.columns.get_loc("value"), "priors", priors)
    return pd.concat(tables, ignore_index=True)


def described(table: pd.DataFrame, focus: xr.Dataset) -> pd.DataFrame:
    """With the meeting's name and its manifest's columns in front, and ids behind."""
    about = {"meeting": focus.attrs.get("name", "meeting")} | json.loads(
        focus.attrs.get("about", "{}")
    )
    about = {f"meeting_{key}" if key in table else key: value for key, value in about.items()}
    table = table.assign(**about)[[*about, *table.columns]]
    ids = json.loads(focus.attrs.get("ids", "{}"))
    named = table.columns.intersection(["person", "target", "speaker", "addressee"]) if ids else []
    return table.assign(**{f"{column}_id": table[column].map(ids) for column in named})


def _spans(windows: Windows, first: float, last: float) -> list[tuple[float, float]]:
    if windows is None:
        return [(first, last)]
    if isinstance(windows, int | float):
        if not windows > 0 or (last - first) / windows > _MAX_WINDOWS:
            raise InputError(f"a window must last over {(last - first) / _MAX_WINDOWS:.2g} s here")
        return [(t, min(t + windows, last)) for t in np.arange(first, last - 1e-6, windows)]
    for start, end in windows:
        if not max(start, first) < min(end, last):
            raise InputError(
                f"the window from {start:g} to {end:g} s holds none of the meeting, "
                f"which runs from {first:g} to {last:g} s"
            )
    return list(windows)


class _Frames(NamedTuple):
    """All that the measures need besides a path."""

    rows: slice
    edges: NDArray
    known: NDArray  # (T, K)
    present: NDArray  # (T, K)
    speaking: NDArray | None  # (T, C)
    fresh_slide: NDArray | None  # (T,)
    roles: NDArray
    own: NDArray

    @classmethod
    def of(cls, focus: xr.Dataset) -> _Frames:
        own = focus.indexes["candidate"].get_indexer(focus["person"].values)
        is_coded = focus.attrs.get("method") == LABELS
        return cls(
            slice(None),
            edges_of(focus),
            (focus["target"].values != "") & (is_coded or observed(focus)),
            focus["present"].values[:, own],
            focus["speaking"].values >= 0.5 if "speaking" in focus else None,
            focus["since_slide"].values < _FRESH_SLIDE if "since_slide" in focus else None,
            focus["role"].values,
            own,
        )

    def between(self, start: float, end: float) -> _Frames:
        first = max(0, int(np.searchsorted(self.edges, start + 1e-6)) - 1)
        rows = slice(first, min(int(np.searchsorted(self.edges, end - 1e-6)), len(self.known)))
        timed = ("known", "present", "speaking", "fresh_slide")
        cut = {name: a[rows] for name in timed if (a := getattr(self, name)) is not None}
        edges = self.edges[rows.start : rows.stop + 1].clip(start, end)
        return self._replace(rows=rows, edges=edges, **cut)


def _table(focus: xr.Dataset, frames: _Frames, paths: list[NDArray]) -> pd.DataFrame:
    with np.errstate(divide="ignore", invalid="ignore"):
        results = [list(_measures(frames, path[frames.rows])) for path in paths]
    people, candidates = focus["person"].values, focus["candidate"].values
    missing = np.diff(frames.edges) @ (frames.present & ~frames.known)
    parts, kept = [], []
    for one in results[0]:
        shape = (len(people) if one.people else 1, len(candidates) if one.targets else 1)
        applies = (
            focus["allowed"].values if one.people else np.atleast_2d(focus["allowed"].values.any(0))
        )
        applies = applies & _targets_of(one.name, frames) if one.targets else np.ones(shape, bool)
        person, target = np.nonzero(applies)
        kept.append(applies.ravel())
        columns = {
            "measure": one.name,
            "person": people[person] if one.people else "",
            "target": candidates[target] if one.targets else "",
            "seconds": np.broadcast_to(one.seconds, shape)[person, target],
            "missing_seconds": missing[person] if one.people else missing.sum(),
        }
        parts.append(pd.DataFrame(columns, range(len(person))))
    values = np.array([np.concatenate([one.values.ravel() for one in own]) for own in results])
    values = np.where(np.isfinite(values), values, np.nan)[:, np.concatenate(kept)]
    value = values[0]
    low = high = value * np.nan
    if len(values) > 1:
        low, high = (
            pd.DataFrame(values[1:]).quantile([0.5 - _LEVEL / 2, 0.5 + _LEVEL / 2]).to_numpy()
        )
    # The best path is smoother than any draw, and may fall outside them.
    low, high = np.minimum(low, value), np.maximum(high, value)
    table = pd.concat(parts, ignore_index=True).assign(value=value, low=low, high=high)
    return table[
        ["measure", "person", "target", "value", "low", "high", "seconds", "missing_seconds"]
    ]


def _targets_of(name: str, frames: _Frames) -> NDArray:
    """Which (person, target) pairs a measure is defined for."""
    if name == "mutual_gaze":
        return np.isin(np.arange(len(frames.roles)), frames.own)
    return (frames.roles != UNFOCUSED) | (name not in ("attention_received", "shared_attention_on"))


def _measures(frames: _Frames, path: NDArray) -> Iterator[_Measure]:
    path, (people, candidates) = path.astype(int), (len(frames.own), len(frames.roles))
    time = np.diff(frames.edges)[:, None] * frames.known
    cell, seen = (np.arange(people) * candidates + path.clip(0)).ravel(), time.sum(0)[:, None]

    def by_target(weights: NDArray) -> NDArray:
        return np.bincount(cell, weights.ravel(), people * candidates).reshape(people, -1)

    looks = by_target(time)
    yield _Measure("looks_at", looks / seen, seen, targets=True)
    others = seen.sum() - np.bincount(frames.own, seen[:, 0], candidates)[None]
    yield _Measure("attention_received", looks.sum(0) / others, others, False, True)

    # A look goes on through a gap, so that drop-outs do not multiply it.
    last_known = np.maximum.accumulate(frames.known * np.arange(1, len(path) + 1)[:, None])
    before = np.take_along_axis(np.vstack([np.full(people, -1), path]), last_known, 0)
    starts = by_target(frames.known & (path != np.vstack([np.full(people, -1), before[:-1]])))
    yield _Measure("glance_count", np.where(seen > 0, starts, np.nan), seen, targets=True)
    yield _Measure("glances_per_minute", 60 * starts / seen, seen, targets=True)
    yield _Measure("glance_seconds", looks / starts, seen, targets=True)

    yield from _together(frames, path, time, by_target)
    yield from _in_conversation(frames, path, time)


def _together(
    frames: _Frames, path: NDArray, time: NDArray, by_target: Callable
) -> Iterator[_Measure]:
    people, candidates = len(frames.own), len(frames.roles)
    if people < 2:
        return
    looked = np.full((len(path), candidates), -1)
    looked[:, frames.own] = np.where(frames.known, path, -1)
    returned = np.take_along_axis(looked, path.clip(0), 1) == frames.own
    both = np.zeros((people, candidates))
    both[:, frames.own] = time.T @ frames.known
    yield _Measure("mutual_gaze", by_target(time * returned) / both, both, targets=True)

    rows = np.arange(len(path))[:, None] * candidates + path.clip(0)
    crowd = np.bincount(rows.ravel(), frames.known.ravel(), len(path) * candidates)
    watching = frames.known.sum(1)
    seconds = np.diff(frames.edges) * (watching > 1)
    shared = seconds @ (crowd.reshape(len(path), -1) > watching[:, None] / 2)
    shared, total = shared * (frames.roles != UNFOCUSED), seconds.sum()
    yield _Measure("shared_attention", shared.sum(keepdims=True) / total, total, people=False)
    yield _Measure("shared_attention_on", shared / total, total, False, True)


def _in_conversation(frames: _Frames, path: NDArray, time: NDArray) -> Iterator[_Measure]:
    def share(name: str, looks: NDArray, during: NDArray | bool) -> _Measure:
        seconds = np.einsum("tk->k", time * during)[:, None]
        return _Measure(
            name, np.einsum("tk,tk->k", time, looks & during)[:, None] / seconds, seconds
        )

    if frames.speaking is not None:
        speaks, at_person = frames.speaking[:, frames.own], (frames.roles == "person")[path]
        listens = frames.speaking.any(1, keepdims=True) & ~speaks
        yield (speaking := share("looking_while_speaking", at_person, speaks))
        yield (listening := share("looking_while_listening", at_person, listens))
        least = np.minimum(speaking.seconds, listening.seconds)
        yield _Measure("visual_dominance_ratio", speaking.values / listening.values, least)
        yield share("attention_to_speaker", np.take_along_axis(frames.speaking, path, 1), listens)
    if (is_screen := frames.roles == "screen").any():
        yield share("attention_to_slides", is_screen[path], True)
        if frames.fresh_slide is not None:
            yield share("attention_to_new_slides", is_screen[path], frames.fresh_slide[:, None])
