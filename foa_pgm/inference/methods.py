"""The methods of inference. Each takes the fields of `Graph`, so `viterbi(*graph)` works too."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .approximate import propagation as approximate
from .approximate.coupling import Coupling
from .exact import chain_kernels, chains
from .exact import joint_kernels as kernels
from .exact.pieces import solve
from .exact.run import Chain, Run
from .exact.semirings import LINEAR, MAX, Semiring
from .graph import Graph, checked_potentials


class BestPath(NamedTuple):
    path: NDArray  # (T, K) slots
    score: float  # The path's summed log-potentials.
    method: str


class Marginals(NamedTuple):
    probs: NDArray  # (T, K, M)
    log_likelihood: float
    method: str


class Expectations(NamedTuple):
    """The expected uses of each potential, which is the gradient of the log-likelihood."""

    probs: NDArray
    transition: NDArray  # Shaped as the argument; each person's counts sum to T - 1.
    joint: NDArray | None  # Shaped as the argument; sums to T.
    log_likelihood: float


def viterbi(
    unary: ArrayLike,
    transition: ArrayLike,
    joint: Any = None,
    transition_code: ArrayLike | None = None,
    joint_code: ArrayLike | None = None,
) -> BestPath:
    """The labelling with the highest score."""
    graph = Graph.checked(unary, transition, joint, transition_code, joint_code)
    if isinstance(joint, Coupling):
        return _approximate_path(graph, stand_in(graph))
    return BestPath(*_per_frame(graph, chain_kernels.path, _trace_back, MAX))


def decode(*arrays: Any) -> tuple[BestPath, Marginals]:
    """`viterbi` and `marginals`, which for a `Coupling` share their work. Its score is NaN."""
    graph = Graph.checked(*arrays)
    if not isinstance(graph.joint, Coupling):
        return viterbi(*graph), marginals(*graph)
    alone = stand_in(graph)
    return _approximate_path(graph, alone), marginals(*alone)._replace(method=approximate.METHOD)


def marginals(
    unary: ArrayLike,
    transition: ArrayLike,
    joint: Any = None,
    transition_code: ArrayLike | None = None,
    joint_code: ArrayLike | None = None,
) -> Marginals:
    """Each person's probabilities in each frame, given all frames."""
    graph = Graph.checked(unary, transition, joint, transition_code, joint_code)
    return Marginals(*_per_frame(graph, chain_kernels.marginals, _smooth))


def filtered(
    unary: ArrayLike,
    transition: ArrayLike,
    joint: Any = None,
    transition_code: ArrayLike | None = None,
    joint_code: ArrayLike | None = None,
    *,
    leaving: ArrayLike = 0.0,
) -> Marginals:
    """Each person's probabilities in each frame, given the frames up to it.

    Args:
        leaving: The part of `joint` that belongs to the move out of its frame, such as the next
            step's normaliser. It is left out of that frame's probabilities.
    """
    graph = Graph.checked(unary, transition, joint, transition_code, joint_code)
    if isinstance(joint, Coupling):
        raise ValueError("filtering needs the joint table, not a Coupling")
    tasks = chain_kernels.filtered, lambda run: (None, run.probs)
    return Marginals(
        *_per_frame(graph, *tasks, readout=-checked_potentials("leaving", leaving).ravel())
    )


def log_likelihood(
    unary: ArrayLike,
    transition: ArrayLike,
    joint: Any = None,
    transition_code: ArrayLike | None = None,
    joint_code: ArrayLike | None = None,
) -> float:
    """log Z: the log of the sum of exp(score) over all labellings."""
    graph = _solvable(Graph.checked(unary, transition, joint, transition_code, joint_code))
    if graph.joint is None:
        return chains.solve(graph, chain_kernels.filtered).log_total
    return solve(Chain(graph), LINEAR, lambda run: (None, None))[0]


