"""Prediction-powered inference for a mean over time. Arrays in, arrays out.

The uncoded time is the model's mean there, times a tuned weight, plus the coder's mean difference
from that in the sample (Angelopoulos, Duchi and Zrnic 2023). Coded time is known, and has no error.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .dependence import Dependence, stretch_starts

LEVEL = 0.9
Z = NormalDist().inv_cdf((1 + LEVEL) / 2)
FEWEST_STRETCHES = 3
_BORROWED = 3  # Stretches' worth of belief that the model knows where its errors are.
_TINY = 1e-12


class Estimate(NamedTuple):
    """The arrays have an entry for each series."""

    value: NDArray
    low: NDArray
    high: NDArray
    standard_error: NDArray
    predicted: NDArray
    seconds: float
    coded_seconds: float
    stretches: int


def shares(
    predicted: NDArray, sampled: NDArray, settled: NDArray, seconds: NDArray, step: float
) -> Estimate:
    """The mean of each series, which in truth is from 0 to 1 in each frame.

    With too few stretches, the interval is all that the uncoded time leaves possible.

    Args:
        predicted: (time, series), by the model.
        sampled: The truth in a random sample, and elsewhere NaN.
        settled: Likewise in frames that were chosen in any other way. They speak only for
            themselves.
        seconds: (time,): how much each frame counts.
        step: The time from frame to frame.
    """
    is_sampled, is_settled = (~np.isnan(one).any(1) for one in (sampled, settled))
    coded, uncoded = seconds * (is_sampled & ~is_settled), seconds * ~(is_sampled | is_settled)
    starts, total = stretch_starts(coded > 0), seconds.sum() or np.nan
    truth = np.nan_to_num(np.where(is_sampled[:, None], sampled, settled))

    rest = np.outer([np.nan, 0, 1, np.nan], np.ones(predicted.shape[1]))
    if not uncoded.any():
        rest[:] = 0
    elif len(starts):
        estimated = _of_uncoded(predicted, truth, coded, uncoded, starts, step)
        rest[0] = estimated[0]
        rest = estimated if len(starts) >= FEWEST_STRETCHES else rest
    value, low, high = ((seconds - uncoded) @ truth + uncoded.sum() * rest[:3]) / total
    error, model = uncoded.sum() * rest[3] / total, seconds @ predicted / total
    return Estimate(value, low, high, error, model, seconds.sum(), coded.sum(), len(starts))


def ratio(above: Estimate, below: Estimate) -> Estimate:
    """Of two shares of different time. The ends of their intervals combine on a log scale."""
    with np.errstate(divide="ignore", invalid="ignore"):
        value = above.value / below.value
        down = np.hypot(np.log(above.value / above.low), np.log(below.high / below.value))
        up = np.hypot(np.log(above.high / above.value), np.log(below.value / below.low))
        numbers = [
            value,
            np.fmax(value / np.exp(down), above.low / below.high),
            np.fmin(value * np.exp(up), above.high / below.low),
            np.hypot(above.standard_error, value * below.standard_error) / below.value,
            above.predicted / below.predicted,
        ]
    value, low, high, error, predicted = np.where(np.isfinite(numbers), numbers, np.nan)
    least = min(above, below, key=lambda one: one.seconds)
    return least._replace(
        value=value, low=low, high=high, standard_error=error, predicted=predicted
    )


def _of_uncoded(
    predicted: NDArray,
    truth: NDArray,
    coded: NDArray,
    uncoded: NDArray,
    starts: NDArray,
    step: float,
) -> NDArray:
    """The value, low, high and standard error of the uncoded time's mean."""
    count, coded, uncoded = len(starts), coded / coded.sum(), uncoded / uncoded.sum()
    trust = _tuned_weight(predicted, truth, coded, count)
    errors = truth - trust * predicted
    centred = errors - coded @ errors
    dependence = Dependence.of(centred, coded, count, step)
    weights = dependence.standing_for(coded, uncoded)
    value = (trust * uncoded @ predicted + weights @ errors).clip(0, 1)

    # The sample's own mean hides some of the spread, and so does the tuning.
    hidden = (1 - dependence.variance(coded)) * (1 - 0.5 / count)
    spread = (coded @ centred**2).sum() / max(hidden, _TINY)
    # A series has more of it if its errors add up within stretches, or if the model is unsure.
    seen = (np.add.reduceat(coded[:, None] * centred, starts) ** 2).sum(0) + _TINY
    corrected = (value + trust * (predicted - uncoded @ predicted)).clip(0, 1)
    expected = uncoded @ (corrected * (1 - corrected)) + _TINY
    parts = count * seen / seen.sum() + _BORROWED * expected / expected.sum()
    scale = dependence.variance(weights - uncoded)
    error = np.sqrt(scale * spread * parts / (count + _BORROWED))
    down, up = (_reach(room, error, scale) for room in (value, 1 - value))
    return np.array([value, value - down, value + up, (down + up) / (2 * Z)])


def _tuned_weight(predicted: NDArray, truth: NDArray, coded: NDArray, stretches: int) -> float:
    """The one that leaves the least variance: near 1 for a good model, and 0 for a useless one."""
    varying = predicted - coded @ predicted
    slope = (coded @ (varying * truth)).sum() / ((coded @ varying**2).sum() + 1e-6)
    return float(np.clip(slope, 0, 2))


def _reach(room: NDArray, error: NDArray, scale: float) -> NDArray:
    """How far an interval goes to a side on which the share has this much room.

    As in Wilson's interval, the variance is that of the share at the far end, which matters for a
    rare target. And a sample with no error in it does not show that the model makes none.
    """
    skew = Z**2 * scale * (2 * room - 1).clip(0) / 2
    unseen = room * Z**2 * scale / (1 + Z**2 * scale)
    return np.maximum(skew + np.hypot(skew, Z * error), unseen).clip(max=room)
