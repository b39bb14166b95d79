"""Which targets a head's pose can tell apart, from each seat."""

import itertools

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import ndtr

from ..scene import UNFOCUSED

CONFUSED = 0.25  # The chance of a mix-up from which two targets are reported.
_LEAST_SECONDS, _LEAST_SPREAD = 2.0, 1.0


def fitted_targets(focus: xr.Dataset) -> pd.DataFrame:
    """Where each head points for each target: the mean and spread of pan and tilt, in degrees."""
    columns = ["person", "target", "seconds", "pan", "tilt", "pan_spread", "tilt_spread"]
    rows, step = [], float(focus["end"][0] - focus["time"][0])
    for index, person in enumerate(focus["person"].values if "pan" in focus else ()):
        pan = focus["pan"].values[:, index]
        pose = np.column_stack(
            [pan, focus["tilt"].values[:, index] if "tilt" in focus else 0 * pan]
        )
        pose[:, 1] = 0 if np.isnan(pose[:, 1]).all() else pose[:, 1]
        seen = ~np.isnan(pose).any(1)
        weights = step * np.nan_to_num(focus["probability"].values[seen, index])
        for target, weight in zip(focus["candidate"].values, weights.T):
            if target != UNFOCUSED and weight.sum() >= _LEAST_SECONDS:
                mean = np.average(pose[seen], 0, weight)
                spread = np.sqrt(np.average((pose[seen] - mean) ** 2, 0, weight))
                rows.append((person, target, weight.sum(), *mean, *spread.clip(_LEAST_SPREAD)))
    return pd.DataFrame(rows, columns=columns)


def separability(focus: xr.Dataset) -> pd.DataFrame:
    """person, target, other, and `confusion`: how often pose alone would mix up the two.

    It takes them as equally likely, and normal with their pooled spread; 0.5 is a coin toss.
    """
    rows = []
    for person, own in fitted_targets(focus).groupby("person", sort=False):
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
