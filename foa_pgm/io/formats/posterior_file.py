"""posteriors.nc: a distribution over head poses for each time and person."""

from pathlib import Path

import xarray as xr

from foa_pgm.data.posteriors import checked
from foa_pgm.errors import InputError

from ..files import PathLike, staged


def read_posteriors(path: PathLike) -> xr.DataArray:
    try:
        posterior = xr.load_dataset(path, decode_times=False, decode_timedelta=False)[
            "pose_posterior"
        ]
    except OSError, TypeError, ValueError, IndexError, KeyError:
        raise InputError(
            f"{path} must be netCDF with a variable pose_posterior; foa.write_posteriors makes one"
        ) from None
    return posterior.assign_attrs(source=str(path))


def write_posteriors(posterior: xr.DataArray, path: PathLike) -> None:
    path, data = Path(path), checked(posterior).reset_coords(drop=True).drop_attrs()
    with staged(path.parent) as scratch:
        data.astype("f4").rename("pose_posterior").to_netcdf(scratch / path.name, engine="scipy")
