"""The solver for a joint table: one chain over everyone's states together."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from jax import Array
from numpy.typing import NDArray

from ..graph import Graph
from ..results import BestPath, Expectations, Marginals, Method
from ..solver import Solver
from . import joint_kernels as kernels
from .forward_pass import ForwardPass, JointChain
from .pieces import solve_in_pieces
from .semirings import LINEAR, MAX, Semiring


@dataclass(frozen=True)
class Exact(Solver):
    """Its cost grows with the product of the chains' sizes."""

    method = Method("exact joint")

    def best_path(self, graph: Graph) -> BestPath:
        return BestPath(*_per_frame(graph, MAX, _trace_back), self.method)

    def marginals(self, graph: Graph) -> Marginals:
        return Marginals(*_per_frame(graph, LINEAR, _smooth), self.method)

    def filtered(self, graph: Graph, leaving: NDArray | None = None) -> Marginals:
        readout = np.zeros_like(graph.joint) - (0 if leaving is None else leaving)
        probs, log_total = _per_frame(graph, LINEAR, lambda done: (None, done.probs), readout)
        return Marginals(probs, log_total, self.method)

    def log_likelihood(self, graph: Graph) -> float:
        chain = JointChain(graph.with_equal_tables_shared())
        return solve_in_pieces(chain, LINEAR, lambda done: (None, None))[0]

    def expectations(self, graph: Graph) -> Expectations:
        def read(done: ForwardPass) -> tuple[Array, tuple[NDArray, ...]]:
            backward, probs = _smooth(done)
            counts = kernels.count_uses(done.ring, done.problem, done.trail, backward)
            return backward, (done.own(probs), *map(np.asarray, counts))

        chain = JointChain(graph)
        log_total, pieces = solve_in_pieces(chain, LINEAR, read)
        probs, moves, states = zip(*pieces)
        return Expectations(
            np.concatenate(probs),
            np.sum(moves, 0)[: len(graph.transition)],
            chain.as_tables(np.sum(states, 0)),
            log_total,
        )

    def sample(self, graph: Graph, count: int, seed: int) -> NDArray:
        random, frames = np.random.default_rng(seed), range(len(graph.unary))
        done = ForwardPass(JointChain(graph.with_equal_tables_shared()), LINEAR, frames, frames)
        paths = np.empty((count, *graph.unary.shape[:2]), np.int32)
        for path in paths:
            noise = done.layout.split(random.gumbel(size=graph.unary.shape), graph.dtype)
            path[:] = done.own(_trace_back(done, noise)[1])
        return paths


def _smooth(done: ForwardPass) -> tuple[Array, Array]:
    return kernels.smooth(done.ring, done.problem, done.trail)


def _trace_back(done: ForwardPass, noise: NDArray | None = None) -> tuple[Array, Array]:
    return kernels.trace_back(done.ring, done.problem, done.trail, noise)


def _per_frame(
    graph: Graph, ring: Semiring, finish: Callable, readout: NDArray | None = None
) -> tuple[NDArray, float]:
    """The output of `finish` as (T, K, ...), and the total over all labellings."""

    def read(done: ForwardPass) -> tuple[Array | None, NDArray]:
        backward, output = finish(done)
        return backward, done.own(output)

    chain = JointChain(graph.with_equal_tables_shared())
    log_total, pieces = solve_in_pieces(chain, ring, read, readout)
    return np.concatenate(pieces), log_total
