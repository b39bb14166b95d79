"""Averages over the frames in which a head points much the same way, and at much the same time."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .window import RARE_POSE

_CELL, _CELLS = np.array([3.0, 3.0]), np.array([61, 25])  # Degrees, and counts, of pan and tilt.
_BLOCK_SECONDS, _MOST_BLOCKS = 20, 400


class PoseGrid:
    """Kernel regression on a grid of time, pan and tilt. It assumes nothing about the room."""

    def __init__(self, pose: NDArray, seen: NDArray, step: float) -> None:
        middle = (pose * seen).sum(0) / seen.sum(0).clip(1)
        cell = (np.rint((pose - middle) / _CELL).astype(int) + _CELLS // 2).clip(0, _CELLS - 1)
        self._block = max(_BLOCK_SECONDS, len(pose) * step / _MOST_BLOCKS)
        block = (np.arange(len(pose)) * step / self._block).astype(int)
        self._shape = (block[-1] + 1, *_CELLS)
        self._index = np.ravel_multi_index((block, *cell.T), self._shape)
        self._seconds = seen[:, :1] * step

    def means(self, values: NDArray, spans: Sequence[float]) -> list[NDArray]:
        """(T, C) for each span: the standard deviation, in seconds, of the kernel over time."""
        weighted = np.column_stack([values * self._seconds, self._seconds])
        size = np.prod(self._shape)
        grid = np.stack([np.bincount(self._index, w, size) for w in weighted.T], dtype="f4")
        grid = _kernel(_CELLS[0], 1.3) @ grid.reshape(-1, *_CELLS) @ _kernel(_CELLS[1], 1.0)
        grid = grid.reshape(len(weighted.T), self._shape[0], -1)
        smoothed = (_kernel(self._shape[0], span / self._block) @ grid for span in spans)
        sums = (totals.reshape(-1, size)[:, self._index].T for totals in smoothed)
        return [total[:, :-1] / (total[:, -1:] + RARE_POSE) for total in sums]


def _kernel(size: int, deviation: float) -> NDArray:
    gaps = np.subtract.outer(np.arange(size), np.arange(size)) / deviation
    return np.where(np.abs(gaps) < 4, np.exp(-(gaps.clip(-4, 4) ** 2) / 2), 0).astype(np.float32)
