"""The solver for chains with no joint factor: each is one compiled call."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..graph import Graph, ImpossibleError
from ..results import BestPath, Expectations, Marginals, Method
from ..solver import Solver
from . import chain_kernels as kernels
from .lanes import pad_to_bucket
from .pieces import in_threads
from .semirings import LINEAR, LOG, MAX, Semiring, headroom

_THREADED = 2**20  # Moves in a chain. Fewer take less time than starting a thread does.


@dataclass(frozen=True)
class Independent(Solver):
    """Exact, where nothing ties the chains together."""

    method = Method("independent chains")

    def best_path(self, graph: Graph) -> BestPath:
        path, score, _ = _solve(graph.with_equal_tables_shared(), kernels.path, MAX)
        return BestPath(path, score, self.method)

    def marginals(self, graph: Graph) -> Marginals:
        probs, log_total, _ = _solve(graph.with_equal_tables_shared(), kernels.marginals)
        return Marginals(probs, log_total, self.method)

    def filtered(self, graph: Graph, leaving: NDArray | None = None) -> Marginals:
        probs, log_total, _ = _solve(graph.with_equal_tables_shared(), kernels.filtered)
        if leaving is not None:
            probs *= np.exp(-leaving)
            probs /= probs.sum(-1, keepdims=True)
        return Marginals(probs, log_total, self.method)

    def log_likelihood(self, graph: Graph) -> float:
        return self.filtered(graph).log_likelihood

    def expectations(self, graph: Graph) -> Expectations:
        probs, log_total, moves = _solve(graph, kernels.expectations)
        return Expectations(probs, np.stack(moves, 1)[: len(graph.transition)], None, log_total)

    def sample(self, graph: Graph, count: int, seed: int) -> NDArray:
        graph, random = graph.with_equal_tables_shared(), np.random.default_rng(seed)
        paths = np.empty((count, *graph.unary.shape[:2]), np.int32)
        for path in paths:
            noise = random.gumbel(size=graph.unary.shape)
            path[:] = _solve(graph, kernels.path, noise=noise).values
        return paths


class _Answer(NamedTuple):
    values: NDArray  # (T, K, ...)
    log_total: float
    counts: list[NDArray]  # For each chain, where the task gives them.


def _solve(
    graph: Graph, task: Callable, ring: Semiring = LINEAR, noise: NDArray | None = None
) -> _Answer:
    """A task of `chain_kernels` for every chain. `noise` is shaped as `unary`."""
    frames, chains, slots = graph.unary.shape
    plan, dtype, is_path = (
        kernels.Plan.choose(task, ring, frames),
        graph.dtype,
        task is kernels.path,
    )
    blocks, rows = plan.blocks(frames), plan.rows(frames)
    values = np.empty((frames, chains), np.int32) if is_path else np.empty(graph.unary.shape, dtype)

    def one(chain: int) -> tuple[float, list]:
        unary, transition = graph.unary[:, chain], graph.transition[:, chain]
        # Plain probabilities are faster than logs. A frame's mass is at least exp(-contrast).
        safe = ring is not LINEAR or 2 * _contrast(unary, transition) < headroom(dtype, slots)
        totals, output, *counts = kernels.solve(
            plan if safe else plan._replace(ring=LOG),
            np.int32(frames),
            _padded(unary, rows, dtype),
            pad_to_bucket(transition).astype(dtype),
            _padded(graph.transition_code, rows, np.int32) if len(transition) > 1 else None,
            None if noise is None else _padded(noise[:, chain], rows, dtype),
        )
        values[:, chain] = plan.in_order(np.asarray(output), frames)
        return float(np.asarray(totals)[:blocks].sum(dtype=np.float64)), counts

    is_long = chains > 1 and frames * slots**2 > _THREADED
    totals, counts = zip(*(in_threads(one, range(chains)) if is_long else map(one, range(chains))))
    if sum(totals) == -math.inf:
        if task is not kernels.filtered:
            _solve(graph, kernels.filtered)  # Its error names the frame.
        raise ImpossibleError(int((values.sum(-1) == 0).any(1).argmax()))
    return _Answer(values, sum(totals), [np.asarray(own) for some in counts for own in some])


def _padded(array: NDArray, rows: int, dtype: DTypeLike) -> NDArray:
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
