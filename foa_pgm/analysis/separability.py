"""Which targets a head's pose can tell apart, from each seat."""

import itertools

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import ndtr

from foa_pgm.data.focus import indices_of
from foa_pgm.data.meeting import head_angles, sight_lines_of
from foa_pgm.models.factors.cues.head import GAIN, precision, regression
from foa_pgm.scene.scene import UNFOCUSED

CONFUSED = 0.25  # The chance of a mix-up from which two targets are reported.
_LEAST_SPREAD = 5.0  # Degrees. The path was chosen to fit the poses, and so flatters them.


def fitted_targets(focus: xr.Dataset) -> pd.DataFrame:
    """Where each head points for each target: the mean and spread of pan and tilt, in degrees.

    A head's offset and gain are fitted to the focus, so unchosen targets are there too.
    """
    columns = ["person", "target", "pan", "tilt", "pan_spread", "tilt_spread"]
    poses, usual_gain = head_angles(focus), GAIN if "pan" in focus else np.ones(2)
    path, lines, aimed = indices_of(focus), sight_lines_of(focus), focus["role"].values != UNFOCUSED
    rows, step = [], float(focus["end"][0] - focus["time"][0])
    for index, person in enumerate(focus["person"].values):
        frames = np.flatnonzero(
            aimed[path[:, index]] & (path[:, index] >= 0) & ~np.isnan(poses[:, index, 0])
        )
        if not len(frames):
            continue
        pose, (x, extent) = (
            poses[frames, index],
            (a[frames, index, path[frames, index]] for a in lines),
        )
        weight, y = precision(extent, step) * ~np.isnan(pose), np.nan_to_num(pose)
        sums = ((weight * term).sum(0) for term in (1, x, x * x, y, x * y))
        offset, gain = regression(*sums, usual_gain=usual_gain)
        miss = pd.DataFrame(pose - offset - gain * x).abs().median().to_numpy()
        measured = ~np.isnan(miss)  # Without tilt, every target is level.
        spread = np.fmax(1.48 * miss, _LEAST_SPREAD)
        for target in np.flatnonzero(aimed & focus["allowed"].values[index]):
            direction, size = (
                focus[name].values[index, target] for name in ("direction", "extent")
            )
            mean, name = (offset + gain * direction) * measured, focus["candidate"].values[target]
            rows.append((person, name, *mean, *np.hypot(spread, gain * size / 2)))
    return pd.DataFrame(rows, columns=columns)


def separability(focus: xr.Dataset) -> pd.DataFrame:
    """person, target, other, and `confusion`: how often pose alone would mix up the two.

    It takes them as equally likely, and normal with their pooled spread; 0.5 is a coin toss.
    """
    return confusions(fitted_targets(focus))


def confusions(fitted: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for person, own in fitted.groupby("person", sort=False):
        means, spreads = (
            own[["pan", "tilt"]].to_numpy(),
            own[["pan_spread", "tilt_spread"]].to_numpy(),
        )
        for a, b in itertools.combinations(range(len(own)), 2):
            distance = np.linalg.norm(
                (means[a] - means[b]) / np.sqrt((spreads[[a, b]] ** 2).mean(0))
            )
            rows.append((person, *own["target"].iloc[[a, b]], ndtr(-distance / 2)))
    return pd.DataFrame(rows, columns=["person", "target", "other", "confusion"])
