"""A face that is lost as it turns from the camera is still turned that way."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foa_pgm.data.meeting import DOUBTED
from foa_pgm.scene.geometry import wrap

from .sightings import bearing_gaps

_SIDEWAYS, _PROFILE, _BEHIND, _BOWED = 45, 58, 110, -35  # Degrees of pan, and the last of tilt.
_TURNING = 30  # Degrees in a second.
_STAYED = 1.5  # Face heights. Whoever moves further has walked off.
_SHORTEST, _LONGEST, _UNCONFIRMED = 0.3, 60, 2  # Seconds; the last where no like pose follows.
_CONFIDENCE = 0.4


def with_turns_away(own: NDArray, times: NDArray) -> NDArray:
    """One person's sightings, and more with a score of 0. `times` are all the frames'."""
    sure, added = own[own["confidence"] >= DOUBTED], []
    pan, tilt = sure["head"].T
    # Just before a face is lost, the little that is left of it reads as a smaller turn.
    turns = pd.Series(np.abs(pan), pd.to_timedelta(sure["time"], "s"))
    pan = np.where(turns > _SIDEWAYS, np.sign(pan) * turns.rolling("1s").max(), pan)
    turned = (np.abs(pan) > _PROFILE) | (tilt < _BOWED)
    pauses = np.diff(sure["time"], append=times[-1] + 1e-3)
    for last in np.flatnonzero(turned & (pauses > _SHORTEST)).tolist():
        before, after = sure[last], sure[min(last + 1, len(sure) - 1)]
        earlier = sure[np.searchsorted(sure["time"], before["time"] - 1)]
        if bearing_gaps(earlier["bearing"], before["bearing"]) > _STAYED:
            continue
        returns = last + 1 < len(sure) and turned[last + 1] and pauses[last] < _LONGEST
        returns = returns and bearing_gaps(before["bearing"], after["bearing"]) < _STAYED
        seconds = pauses[last] if returns else min(pauses[last], _UNCONFIRMED)
        first, end = np.searchsorted(times, before["time"] + np.array([1e-4, seconds - 1e-4]))
        rows = np.repeat(before, end - first)
        rows["time"], rows["gaze"] = times[first:end], np.nan
        rows["score"], rows["confidence"] = 0, _CONFIDENCE
        if abs(pan[last]) > _PROFILE:
            ends = pan[last], after["head"][0] if returns else np.sign(pan[last]) * _BEHIND
            rows["head"][:, 0] = _pans(rows["time"] - before["time"], seconds, *ends)
        added.append(rows)
    rows = np.concatenate([*added, own])
    return rows[np.unique(rows["time"], return_index=True)[1]]


def _pans(elapsed: NDArray, seconds: float, start: float, end: float) -> NDArray:
    side = np.sign(start)
    if side * end < -_PROFILE:  # It came back from the other side, so it went right round.
        return wrap(np.interp(elapsed, [0, seconds], [start, end + 360 * side]))
    reach = np.minimum(
        side * start + _TURNING * elapsed, side * end + _TURNING * (seconds - elapsed)
    )
    return side * reach.clip(max=_BEHIND)
