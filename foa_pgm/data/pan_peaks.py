"""Peaks in a person's pan, and the people that they stand for (Stiefelhagen, 5.1 and 6.3.1)."""

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.scene.scene import UNFOCUSED


def partners(meeting: xr.Dataset, person: int) -> NDArray:
    """The other people as indices of candidates, from right to left; if none, the other targets."""
    roles, allowed = meeting["role"].values, meeting["allowed"].values[person]
    people = allowed & (roles == "person")
    chosen = np.flatnonzero(people if people.any() else allowed & (roles != UNFOCUSED))
    return chosen[np.argsort(meeting["direction"].values[person, chosen, 0], kind="stable")]


def k_means(values: NDArray, count: int) -> NDArray:
    """Rising centres. Starts at even quantiles and at even angles, and keeps the tighter result."""
    middles = (np.arange(count) + 0.5) / count
    low, high = np.quantile(values, [0.02, 0.98])
    starts = np.quantile(values, middles), low + (high - low) * middles
    results = [_lloyd(values, centres) for centres in starts]
    return min(results, key=lambda centres: np.var(values - centres[nearest(values, centres)]))


def nearest(values: NDArray, centres: NDArray) -> NDArray:
    return np.searchsorted((centres[1:] + centres[:-1]) / 2, values)


def _lloyd(values: NDArray, centres: NDArray) -> NDArray:
    for _ in range(100):
        cluster = nearest(values, centres)
        sizes, sums = (np.bincount(cluster, w, len(centres)) for w in (None, values))
        centres, before = np.sort(np.where(sizes > 0, sums / sizes.clip(1), centres)), centres
        if np.allclose(centres, before):
            break
    return centres
