"""Rows in batches of one size, so that a network is compiled once."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from .layers import Values

BATCH = 64


def batches(
    arrays: Sequence[NDArray | None], random: Generator, size: int = BATCH
) -> Callable[[], tuple]:
    """A function that draws the same random rows of each array, for training."""
    count = next(len(array) for array in arrays if array is not None)

    def draw() -> tuple:
        rows = random.integers(count, size=size)
        return tuple(None if array is None else array[rows] for array in arrays)

    return draw


def in_batches(function: Callable[..., Values], *arrays: NDArray, size: int) -> NDArray:
    """`function` of every row, of which there must be one. The last row fills the last batch."""
    count = len(arrays[0])
    picks = np.arange(-(-count // size) * size).clip(max=count - 1).reshape(-1, size)
    return np.concatenate([function(*(array[pick] for array in arrays)) for pick in picks])[:count]
