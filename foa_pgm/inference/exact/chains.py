"""People with no joint factor: each chain is one compiled call."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..graph import Graph, ImpossibleError
from . import chain_kernels as kernels
from .lanes import bucket, lanes_for, pad_to_bucket
from .pieces import in_threads
from .semirings import LINEAR, LOG, MAX, Semiring, headroom

METHOD = "independent chains"
_BLOCK_LENGTH = 16
_LEAST_ROWS = 1024  # Shorter chains share compiled code.
_THREADED = 2**20  # Moves in a chain. Fewer take less time than starting a thread does.


class Answer(NamedTuple):
    values: NDArray  # (T, K, ...)
    log_total: float
    counts: list[NDArray]  # For each person, where the task gives them.


def solve(graph: Graph, task: Callable, ring: Semiring = LINEAR, noise: Any = None) -> Answer:
    """A task of `chain_kernels` for everyone. `noise` is shaped as `unary`."""
    frames, people, slots = graph.unary.shape
    # Short lanes need many laps to agree. Best paths merge sooner than filters forget.
    lanes = lanes_for(frames, 64 if frames > 4096 else 32 if ring is MAX else 16)
    blocks = -(-frames // (lanes * _BLOCK_LENGTH))
    rows = max(_LEAST_ROWS, bucket(blocks) * lanes * _BLOCK_LENGTH)
    dtype, is_path = graph.dtype, task is kernels.path
    values = np.empty((frames, people), np.int32) if is_path else np.empty(graph.unary.shape, dtype)

    def one(person: int) -> tuple[float, Any]:
        unary, transition = graph.unary[:, person], graph.transition[:, person]
        # Plain probabilities are faster than logs. A frame's mass is at least exp(-contrast).
        safe = ring is not LINEAR or 2 * _contrast(unary, transition) < headroom(dtype, slots)
        totals, output, *counts = kernels.solve(
            kernels.Plan(task, ring if safe else LOG, lanes, _BLOCK_LENGTH),
            np.int32(frames),
            _padded(unary, rows, dtype),
            pad_to_bucket(transition).astype(dtype),
            _padded(graph.transition_code, rows, np.int32) if len(transition) > 1 else None,
            None if noise is None else _padded(noise[:, person], rows, dtype),
        )
        by_lane = np.asarray(output)[:blocks].swapaxes(0, 1)
        values[:, person] = by_lane.reshape(-1, *values.shape[2:])[-frames:]
        return float(np.asarray(totals)[:blocks].sum(dtype=np.float64)), counts

    each: Any = in_threads if people > 1 and frames * slots**2 > _THREADED else map
    totals, counts = zip(*each(one, range(people)))
    if sum(totals) == -math.inf:
        if task is not kernels.filtered:
            solve(graph, kernels.filtered)  # Its error names the frame.
        raise ImpossibleError(int((values.sum(-1) == 0).any(1).argmax()))
    return Answer(values, sum(totals), [np.asarray(own) for some in counts for own in some])


def _padded(array: NDArray, rows: int, dtype: Any) -> NDArray:
    """With more rows, left unset. It starts on a cache line, or JAX would copy it."""
    size = rows * array[0].size
    spare = np.empty(size + 16, dtype)
    start = -spare.__array_interface__["data"][0] % 64 // spare.itemsize
    whole = spare[start : start + size].reshape(rows, *array.shape[1:])
    whole[: len(array)] = array
    return whole


def _contrast(unary: NDArray, transition: NDArray) -> float:
    """The range of the moves between slots that are ever possible."""
    least = transition.min()
    if least == -np.inf:
        live = unary.max(0) > -np.inf
        least = transition.min(where=live & live[:, None], initial=np.inf)
    return math.inf if math.isinf(least) else transition.max() - least
