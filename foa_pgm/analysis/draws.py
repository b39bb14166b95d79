"""Labellings drawn from a focus's probabilities, with errors that last as real ones do."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.data.focus import indices_of
from foa_pgm.data.meeting import edges_of


class Persistence(NamedTuple):
    """A model's own samples treat its errors as brief, and give intervals far too narrow.

    Attributes:
        seconds: The mean time for which a person's random draw is kept.
        bias: The standard deviation of an error in log-odds that lasts the whole meeting, for each
            person and target. benchmarks/measures.py chose both.
    """

    seconds: float = 4.0
    bias: float = 0.75


def draws(focus: xr.Dataset, count: int, seed: int, errors: Persistence) -> Iterator[NDArray]:
    """Indices of candidates (time, person). Without `bias`, each frame has its own marginals."""
    random, path = np.random.default_rng(seed), indices_of(focus)
    probability = np.nan_to_num(focus["probability"].values).swapaxes(0, 1).copy()
    fresh = -np.expm1(-np.diff(edges_of(focus)) / errors.seconds)
    for _ in range(count):
        drawn = np.empty_like(path)
        for person, weights in enumerate(probability):
            spell = np.cumsum(random.random(len(fresh)) < fresh)
            # The least of exponential variates with these rates is a categorical draw.
            luck = 1 / random.standard_exponential((spell[-1] + 1, weights.shape[1]))
            luck *= random.lognormal(0, errors.bias, weights.shape[1])
            drawn[:, person] = (weights * luck.astype(np.float32)[spell]).argmax(1)
        yield np.where(path >= 0, drawn, -1)
