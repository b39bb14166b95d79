"""The report's charts as Plotly figures, to show in a notebook or to save."""

import numpy as np
import xarray as xr
from plotly.graph_objects import Figure

from foa_pgm.analysis.measures import measure
from foa_pgm.data.meeting import edges_of, scene_of
from foa_pgm.data.timeline import frame_of

from . import plan, specs


def timeline(focus: xr.Dataset) -> Figure:
    return Figure(specs.timeline(focus))


def room(focus: xr.Dataset, time: float) -> Figure:
    """The floor plan, with everyone's focus at so many seconds."""
    now = focus["target"][frame_of(np.array(time), edges_of(focus))]
    return Figure(plan.plan(scene_of(focus), now.to_pandas().to_dict()))


def matrix(focus: xr.Dataset) -> Figure:
    """Who looks at whom, as shares of their time."""
    return Figure(specs.matrix(measure(focus, surrogates=0), focus))


def poses(focus: xr.Dataset, person: str) -> Figure:
    """One person's head poses, with the fitted targets on top."""
    return Figure(specs.poses(focus, person))
