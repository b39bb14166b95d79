"""The Focus data set: who looks at what in each frame, and how surely. See docs/data.md."""

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from .meeting import edges_of, in_room

FOCUS_VERSION = 1


def name_targets(frames: xr.Dataset, chosen: NDArray) -> xr.DataArray:
    """Indices of candidates (time, person) as names; empty while a person is absent."""
    names = np.where(in_room(frames), frames["candidate"].values[chosen], "").astype(object)
    coords = {name: frames[name].variable for name in ("time", "end", "person")}
    return xr.DataArray(names, coords, ("time", "person"), name="target")


def make_focus(frames: xr.Dataset, chosen: NDArray, probability: NDArray) -> xr.Dataset:
    probability = np.where(in_room(frames)[..., None], probability, np.nan).astype(np.float32)
    return xr.Dataset(
        {
            "target": name_targets(frames, chosen),
            "probability": (("time", "person", "candidate"), probability),
            "role": frames["role"],
        },
        attrs=frames.attrs | {"version": FOCUS_VERSION},
    )


def per_frame(focus: xr.Dataset) -> xr.Dataset:
    """The focus with each frame's most probable target in place of the most probable path."""
    best = focus["probability"].fillna(0).idxmax("candidate").astype(object)
    return focus.assign(target=best.where(focus["target"] != "", "")).assign_attrs(path="per frame")


def glances(focus: xr.Dataset | xr.DataArray) -> pd.DataFrame:
    """One row for each unbroken look: start, end, person, target, and its mean probability.

    Names alone, such as a meeting's `label`, give no probability.
    """
    targets = focus["target"] if isinstance(focus, xr.Dataset) else focus
    edges, parts = edges_of(focus), []
    for person in targets["person"].values:
        names = targets.sel(person=person).values
        first = np.flatnonzero(np.append(True, names[1:] != names[:-1]))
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
        parts.append(pd.DataFrame(part))
    return pd.concat(parts).query("target != ''").reset_index(drop=True)
