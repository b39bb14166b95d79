"""focus.csv and focus.nc."""

from pathlib import Path

import pandas as pd
import xarray as xr

from ..errors import InputError
from ..focus import FOCUS_VERSION, glances
from .csv_file import read_glances
from .files import PathLike, staged


def write_focus(focus: xr.Dataset, folder: PathLike) -> None:
    """Write focus.csv, a row for each glance, and focus.nc, which holds everything."""
    with staged(Path(folder)) as scratch:
        glances(focus).round({"probability": 3}).to_csv(scratch / "focus.csv", index=False)
        focus.to_netcdf(scratch / "focus.nc", engine="scipy")


def read_focus(path: PathLike) -> xr.Dataset:
    """Read focus.nc, or the one in a folder."""
    path = Path(path) / "focus.nc" if Path(path).is_dir() else Path(path)
    try:
        focus = xr.load_dataset(path, engine="scipy")
    except (OSError, TypeError, ValueError, IndexError):
        focus = xr.Dataset()
    if "target" not in focus:
        raise InputError(f"{path} is missing or is no focus file; `foa decode` writes one")
    if focus.attrs.get("version") != FOCUS_VERSION:
        raise InputError(f"{path}: this foa_pgm reads focus version {FOCUS_VERSION}; upgrade it")
    return focus


def read_any_glances(path: PathLike, in_folder: str) -> pd.DataFrame:
    """Glances from a CSV table, a focus.nc, or the file `in_folder` of a folder."""
    path = Path(path) / in_folder if Path(path).is_dir() else Path(path)
    return glances(read_focus(path)) if path.suffix == ".nc" else read_glances(path)
