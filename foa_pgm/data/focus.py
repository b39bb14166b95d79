"""The Focus data set: who looks at what in each frame, and how surely. See docs/data.md."""

import math

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.errors import InputError

from .meeting import edges_of, in_room, measured
from .timeline import SLIVER, middles

FOCUS_VERSION = 1
LABELS = "labels"  # The `method` of a focus that a coder made.
_STRETCH_SECONDS = 5
_LONG_GAP_SECONDS = 2


def name_targets(frames: xr.Dataset, chosen: NDArray) -> xr.DataArray:
    """Indices of candidates (time, person) as names; empty while a person is absent."""
    names = np.append(frames["candidate"].values, "").astype(object)[
        np.where(in_room(frames), chosen, -1)
    ]
    coords = {name: frames[name].variable for name in ("time", "end", "person")}
    return xr.DataArray(names, coords, ("time", "person"), name="target")


def make_focus(frames: xr.Dataset, chosen: NDArray, probability: NDArray) -> xr.Dataset:
    probability = np.where(in_room(frames)[..., None], probability, np.nan).astype(np.float32)
    focus = frames.drop_vars("label", errors="ignore").assign(
        target=name_targets(frames, chosen),
        probability=(("time", "person", "candidate"), probability),
    )
    return focus.assign_attrs(version=FOCUS_VERSION)


def focus_of_labels(meeting: xr.Dataset) -> xr.Dataset:
    """A coder's labels as a focus, so that all that is measured of one can be measured of them."""
    if "label" not in meeting:
        raise InputError(f"{meeting.attrs.get('name')} has no labels; add labels.csv")
    chosen = indices_of(meeting, "label")
    certain = np.eye(meeting.sizes["candidate"], dtype=np.float32)[chosen]
    focus = make_focus(meeting, chosen, np.where(chosen[..., None] < 0, np.nan, certain))
    focus["target"] = focus["target"].where(chosen >= 0, "")
    return focus.assign(clamped=focus["target"]).assign_attrs(method=LABELS)


def meeting_of(focus: xr.Dataset) -> xr.Dataset:
    """The meeting that a focus holds, with what was clamped as its labels."""
    meeting = focus.drop_vars(["target", "probability"])
    return meeting.rename(clamped="label") if "clamped" in focus else meeting


def as_focus(source: xr.Dataset) -> xr.Dataset:
    """A focus as it is, or a meeting's labels as one."""
    return source if "target" in source else focus_of_labels(source)


def indices_of(focus: xr.Dataset, variable: str = "target") -> NDArray:
    """(time, person): each name's place among the candidates, or -1 where there is none."""
    names = focus[variable].transpose("time", "person").values
    return focus.indexes["candidate"].get_indexer(names.ravel()).reshape(names.shape)


def doubtful_stretches(focus: xr.Dataset) -> pd.DataFrame:
    """start, end, person: the tenth of the meeting in which someone's focus is least certain."""
    edges = edges_of(focus)
    block = (middles(edges) - edges[0]) // _STRETCH_SECONDS
    first = np.flatnonzero(np.diff(block, prepend=-1))
    doubt = np.add.reduceat(np.nan_to_num(1 - focus["probability"].values.max(-1)), first)
    worst = np.argsort(-doubt.max(1), kind="stable")[: math.ceil(len(first) / 10)]
    worst = np.sort(worst[doubt.max(1)[worst] > 0.01])
    bounds, people = np.append(edges[first], edges[-1]), focus["person"].values[doubt.argmax(1)]
    return pd.DataFrame({"start": bounds[worst], "end": bounds[worst + 1], "person": people[worst]})


def per_frame(focus: xr.Dataset) -> xr.Dataset:
    """The focus with each frame's most probable target in place of the most probable path."""
    best = focus["probability"].fillna(0).idxmax("candidate").astype(object)
    return focus.assign(target=best.where(focus["target"] != "", "")).assign_attrs(path="per frame")


def glances(focus: xr.Dataset | xr.DataArray) -> pd.DataFrame:
    """One row for each unbroken look: start, end, person, target, and its mean probability.

    `seen` is the share of it in which the head was measured, and looks are split where that fails
    for two seconds or more. Where the focus was held to labels, they are split at the labels' ends,
    and `clamped` is 1 within them. Names alone, such as a meeting's `label`, give none of these.
    """
    targets = focus["target"] if isinstance(focus, xr.Dataset) else focus
    names, edges = targets.transpose("person", "time").values, edges_of(focus)
    to_average: dict[str, NDArray] = {}
    splitting = [names]
    if isinstance(focus, xr.Dataset):
        probability = focus["probability"].transpose("time", "person", "candidate").values
        chosen = np.take_along_axis(probability, indices_of(focus)[..., None], 2)
        to_average["probability"] = chosen[..., 0].T
        if focus.attrs.get("method") != LABELS:
            if "clamped" in focus:
                to_average["clamped"] = focus["clamped"].values.T != ""
                splitting.append(to_average["clamped"])
            to_average["seen"] = measured(focus).T
            splitting.append(np.array([long_gaps(own, edges) for own in to_average["seen"]]))
    changes, parts = np.any([one[:, 1:] != one[:, :-1] for one in splitting], 0), []
    for row, person in enumerate(targets["person"].values):
        first, after = _runs(changes[row])
        part = {"start": edges[first], "end": edges[after], "person": person}
        part["target"] = names[row, first]
        for column, values in to_average.items():
            part[column] = np.add.reduceat(values[row].astype(float), first) / (after - first)
        parts.append(pd.DataFrame(part))
    table = pd.concat(parts).query("target != ''").reset_index(drop=True)
    return table.astype({"clamped": int}) if "clamped" in table else table


def _runs(changes: NDArray) -> tuple[NDArray, NDArray]:
    """The first frame of each run, and the one after its last."""
    first = np.flatnonzero(np.append(True, changes))
    return first, np.append(first[1:], len(changes) + 1)


def long_gaps(seen: NDArray, edges: NDArray, seconds: float = _LONG_GAP_SECONDS) -> NDArray:
    """Which frames lie in a spell of at least this long in which one person is not `seen`."""
    first, after = _runs(seen[1:] != seen[:-1])
    is_long = edges[after] - edges[first] > seconds - SLIVER
    return ~seen & np.repeat(is_long, after - first)
