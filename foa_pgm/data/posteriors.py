"""Distributions over head poses on a grid, and their relation to point poses."""

import numpy as np
import pandas as pd
import xarray as xr

from foa_pgm.errors import InputError

BINS = ("pan_bin", "tilt_bin")
PAN_BINS = np.arange(-90, 91, 15.0)
TILT_BINS = np.arange(-60, 61, 15.0)


def with_posterior(meeting: xr.Dataset, spread: tuple[float, float] = (10, 10)) -> xr.Dataset:
    """The meeting with a `pose_posterior`: a normal of `spread` degrees around each point pose."""
    posterior = xr.ones_like(meeting["pan"], np.float32).where(meeting["pan"].notnull())
    for angle, name, bins, degrees in zip(("pan", "tilt"), BINS, (PAN_BINS, TILT_BINS), spread):
        if angle in meeting:
            grid = xr.DataArray(bins, {name: bins})
            point = meeting[angle].clip(bins[0], bins[-1])
            log_density = (-(((point - grid) / degrees) ** 2) / 2).fillna(0)
            density = xr.ufuncs.exp(log_density - log_density.max(name)).astype(np.float32)
            posterior = posterior * (density / density.sum(name))
    return meeting.assign(pose_posterior=posterior)


def checked(posterior: xr.DataArray) -> xr.DataArray:
    """(time, person, pan_bin[, tilt_bin]), scaled to sum to one."""
    source = posterior.attrs.get("source", "the posteriors")
    dims = ["time", "person", *BINS][: max(3, posterior.ndim)]
    if set(posterior.dims) != set(dims) or not set(dims) <= set(posterior.coords):
        raise InputError(f"{source} needs the dimensions and coordinates {', '.join(dims)}")
    if posterior["time"].dtype.kind not in "fiu":
        raise InputError(f"{source}: give time as numbers, in seconds")
    total = posterior.sum(dims[2:], skipna=False)
    if (posterior < 0).any() or (total == 0).any() or np.isinf(total).any():
        raise InputError(f"{source}: give probabilities (not logs), or NaN for a missing pose")
    return (posterior / total).transpose(*dims).assign_attrs(source=source)


def as_table(posterior: xr.DataArray) -> pd.DataFrame:
    """time, person, and a column for each pose of the grid."""
    rows = posterior.values.reshape(posterior.shape[0] * posterior.shape[1], -1)
    index = pd.MultiIndex.from_product([posterior[dim].values for dim in ("time", "person")])
    table = pd.DataFrame(rows, index.set_names(["time", "person"])).reset_index()
    table.attrs["source"] = posterior.attrs["source"]
    return table


def add_means(meeting: xr.Dataset) -> xr.Dataset:
    """The meeting with the posterior's mean as its point pose."""
    posterior = meeting["pose_posterior"]
    bins = [name for name in BINS if name in posterior.dims]
    means = {name[:-4]: (posterior * posterior[name]).sum(bins, skipna=False) for name in bins}
    return meeting.assign(means)
