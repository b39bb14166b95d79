"""A meeting with its social context taken away, for measures that the priors must not shape."""

from collections.abc import Sequence

import xarray as xr

from foa_pgm.data.meeting import RECORDED, has_movement, sight_lines_of

from .graph.factor import Factor, Joint, Observation


def without_context(
    factors: Sequence[Factor], frames: xr.Dataset
) -> tuple[list[Factor], xr.Dataset]:
    """Context is any input that belongs to no one person, unless only evidence reads it."""
    priors = [factor for factor in factors if not isinstance(factor, Observation)]
    context = {name for name in _inputs(priors, frames) if "person" not in frames[name].dims}
    social = [f.key for f in priors if isinstance(f, Joint) or context.intersection(f.observes)]
    return [factor for factor in factors if factor.key not in social], frames.drop_vars(context)


def with_one_measured(factors: Sequence[Factor], frames: xr.Dataset, person: str) -> xr.Dataset:
    """The others are still there to be looked at, but nothing is known of them."""
    if has_movement(frames):
        dims = "time", *frames["direction"].dims
        direction, extent = sight_lines_of(frames)
        frames = frames.assign(sight=(dims, direction), sight_extent=(dims, extent))
    blanks = {"f": float("nan"), "O": "", "U": ""}  # By the kind of an array's type.
    hidden = {
        name: variable.where(frames["person"] == person, blanks[variable.dtype.kind])
        for name, variable in frames[_inputs(factors, frames)].data_vars.items()
        if "person" in variable.dims and variable.dtype.kind in blanks
    }
    return frames.assign(hidden)


def _inputs(factors: Sequence[Factor], frames: xr.Dataset) -> list[str]:
    """The variables over time that were recorded, or that one of the factors reads."""
    names = {*RECORDED, *(name for f in factors for name in (*f.observes, *f.optional))}
    return [name for name in sorted(names) if name in frames and "time" in frames[name].dims]
