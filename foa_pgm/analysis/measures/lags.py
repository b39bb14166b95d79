"""Gaze by lag: around events, and between two people."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.data.focus import as_focus
from foa_pgm.data.meeting import slide_times
from foa_pgm.data.tables import refuse, with_columns, with_known_names
from foa_pgm.data.timeline import SLIVER, frame_of
from foa_pgm.scene.scene import UNFOCUSED

from .catalogue import trust_in
from .chance import SURROGATES, Chance, mean_of
from .frames import Frames, Rules, turns
from .table import described

_STEP = 0.2  # Seconds between lags.
_COLUMNS = ["event", "measure", "person", "target", "lag", "value", "chance", "events"]


def cross_recurrence(
    focus: xr.Dataset,
    *,
    seed: int = 0,
    surrogates: int = SURROGATES,
    partners: Sequence[xr.Dataset] = (),
    rules: Rules = Rules(),  # noqa: B008
) -> pd.DataFrame:
    """The share of time in which `partner`, `lag` seconds later, looks at the target of `person`.

    A peak at a positive lag means that the person leads. The keywords are those of `measure`.
    """
    frames = Frames.of(focus := as_focus(focus), rules)
    path, lags = frames.path_of(focus), _lags(rules)
    steps = np.rint(lags / np.median(frames.seconds)).astype(int)
    one, other = np.triu_indices(len(frames.own), 1)
    ahead = {step: _recurrence(frames, path, step) for step in set(np.abs(steps))}
    # One person behind the other is the other ahead of the one.
    value, seconds = np.stack(
        [ahead[s][:, one, other] if s >= 0 else ahead[-s][:, other, one] for s in steps], -1
    )
    chance = Chance(focus, frames, surrogates, seed, list(map(as_focus, partners)))
    level = mean_of(_recurrence(frames, p, 0)[0, one, other] for p in chance.paths(frames, path))
    people = focus["person"].values
    columns = {
        "person": people[one].repeat(len(lags)),
        "partner": people[other].repeat(len(lags)),
        "lag": np.tile(lags, len(one)),
        "value": value.ravel(),
        "chance": np.broadcast_to(level, one.shape).repeat(len(lags)),
        "trust": trust_in("cross_recurrence", focus),
        "seconds": seconds.ravel(),
    }
    return described(pd.DataFrame(columns), focus)


def time_courses(
    focus: xr.Dataset,
    events: pd.DataFrame | None = None,
    *,
    seed: int = 0,
    surrogates: int = SURROGATES,
    partners: Sequence[xr.Dataset] = (),
    rules: Rules = Rules(),  # noqa: B008
) -> pd.DataFrame:
    """Gaze around the starts and ends of turns, slide changes, and your own events.

    Args:
        events: `time`, and if you like the kind of `event` and the `person` whose event it is.

    Returns:
        The share of the `events` at which someone, `lag` seconds later, `looks_at` a target. For
        someone's events, also whether they look at anyone (`actor_looks_at_people`), and whether
        each of the others `looks_at_actor`. Turns have only those two.
    """
    frames = Frames.of(focus := as_focus(focus), rules)
    path, lags = frames.path_of(focus), _lags(rules)
    chance = Chance(focus, frames, surrogates, seed, list(map(as_focus, partners)))
    others = list(chance.paths(frames, path))
    people, candidates = focus["person"].values, np.append(focus["candidate"].values, "")
    parts = [
        pd.DataFrame(columns=_COLUMNS).astype(dict.fromkeys(_COLUMNS[4:], float) | {"events": int})
    ]
    for kind, own in _all_events(focus, events, frames).groupby("event", sort=False):
        times = own["time"].to_numpy(float)[:, None] + lags + SLIVER
        inside = (frames.edges[0] <= times) & (times < frames.edges[-1])
        around = partial(_around, rows=frame_of(times, frames.edges), inside=inside)
        actor = focus.indexes["person"].get_indexer(own["person"])
        counters: dict[str, Callable] = {}
        if own["by_target"].all():
            counters["looks_at"] = partial(_at_targets, frames)
        if (actor >= 0).any():
            counters["actor_looks_at_people"] = partial(_of_actor, frames, actor)
            counters["looks_at_actor"] = partial(_at_actor, frames, actor)
        for name, count in counters.items():
            value, seen = count(around(path))
            level = mean_of(count(around(one))[0] for one in others)
            person, target, lag = cell = np.nonzero(seen > 0)
            columns = [kind, name, people[person], candidates[target if name == "looks_at" else -1]]
            columns += [
                lags[lag],
                value[cell],
                np.broadcast_to(level, value.shape)[cell],
                seen[cell],
            ]
            parts.append(pd.DataFrame(dict(zip(_COLUMNS, columns))))
    table = pd.concat(parts, ignore_index=True)
    table.insert(len(_COLUMNS) - 1, "trust", trust_in("time_courses", focus))
    return described(table, focus)


def _lags(rules: Rules) -> NDArray:
    reach = int(rules.reach / _STEP + SLIVER)
    return (np.arange(-reach, reach + 1) * _STEP).round(6)


def _recurrence(frames: Frames, path: NDArray, step: int) -> NDArray:
    """(2, K, K): the share and the seconds, with the second person `step` frames later."""
    now, later = (
        np.ascontiguousarray(one.T) for one in (path[: max(0, len(path) - step)], path[step:])
    )
    seconds = frames.seconds[: now.shape[1]].astype(np.float32)
    both = ((now >= 0) * seconds) @ (later >= 0).T.astype(np.float32)
    aimed = np.where((now < 0) | frames.is_a(UNFOCUSED)[now], -2, now)
    same = np.array([(later == own).astype(np.float32) @ seconds for own in aimed])
    return np.array([_share(same, both), both], float)


def _all_events(focus: xr.Dataset, given: pd.DataFrame | None, frames: Frames) -> pd.DataFrame:
    parts = [pd.DataFrame({"time": slide_times(focus), "event": "slide_change", "by_target": True})]
    if "speaking" in focus:
        spoken = turns(focus, frames.rules).melt("person", var_name="event", value_name="time")
        parts.insert(
            0, spoken.dropna().assign(event=lambda t: "turn_" + t["event"], by_target=False)
        )
    if given is not None:
        parts.append(_checked(given, focus, frames).assign(by_target=True))
    table = pd.concat(parts).reindex(columns=["time", "event", "person", "by_target"])
    return table.astype({"person": object}).fillna({"person": ""})


def _checked(events: pd.DataFrame, focus: xr.Dataset, frames: Frames) -> pd.DataFrame:
    name, (first, last) = focus.attrs.get("name", "the meeting"), frames.edges[[0, -1]]
    events = with_columns(events, "events", ["time", *events.columns.intersection(["event"])])
    events = events.assign(event=events.get("event", "event"), person=events.get("person", ""))
    refuse(
        events,
        ~events["time"].between(first, last),
        lambda row: f"{row['time']:g} s is outside {name}, which runs from {first:g} to {last:g} s",
    )
    taken = events["event"].isin(["turn_start", "turn_end", "slide_change"])
    refuse(events, taken, lambda row: f"the event {row['event']} is built in; choose another name")
    named = events["person"].fillna("") != ""
    known = with_known_names(events[named], "person", list(focus["person"].values), name)
    return pd.concat([known, events[~named]])[["time", "event", "person"]]


def _around(path: NDArray, rows: NDArray, inside: NDArray) -> NDArray:
    """(event, person, lag)."""
    return np.where(inside[..., None], path[rows], -1).swapaxes(1, 2)


# Each of these gives shares and the events that they rest on, as (person, target, lag).


def _at_targets(frames: Frames, looks: NDArray) -> tuple[NDArray, NDArray]:
    counts = np.stack([(looks == target).sum(0) for target in range(len(frames.roles))], 1)
    seen = counts.sum(1, keepdims=True) * frames.allowed[..., None]
    return _share(counts, seen), seen


def _of_actor(frames: Frames, actor: NDArray, looks: NDArray) -> tuple[NDArray, NDArray]:
    is_actor = actor[:, None] == np.arange(len(frames.own))
    return _among(frames.is_a("person")[looks], (looks >= 0) & is_actor[..., None])


def _at_actor(frames: Frames, actor: NDArray, looks: NDArray) -> tuple[NDArray, NDArray]:
    is_other = (actor[:, None] >= 0) & (actor[:, None] != np.arange(len(frames.own)))
    return _among(looks == frames.own[actor, None, None], (looks >= 0) & is_other[..., None])


def _among(hits: NDArray, counted: NDArray) -> tuple[NDArray, NDArray]:
    seen = counted.sum(0)[:, None]
    return _share((hits & counted).sum(0)[:, None], seen), seen


def _share(part: NDArray, whole: NDArray) -> NDArray:
    return part / np.where(whole > 0, whole, np.nan)
