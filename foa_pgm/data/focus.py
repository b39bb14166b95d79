"""The Focus data set: who looks at what in each frame, and how surely. See docs/data.md."""

import math

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.errors import InputError

from .meeting import edges_of, in_room
from .timeline import middles

FOCUS_VERSION = 1
LABELS = "labels"  # The `method` of a focus that a coder made.
_STRETCH_SECONDS = 5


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

    Names alone, such as a meeting's `label`, give no probability. Where the focus was held to
    labels, looks are split at their ends, and `clamped` is 1 within them.
    """
    targets = focus["target"] if isinstance(focus, xr.Dataset) else focus
    edges, parts = edges_of(focus), []
    is_clamped = (
        isinstance(focus, xr.Dataset) and "clamped" in focus and focus.attrs.get("method") != LABELS
    )
    for person in targets["person"].values:
        names = targets.sel(person=person).values
        held = focus["clamped"].sel(person=person).values != "" if is_clamped else names != names
        first = np.flatnonzero(np.append(True, (names[1:] != names[:-1]) | (held[1:] != held[:-1])))
        after = np.append(first[1:], len(names))
        part = {
            "start": edges[first],
            "end": edges[after],
            "person": person,
            "target": names[first],
        }
        if isinstance(focus, xr.Dataset):
            chosen = focus.indexes["candidate"].get_indexer(names)
            sureness = focus["probability"].sel(person=person).values[np.arange(len(names)), chosen]
            part["probability"] = np.add.reduceat(sureness.astype(float), first) / (after - first)
        parts.append(pd.DataFrame(part | ({"clamped": held[first] * 1} if is_clamped else {})))
    return pd.concat(parts).query("target != ''").reset_index(drop=True)
