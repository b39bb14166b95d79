"""AMI replay (real labels and speech, simulated pose), and its protocol."""

import functools
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

import foa_pgm as foa

DATA = Path(os.environ.get("FOA_DATA", Path(__file__).parents[2] / "shared" / "data"))
BUILD = Path(__file__).parents[1] / "build"


@functools.cache
def meetings() -> list[xr.Dataset]:
    folders = sorted((DATA / "ami-replay").glob("IS*"))
    if not folders:
        raise SystemExit(f"no meetings in {DATA / 'ami-replay'}; set FOA_DATA")
    return [foa.read_meeting(folder) for folder in folders]


def series(meeting: xr.Dataset) -> str:
    """A series has the same four people."""
    return meeting.attrs["name"][:6]


def folds() -> dict[str, tuple[list[xr.Dataset], list[xr.Dataset]]]:
    """For each series, the other meetings and its own."""
    return {
        name: (
            [m for m in meetings() if series(m) != name],
            [m for m in meetings() if series(m) == name],
        )
        for name in dict.fromkeys(map(series, meetings()))
    }


def fitted_without(name: str, left_out: str) -> foa.Model:
    """A preset refitted without one series. Kept between runs; delete build/ after any change."""
    path = BUILD / f"{name}-without-{left_out}.yaml"
    if not path.exists():
        foa.save_model(foa.load_model(name).untrained().fit(folds()[left_out][0]), path)
    return foa.load_model(path)


def held_out_focus(meeting: xr.Dataset, alone: bool = False) -> xr.Dataset:
    """Decoded by a `default` that has not seen the meeting's series. Kept between runs."""
    path = BUILD / f"{meeting.attrs['name']}{'-alone' * alone}.nc"
    if not path.exists():
        model = fitted_without("default", series(meeting))
        foa.export_focus((model.decode_alone if alone else model.decode)(meeting), path)
    return foa.read_focus(path)


def cross_validate(named: tuple[str, foa.Model], drop: Iterable[str] = ()) -> foa.Comparison:
    """Leave one series out, refitting from untrained values, without the variables in `drop`."""
    given = [meeting.drop_vars(drop) for meeting in meetings()]
    return foa.compare(given, dict([named]), groups=list(map(series, given)))


def merged(comparisons: Iterable[foa.Comparison]) -> foa.Comparison:
    return foa.Comparison([run for one in comparisons for run in one.runs], [])


def in_parallel(work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    with foa.workers.processes() as submit:
        return [future.result() for future in [submit(work, item) for item in items]]


def show(title: str, table: pd.DataFrame | pd.Series) -> None:
    print(f"\n{title}\n{table.round(3).to_string()}", flush=True)
