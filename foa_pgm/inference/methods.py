"""The methods of inference. Each takes the fields of `Graph`, so `viterbi(*graph)` works too."""

from typing import Any, NamedTuple

import jax
import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import approximate, kernels
from .coupling import Coupling
from .graph import Graph
from .run import Run
from .semirings import MAX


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
    run = Run(graph, MAX)
    path = kernels.trace_back(MAX, run.problem, run.trail, None)
    return BestPath(run.by_person(path), run.log_total, run.method)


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
    run = _run(Graph.checked(unary, transition, joint, transition_code, joint_code))
    _, probs = kernels.smooth(run.ring, run.problem, run.trail)
    return Marginals(run.by_person(probs), run.log_total, run.method)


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
    run = Run(graph, readout=-np.ravel(leaving))
    assert run.probs is not None
    return Marginals(run.by_person(run.probs), run.log_total, run.method)


def log_likelihood(
    unary: ArrayLike,
    transition: ArrayLike,
    joint: Any = None,
    transition_code: ArrayLike | None = None,
    joint_code: ArrayLike | None = None,
) -> float:
    """log Z: the log of the sum of exp(score) over all labellings."""
    return _run(Graph.checked(unary, transition, joint, transition_code, joint_code)).log_total


def expectations(
    unary: ArrayLike,
    transition: ArrayLike,
    joint: Any = None,
    transition_code: ArrayLike | None = None,
    joint_code: ArrayLike | None = None,
) -> Expectations:
    """The E-step: marginals, and expected counts for each transition and joint table."""
    graph = Graph.checked(unary, transition, joint, transition_code, joint_code)
    run = _run(graph)
    backward, probs = kernels.smooth(run.ring, run.problem, run.trail)
    moves, states = kernels.count_uses(run.ring, run.problem, run.trail, backward)

    def shaped_as(counts: jax.Array, given: ArrayLike) -> NDArray:
        return np.array(counts).ravel()[: np.size(given)].reshape(np.shape(given))

    return Expectations(
        run.by_person(probs),
        shaped_as(moves, transition),
        None if run.independent else shaped_as(states, joint),
        run.log_total,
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
    run = _run(Graph.checked(unary, transition, joint, transition_code, joint_code))
    random, like = np.random.default_rng(seed), run.problem.inputs.unary
    paths = np.empty((count, run.frames, run.people), np.int32)
    for path in paths:
        noise = random.gumbel(size=like.shape).astype(like.dtype)
        path[:] = run.by_person(kernels.trace_back(run.ring, run.problem, run.trail, noise))
    return paths


def stand_in(graph: Graph) -> Graph:
    """Independent chains with nearly the marginals of a graph that has a `Coupling`."""
    return approximate.stand_in(graph, lambda alone: marginals(*alone).probs)


def _run(graph: Graph) -> Run:
    if not isinstance(graph.joint, Coupling):
        return Run(graph)
    run = Run(stand_in(graph))
    run.method = approximate.METHOD
    return run
