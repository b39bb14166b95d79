"""The methods of inference. Each takes the fields of `Graph`, so `viterbi(*graph)` works too."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import approximate, kernels
from .coupling import Coupling
from .graph import Graph
from .pieces import solve
from .run import Chain, Run
from .semirings import LINEAR, MAX, Semiring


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
        return decode(*graph)[0]
    return BestPath(
        *_per_frame(graph, lambda run: kernels.trace_back(MAX, run.problem, run.trail, None), MAX)
    )


def decode(*arrays: Any) -> tuple[BestPath, Marginals]:
    """`viterbi` and `marginals`, which for a `Coupling` share their work. Its score is NaN."""
    graph = Graph.checked(*arrays)
    if not isinstance(graph.joint, Coupling):
        return viterbi(*graph), marginals(*graph)
    chains = stand_in(graph)
    path = approximate.best_path(graph, chains, lambda alone: viterbi(*alone).path)
    method = approximate.METHOD
    return BestPath(path, np.nan, method), marginals(*chains)._replace(method=method)


def marginals(
    unary: ArrayLike,
    transition: ArrayLike,
    joint: Any = None,
    transition_code: ArrayLike | None = None,
    joint_code: ArrayLike | None = None,
) -> Marginals:
    """Each person's probabilities in each frame, given all frames."""
    graph = Graph.checked(unary, transition, joint, transition_code, joint_code)
    return Marginals(*_per_frame(graph, _smooth))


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
    return Marginals(*_per_frame(graph, lambda run: (None, run.probs), readout=-np.ravel(leaving)))


def log_likelihood(
    unary: ArrayLike,
    transition: ArrayLike,
    joint: Any = None,
    transition_code: ArrayLike | None = None,
    joint_code: ArrayLike | None = None,
) -> float:
    """log Z: the log of the sum of exp(score) over all labellings."""
    graph = Graph.checked(unary, transition, joint, transition_code, joint_code)
    return solve(_chain(graph), LINEAR, lambda run: (None, None))[0]


def expectations(
    unary: ArrayLike,
    transition: ArrayLike,
    joint: Any = None,
    transition_code: ArrayLike | None = None,
    joint_code: ArrayLike | None = None,
) -> Expectations:
    """The E-step: marginals, and expected counts for each transition and joint table."""
    graph = Graph.checked(unary, transition, joint, transition_code, joint_code)
    chain = _chain(graph, counted=True)

    def read(run: Run) -> tuple[Any, Any]:
        backward, probs = _smooth(run)
        counts = kernels.count_uses(run.ring, run.problem, run.trail, backward)
        return backward, (run.own(probs), *map(np.asarray, counts))

    def shaped_as(counts: NDArray, given: ArrayLike) -> NDArray:
        return counts.ravel()[: np.size(given)].reshape(np.shape(given))

    log_total, results = solve(chain, LINEAR, read)
    probs, moves, states = zip(*results)
    return Expectations(
        chain.by_person(np.concatenate(probs)),
        shaped_as(np.sum(moves, 0), transition),
        None if chain.independent else shaped_as(chain.padded(np.sum(states, 0)), joint),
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
    chain = _chain(Graph.checked(unary, transition, joint, transition_code, joint_code))
    run = Run(chain, LINEAR, range(len(chain.unary)), range(len(chain.unary)))
    random, like = np.random.default_rng(seed), run.problem.inputs.unary
    paths = np.empty((count, chain.length, chain.people), np.int32)
    for path in paths:
        noise = run.layout.split(random.gumbel(size=chain.unary.shape), like.dtype)
        path[:] = chain.by_person(
            run.own(kernels.trace_back(run.ring, run.problem, run.trail, noise)[1])
        )
    return paths


def stand_in(graph: Graph) -> Graph:
    """Independent chains with nearly the marginals of a graph that has a `Coupling`."""
    return approximate.stand_in(graph, lambda alone: marginals(*alone).probs)


def _chain(graph: Graph, counted: bool = False) -> Chain:
    chain = Chain(stand_in(graph) if isinstance(graph.joint, Coupling) else graph)
    if not counted:
        chain.share_equal_tables()
    return chain


def _smooth(run: Run) -> tuple[Any, Any]:
    return kernels.smooth(run.ring, run.problem, run.trail)


def _per_frame(
    graph: Graph, kernel: Callable, ring: Semiring = LINEAR, readout: NDArray | None = None
) -> tuple[NDArray, float, str]:
    """A kernel's output as (T, K, ...), the total over all labellings, and the method's name."""
    chain = _chain(graph)

    def read(run: Run) -> tuple[Any, NDArray]:
        backward, output = kernel(run)
        return backward, run.own(output)

    log_total, parts = solve(chain, ring, read, readout)
    method = "independent chains" if chain.independent else "exact joint"
    method = approximate.METHOD if isinstance(graph.joint, Coupling) else method
    return chain.by_person(np.concatenate(parts)), log_total, method
