"""Which stretches to code, and which of them are coded."""

import math
import zlib

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.data.alignment import label_frames
from foa_pgm.data.focus import indices_of
from foa_pgm.data.meeting import edges_of, in_room, scene_of
from foa_pgm.data.tables import check_labels
from foa_pgm.data.timeline import average, middles
from foa_pgm.errors import InputError

from .powered import FEWEST_STRETCHES

STRETCH_SECONDS = 3.0


def draw_sample(
    focus: xr.Dataset, share: float = 0.2, *, seconds: float = STRETCH_SECONDS, seed: int = 0
) -> pd.DataFrame:
    """start, end, person: random stretches, with a row for everyone who is present in each.

    Every moment is as likely to be drawn as any other, whatever the model says of it. A larger
    `share` with the same `seconds` and `seed` holds all the stretches of a smaller one.

    Args:
        focus: A focus or a meeting.
    """
    from scipy.stats.qmc import Sobol  # Slow to import.

    if not 0 < share <= 1:
        raise InputError(f"the share is {share:g}; give over 0 and at most 1, as 0.2 for a fifth")
    if not 0.5 <= seconds <= 3600:
        raise InputError(f"a stretch of {seconds:g} s cannot be coded; give from 0.5 to 3600")
    edges = edges_of(focus)
    starts = edges[0] + seconds * np.arange(max(1, round((edges[-1] - edges[0]) / seconds)))
    bounds = np.append(starts, edges[-1]).round(3)
    present = average(edges[:-1], edges[1:], in_room(focus), bounds) > 0
    if not len(blocks := np.flatnonzero(present.any(1))):
        raise InputError(f"nobody is ever present in {focus.attrs.get('name', 'the meeting')}")

    # However many of a Sobol sequence's first points are taken, they spread evenly. Turning them
    # round the meeting gives every block the same chance.
    random = np.random.default_rng([seed, zlib.crc32(focus.attrs.get("name", "").encode())])
    points = Sobol(1, rng=random).random_base2(len(blocks).bit_length() + 1)[:, 0]
    order = pd.unique((points * len(blocks)).astype(int)) + random.integers(len(blocks))
    count = max(FEWEST_STRETCHES, math.floor(share * len(blocks) + 0.5))
    chosen = np.sort(blocks[order[:count] % len(blocks)])
    row, person = np.nonzero(present[chosen])
    return pd.DataFrame(
        {
            "start": bounds[chosen[row]],
            "end": bounds[chosen[row] + 1],
            "person": focus["person"].values[person],
        }
    )


def left_to_code(plan: pd.DataFrame, spans: pd.DataFrame, focus: xr.Dataset) -> pd.DataFrame:
    """The rows of a plan that the `spans` have not coded."""
    coded = np.cumulative_sum(on_frames(spans, focus) >= 0, axis=0, include_initial=True)
    first, after = middles(edges_of(focus)).searchsorted(plan[["start", "end"]].to_numpy().T)
    person = focus.indexes["person"].get_indexer(plan["person"])
    # A coder's ends are not exact, and may reach a little into the next stretch.
    return plan[coded[after, person] - coded[first, person] <= (after - first) / 4]


def on_frames(spans: pd.DataFrame, focus: xr.Dataset) -> NDArray:
    """(time, person): the coder's candidate, or -1. A span with no target is a gap."""
    scene = scene_of(focus)
    spans = spans[spans["target"].fillna("") != ""] if "target" in spans else spans
    if spans.empty:
        return np.full((focus.sizes["time"], focus.sizes["person"]), -1)
    names = label_frames(check_labels(spans, scene), scene, edges_of(focus))
    labels = xr.DataArray(names, {"person": scene.people}, ("time", "person"))
    return indices_of(focus.assign(label=labels), "label")