def expectations(
    unary: ArrayLike,
    transition: ArrayLike,
    joint: Any = None,
    transition_code: ArrayLike | None = None,
    joint_code: ArrayLike | None = None,
) -> Expectations:
    """The E-step: marginals, and expected counts for each transition and joint table."""
    graph = Graph.checked(unary, transition, joint, transition_code, joint_code)
    graph = stand_in(graph) if isinstance(joint, Coupling) else graph

    def read(run: Run) -> tuple[Any, Any]:
        backward, probs = _smooth(run)
        counts = kernels.count_uses(run.ring, run.problem, run.trail, backward)
        return backward, (run.own(probs), *map(np.asarray, counts))

    def shaped_as(counts: NDArray, given: ArrayLike) -> NDArray:
        return counts.ravel()[: np.size(given)].reshape(np.shape(given))

    if graph.joint is None:
        probs, log_total, counts = chains.solve(graph, chain_kernels.expectations)
        return Expectations(probs, shaped_as(np.stack(counts, 1), transition), None, log_total)
    chain = Chain(graph)
    log_total, results = solve(chain, LINEAR, read)
    parts, moves, states = zip(*results)
    return Expectations(
        np.concatenate(parts),
        shaped_as(np.sum(moves, 0), transition),
        shaped_as(chain.padded(np.sum(states, 0)), joint),
        log_total,
    )


def sample(
    unary: ArrayLike,
    transition: ArrayLike,
    joint: Any = None,
    transition_code: ArrayLike | None = None,
    joint_code: ArrayLike | None = None,
    *,
    count: int = 1,
    seed: int = 0,
) -> NDArray:
    """Labellings (count, T, K) drawn from the posterior."""
    graph = _solvable(Graph.checked(unary, transition, joint, transition_code, joint_code))
    random, frames = np.random.default_rng(seed), range(len(graph.unary))
    run = None if graph.joint is None else Run(Chain(graph), LINEAR, frames, frames)
    paths = np.empty((count, *graph.unary.shape[:2]), np.int32)
    for path in paths:
        noise = random.gumbel(size=graph.unary.shape)
        if run is None:
            path[:] = chains.solve(graph, chain_kernels.path, noise=noise).values
        else:
            path[:] = run.own(_trace_back(run, run.layout.split(noise, graph.dtype))[1])
    return paths


def stand_in(graph: Graph) -> Graph:
    """Independent chains with nearly the marginals of a graph that has a `Coupling`."""
    return approximate.stand_in(graph, lambda alone: marginals(*alone).probs)


def _approximate_path(graph: Graph, start: Graph) -> BestPath:
    path = approximate.best_path(graph, start, lambda alone: viterbi(*alone).path)
    return BestPath(path, np.nan, approximate.METHOD)


def _solvable(graph: Graph) -> Graph:
    graph = graph.with_equal_tables_shared()
    return stand_in(graph) if isinstance(graph.joint, Coupling) else graph


def _smooth(run: Run) -> tuple[Any, Any]:
    return kernels.smooth(run.ring, run.problem, run.trail)


def _trace_back(run: Run, noise: NDArray | None = None) -> tuple[Any, Any]:
    return kernels.trace_back(run.ring, run.problem, run.trail, noise)


def _per_frame(
    given: Graph,
    alone: Callable,
    together: Callable,
    ring: Semiring = LINEAR,
    readout: NDArray | None = None,
) -> tuple[NDArray, float, str]:
    """A kernel's output as (T, K, ...), the total over all labellings, and the method's name."""
    graph = _solvable(given)
    if graph.joint is None:
        values, log_total, _ = chains.solve(graph, alone, ring)
        return values, log_total, chains.METHOD if given.joint is None else approximate.METHOD

    def read(run: Run) -> tuple[Any, NDArray]:
        backward, output = together(run)
        return backward, run.own(output)

    log_total, parts = solve(Chain(graph), ring, read, readout)
    return np.concatenate(parts), log_total, "exact joint"
