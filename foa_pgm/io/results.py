"""A focus on disk: focus.nc, and its exports for spreadsheets, ELAN and Praat."""

import json
from pathlib import Path

import pandas as pd
import xarray as xr

from foa_pgm.data.focus import FOCUS_VERSION, glances
from foa_pgm.data.meeting import scene_of
from foa_pgm.errors import InputError

from .files import PathLike, staged
from .formats.elan import write_elan
from .formats.textgrid import write_textgrid
from .media import Recording, linked, videos_of
from .video_links import seen_from, with_bare_names


def write_focus(focus: xr.Dataset, folder: PathLike) -> None:
    """Write focus.csv, a row for each glance, and focus.nc, which holds everything."""
    with staged(Path(folder)) as scratch:
        for name in ("focus.csv", "focus.nc"):
            export_focus(focus, scratch / name)


def export_focus(focus: xr.Dataset, path: PathLike, home: Path | None = None) -> None:
    """Write a .csv, .nc, .eaf or .TextGrid file. `home` is its folder, if it will be moved."""
    path = Path(path)
    home = home or path.parent
    with staged(path.parent) as scratch:
        match path.suffix.lower():
            case ".csv":
                table = glances(focus).round({"probability": 3, "seen": 3})
                table.to_csv(scratch / path.name, index=False)
            case ".nc":
                stored = _without_folders(focus, home).drop_encoding()
                stored.to_netcdf(scratch / path.name, engine="scipy")
            case ".eaf":
                write_elan(focus, scratch / path.name, seen_from(home, videos_of(focus)))
            case ".textgrid":
                write_textgrid(focus, scratch / path.name)
            case _:
                raise InputError(f"{path}: end the name in .csv, .nc, .eaf or .TextGrid")


def export_plan(plan: pd.DataFrame, meeting: xr.Dataset, path: Path) -> None:
    """An ELAN file with an empty annotation for each stretch to code."""
    with staged(path.parent) as scratch:
        write_elan(meeting, scratch / path.name, seen_from(path.parent, videos_of(meeting)), plan)


def _without_folders(focus: xr.Dataset, home: Path) -> xr.Dataset:
    if videos := seen_from(home, videos_of(focus)):
        links = [(video.path.as_posix(), video.offset) for video in videos]
        focus = focus.assign_attrs(videos=json.dumps(links))
    if (scene := scene_of(focus)).cameras:
        focus = focus.assign_attrs(scene=with_bare_names(scene).model_dump_json(exclude_none=True))
    return focus


def stored_focus(path: Path | None) -> Path | None:
    """The focus file that `path` is or holds, if there is one."""
    if path and path.is_dir():
        path /= "focus.nc"
    return path if path and path.suffix == ".nc" and path.is_file() else None


def read_focus(path: PathLike) -> xr.Dataset:
    """Read focus.nc, or the one in a folder."""
    path = Path(path) / "focus.nc" if Path(path).is_dir() else Path(path)
    try:
        focus = xr.load_dataset(path, engine="scipy")
    except OSError, TypeError, ValueError, IndexError:
        focus = xr.Dataset()
    if "target" not in focus:
        raise InputError(f"{path} is missing or is no focus file; `foa decode` writes one")
    if focus.attrs.get("version") != FOCUS_VERSION:
        raise InputError(f"{path}: this foa_pgm reads focus version {FOCUS_VERSION}; upgrade it")
    return linked(focus, [Recording(path.parent / video, at) for video, at in videos_of(focus)])
