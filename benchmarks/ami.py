"""AMI replay (real labels, simulated pose): its meetings, and how `iohmm` is trained on them."""

import itertools
from collections.abc import Iterable
from pathlib import Path

import xarray as xr

import foa_pgm as foa

DATA = Path(__file__).parents[2] / "shared" / "data"
INTERVALS = (0.3, 0.6, 1.0)
SHIFT_PRIORS = (0.25, 1.0)


def read_series(data: Path = DATA) -> dict[str, list[xr.Dataset]]:
    """The meetings of each series. A series has the same four people."""
    folders = sorted((data / "ami-replay").glob("IS*"))
    if not folders:
        raise SystemExit(f"no meetings in {data / 'ami-replay'}")
    groups = itertools.groupby(folders, key=lambda folder: folder.name[:6])
    return {name: [foa.read_meeting(folder) for folder in group] for name, group in groups}


def evaluate(model: foa.Model, meetings: Iterable[xr.Dataset]) -> foa.Scores:
    first, *rest = (foa.score(model.decode(meeting), meeting) for meeting in meetings)
    return sum(rest, first)


def train_iohmm(meetings: list[xr.Dataset]) -> foa.Model:
    """Fit from untrained values, then pick the settings that decode the same meetings best."""
    untrained = foa.Model(
        foa.HeadPose(interval=0.6, shift_prior=0.5),
        foa.Likelihoods(),
        foa.Dwell(),
        foa.SharedFocus(),
        foa.Speaker(),
        foa.Slides(),
    )
    fitted = untrained.fit(meetings, tolerance=0.01)
    options = [
        fitted.replace("HeadPose", interval=interval, shift_prior=shift)
        for interval, shift in itertools.product(INTERVALS, SHIFT_PRIORS)
    ]
    return max(options, key=lambda model: evaluate(model, meetings).accuracy)
