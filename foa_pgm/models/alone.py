"""A meeting with its social context taken away, for measures that the priors must not shape."""

from collections.abc import Iterator, Sequence

import xarray as xr

from foa_pgm.data.meeting import RECORDED, sight_lines_of

from .graph.factor import Factor, Joint, Observation


def without_context(
    factors: Sequence[Factor], frames: xr.Dataset
) -> tuple[list[Factor], xr.Dataset]:
    """Context is what is recorded, or read by a prior, and belongs to no one person."""
    priors = [factor for factor in factors if not isinstance(factor, Observation)]
    inputs = {*RECORDED, *(name for factor in priors for name in factor.observes)}
    context = {
        name
        for name, variable in frames.data_vars.items()
        if name in inputs and "time" in variable.dims and "person" not in variable.dims
    }
    social = [f.key for f in priors if isinstance(f, Joint) or context.intersection(f.observes)]
    return [factor for factor in factors if factor.key not in social], frames.drop_vars(context)


def each_person(frames: xr.Dataset) -> Iterator[xr.Dataset]:
    """The meeting for one person at a time. The others remain only as things to look at."""
    if "position" in frames:
        dims = "time", *frames["direction"].dims
        direction, extent = sight_lines_of(frames)
        frames = frames.assign(sight=(dims, direction), sight_extent=(dims, extent))
    return (frames.isel(person=[index]) for index in range(frames.sizes["person"]))
