"""Who looks at what, over time."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from foa_pgm.data.meeting import edges_of, slide_times
from foa_pgm.data.timeline import frame_of

from .colours import candidate_colours
from .lettering import lettering
from .specs import time_unit

_COLUMNS = 2400


def plot_timeline(focus: xr.Dataset) -> Figure:
    """A band for each person, coloured by target. With speech and slide changes."""
    people, candidates = focus["person"].values, focus.indexes["candidate"]
    colours, edges = candidate_colours(list(candidates)), edges_of(focus)
    unit, unit_name = time_unit(edges)
    left, right = edges[0] / unit, edges[-1] / unit
    times = edges[0] + (np.arange(_COLUMNS) + 0.5) / _COLUMNS * (edges[-1] - edges[0])
    shown = focus["target"].transpose("person", "time").values[:, frame_of(times, edges)]

    title = f"{focus.attrs.get('name', 'meeting')}: who looks at what"
    with lettering([title, *candidates]):
        height = 1.3 + max(min(0.6 * len(people), 30), 0.22 * min(len(candidates), 30))
        figure = Figure((13, height), dpi=130, layout="constrained")
        axes = figure.subplots()
        for row, names in enumerate(shown):
            band = colours[candidates.get_indexer(names)][None]
            extent = (left, right, row + 0.28, row - 0.32)
            axes.imshow(band, extent=extent, aspect="auto", interpolation="nearest")
        keys: list = [Patch(color=c, label=name) for name, c in zip(candidates, colours)]

        if "speaking" in focus:
            speaking = focus["speaking"].isel(time=frame_of(times, edges)) >= 0.5
            for row, person in enumerate(people):
                turns = speaking.sel(candidate=person).values
                axes.fill_between(times / unit, row + 0.33, row + 0.43, turns, color="k", lw=0)
            keys.append(Line2D([], [], color="k", lw=4, label="speaks"))
        if "since_slide" in focus:
            changes = slide_times(focus) / unit
            keys += axes.plot(changes, np.full(len(changes), -0.5), "kv", ms=5, label="new slide")

        axes.set(xlim=(left, right), ylim=(len(people) - 0.45, -0.65), xlabel=unit_name)
        axes.set_title(title, loc="left")
        axes.set_yticks(range(len(people)), people)
        axes.tick_params(axis="y", length=0)
        axes.spines[["top", "right", "left"]].set_visible(False)
        figure.legend(
            handles=keys, loc="outside right upper", frameon=False, ncols=-(-len(keys) // 32)
        )
    return figure
