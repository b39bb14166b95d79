"""The looks that a person's calibration leaves in no doubt."""

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ..meeting_arrays import MeetingArrays
from .offline import each_person

_CLEAR, _SURE = 0.93, 0.8  # The least clarity of a calibration, and chance of a look.


def plain_looks(meeting: xr.Dataset) -> NDArray:
    """(T, K): a candidate, or -1. Someone whose poses for targets overlap has none."""
    looks = []
    for person in each_person(MeetingArrays.of(meeting, labels="clamped")):
        belief = np.asarray(person.belief(0, 0))
        is_plain = (belief.max(-1) > _SURE) & (person.fitted.clarity > _CLEAR)
        looks.append(np.where(is_plain & (person.heads.seen[..., 0, 0] > 0), belief.argmax(-1), -1))
    return np.hstack(looks)
