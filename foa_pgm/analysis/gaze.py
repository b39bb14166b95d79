"""What an eye tracker adds (Stiefelhagen, chapter 6)."""

import numpy as np
import pandas as pd
import xarray as xr

from foa_pgm.data.focus import glances, name_targets
from foa_pgm.data.pan_peaks import k_means, nearest, partners
from foa_pgm.errors import InputError


def head_share(meeting: xr.Dataset) -> pd.DataFrame:
    """Table 6.1, for each person.

    Returns:
        `missing`, the share of time without gaze; `same_direction`, the share of the rest in which
        head and eyes turn the same way; and `head_share`, the mean of pan / gaze_pan then.
    """
    gaze = _gaze(meeting)
    pan = meeting.get("pan", gaze * np.nan)
    agreement = pan * (gaze - pan)
    same = (agreement >= 0).where(agreement.notnull())
    columns = {
        "missing": gaze.isnull(),
        "same_direction": same,
        "head_share": (pan / gaze.where(gaze != 0)).where(same == 1),
    }
    return pd.DataFrame({name: v.mean("time").to_pandas() for name, v in columns.items()})


def labels_from_gaze(meeting: xr.Dataset) -> pd.DataFrame:
    """Labels from the nearest k-means peak of `gaze_pan`, with peaks in seating order (6.3.1)."""
    gaze = _gaze(meeting)
    chosen = np.zeros(gaze.shape, int)
    for person, pan in enumerate(gaze.values.T):
        targets, known = partners(meeting, person), ~np.isnan(pan)
        if known.any():
            chosen[known, person] = targets[nearest(pan[known], k_means(pan[known], len(targets)))]
    return glances(name_targets(meeting, chosen).where(gaze.notnull(), ""))


def _gaze(meeting: xr.Dataset) -> xr.DataArray:
    if "gaze_pan" not in meeting or meeting["gaze_pan"].isnull().all():
        raise InputError(f"{meeting.attrs.get('name')} has no gaze; add gaze_pan to pose.csv")
    return meeting["gaze_pan"].transpose("time", "person")
