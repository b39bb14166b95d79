"""Samples and spans, put onto frames by time. Frame i lasts from edges[i] to edges[i + 1]."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foa_pgm.errors import InputError

MAX_HOURS = 48
_ALWAYS_BRIDGED = 0.25  # Seconds.
SLIVER = 1e-5  # Seconds of overlap that are only rounding.


def frame_edges(start: float, end: float, step: float) -> NDArray:
    """Frames of `step` seconds from `start` to `end`; the last may be shorter."""
    if end - start > MAX_HOURS * 3600:
        raise InputError(
            f"times run from {start:g} to {end:g} s, beyond the limit of {MAX_HOURS} hours; "
            "give them in seconds, and remove any stray timestamp"
        )
    count = max(1, int(np.ceil((end - start - SLIVER) / step)))
    return np.round(np.append(start + step * np.arange(count), end), 6)


def middles(edges: NDArray) -> NDArray:
    # Nudged, so that rounding does not decide on which side of a boundary a middle falls.
    return (edges[:-1] + edges[1:]) / 2 + SLIVER


def frame_of(times: NDArray, edges: NDArray) -> NDArray:
    """The frame that holds each time, or else the nearest."""
    return np.clip(np.searchsorted(edges, times, side="right") - 1, 0, len(edges) - 2)


def runs_of(holds: NDArray) -> NDArray:
    """(runs, 2): the first frame of each run in which it holds, and the frame after its last."""
    return np.flatnonzero(np.diff(holds, prepend=False, append=False)).reshape(-1, 2)


def longest_hold(usual: float) -> float:
    """Samples that are usually this far apart have a gap between them if they are any further."""
    return max(1.5 * usual, _ALWAYS_BRIDGED)


def sample_ends(times: NDArray, alone: float) -> NDArray:
    """When each sorted sample stops holding: at the next one, unless a gap lies between.

    Args:
        alone: How long a sample lasts if it is the only one.
    """
    intervals = np.diff(times)
    usual = np.median(intervals) if len(intervals) else alone
    intervals = np.append(intervals, np.inf)
    return times + np.where(intervals <= longest_hold(usual), intervals, usual)


def average(starts: NDArray, ends: NDArray, values: NDArray, edges: NDArray) -> NDArray:
    """Each frame's mean of `values` (samples, ...), weighted by time; NaN where it has none."""
    sample, frame, seconds = _overlaps(starts, ends, edges)
    columns = values.reshape(len(values), -1)
    means = np.full((len(edges) - 1, columns.shape[1]), np.nan)
    for column, mean in zip(columns.T, means.T):
        known = ~np.isnan(parts := column[sample])
        weight = np.bincount(frame, seconds * known, len(mean))
        total = np.bincount(frame, seconds * np.where(known, parts, 0), len(mean))
        np.divide(total, weight, out=mean, where=weight > 0)
    return means.reshape(-1, *values.shape[1:])


def average_angles(starts: NDArray, ends: NDArray, degrees: NDArray, edges: NDArray) -> NDArray:
    """As `average`, on the circle: the mean of 179° and -179° is 180°."""
    radians = np.radians(degrees)
    means = average(starts, ends, np.stack([np.sin(radians), np.cos(radians)], -1), edges)
    return np.degrees(np.arctan2(means[..., 0], means[..., 1]))


def covered(starts: NDArray, ends: NDArray, edges: NDArray) -> NDArray:
    """Whether any of the spans, which may overlap, holds the middle of each frame."""
    times = middles(edges)
    return np.searchsorted(np.sort(starts), times) > np.searchsorted(np.sort(ends), times)


def values_at(spans: pd.DataFrame, column: str, times: NDArray, otherwise: str = "") -> NDArray:
    """The column's value in whichever of the sorted spans holds each time."""
    row = np.searchsorted(spans["start"], times) - 1
    inside = times < np.append(spans["end"], -np.inf)[row]
    return np.where(inside, np.append(spans[column].to_numpy(object), otherwise)[row], otherwise)


def _overlaps(starts: NDArray, ends: NDArray, edges: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    first = frame_of(starts, edges)
    counts = frame_of(ends, edges) - first + 1
    sample = np.repeat(np.arange(len(starts)), counts)
    frame = np.arange(len(sample)) - np.repeat(np.cumsum(counts) - counts - first, counts)
    seconds = np.minimum(ends[sample], edges[frame + 1]) - np.maximum(starts[sample], edges[frame])
    return sample, frame, np.where(seconds > SLIVER, seconds, 0)
