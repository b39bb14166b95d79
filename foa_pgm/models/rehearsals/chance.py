"""Random draws and runs of values that rehearsals share."""

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.signal import lfilter


def log_uniform(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def wandering(random: Generator, frames: int, frames_remembered: float) -> NDArray:
    """(frames, 2): noise of unit variance that lasts."""
    memory = np.exp(-1 / frames_remembered)
    noise = random.normal(size=(frames, 2))
    noise[1:] *= np.sqrt(1 - memory**2)
    return lfilter([1], [1, -memory], noise, axis=0)


def spells(random: Generator, frames: int, mean_frames: float) -> NDArray:
    """The number of each frame's spell, for spells of log-normal length."""
    lengths = np.rint(mean_frames * random.lognormal(-0.25, 0.7, frames)).clip(1)
    return np.searchsorted(lengths.cumsum(), np.arange(frames), side="right")


def run_numbers(values: NDArray) -> NDArray:
    """The number of each frame's run of equal values."""
    return np.append(0, np.cumsum(values[1:] != values[:-1]))


def some_runs(random: Generator, values: NDArray, share: float) -> NDArray:
    """Whether each frame is in one of a random share of the runs."""
    run = run_numbers(values)
    return (random.random(run[-1] + 1) < share)[run]


def held(values: NDArray, known: NDArray, default: int) -> NDArray:
    """Each unknown value replaced by the last known one."""
    return pd.Series(values).where(known).ffill().fillna(default).to_numpy(int)
