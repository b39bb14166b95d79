"""The methods of inference. Each takes the fields of `Graph`, so `viterbi(*graph)` works too.

Called with plain arrays, they check their input and give NumPy arrays. Under `jax.jit`, `jax.vmap`
or `jax.grad` they cannot raise, so a NaN gives NaN scores and a path of -1.
"""

from numpy.typing import ArrayLike, NDArray

from .approximate.solver import Approximate
from .exact.independent import Independent
from .exact.joint import Exact
from .exact.traced import Traced
from .graph import Coupling, Graph, checked_indices, checked_potentials, is_traced
from .results import BestPath, Expectations, Marginals
from .solver import Solver

type Joint = ArrayLike | Coupling | None
type Code = ArrayLike | None


def solver_for(graph: Graph) -> Solver:
    if isinstance(graph.joint, Coupling):
        if is_traced(*graph, *graph.joint):
            raise ValueError("a Coupling cannot be traced; give the joint table")
        return Approximate()
    if is_traced(*graph):
        return Traced()
    return Independent() if graph.joint is None else Exact()


def viterbi(
    unary: ArrayLike,
    transition: ArrayLike,
    joint: Joint = None,
    transition_code: Code = None,
    joint_code: Code = None,
) -> BestPath:
    """The labelling with the highest score."""
    graph = Graph.checked(unary, transition, joint, transition_code, joint_code)
    return solver_for(graph).best_path(graph)


def marginals(
    unary: ArrayLike,
    transition: ArrayLike,
    joint: Joint = None,
    transition_code: Code = None,
    joint_code: Code = None,
) -> Marginals:
    """Each chain's probabilities in each frame, given all frames."""
    graph = Graph.checked(unary, transition, joint, transition_code, joint_code)
    return solver_for(graph).marginals(graph)


def filtered(
    unary: ArrayLike,
    transition: ArrayLike,
    joint: Joint = None,
    transition_code: Code = None,
    joint_code: Code = None,
    *,
    leaving: ArrayLike | None = None,
) -> Marginals:
    """Each chain's probabilities in each frame, given the frames up to it.

    Args:
        leaving: The part of `joint`, or with none of `unary`, that belongs to the move out of its
            frame, such as the next step's normaliser. It is left out of that frame's probabilities.
    """
    graph = Graph.checked(unary, transition, joint, transition_code, joint_code)
    left_out = None if leaving is None else checked_potentials("leaving", leaving)
    return solver_for(graph).filtered(graph, left_out)


def log_likelihood(
    unary: ArrayLike,
    transition: ArrayLike,
    joint: Joint = None,
    transition_code: Code = None,
    joint_code: Code = None,
) -> float:
    """log Z: the log of the sum of exp(score) over all labellings."""
    graph = Graph.checked(unary, transition, joint, transition_code, joint_code)
    return solver_for(graph).log_likelihood(graph)


def expectations(
    unary: ArrayLike,
    transition: ArrayLike,
    joint: Joint = None,
    transition_code: Code = None,
    joint_code: Code = None,
) -> Expectations:
    """The E-step: marginals, and expected counts for each transition and joint table."""
    graph = Graph.checked(unary, transition, joint, transition_code, joint_code)
    counts = solver_for(graph).expectations(graph)
    if transition_code is None:
        counts = counts._replace(transition=counts.transition[0])
    if joint_code is None and counts.joint is not None:
        counts = counts._replace(joint=counts.joint[0])
    return counts


def sample(
    unary: ArrayLike,
    transition: ArrayLike,
    joint: Joint = None,
    transition_code: Code = None,
    joint_code: Code = None,
    *,
    count: int = 1,
    seed: int = 0,
) -> NDArray:
    """Labellings (count, T, K) drawn from the posterior."""
    graph = Graph.checked(unary, transition, joint, transition_code, joint_code)
    return solver_for(graph).sample(graph, count, seed)


def score(
    path: ArrayLike,
    unary: ArrayLike,
    transition: ArrayLike,
    joint: ArrayLike | None = None,
    transition_code: Code = None,
    joint_code: Code = None,
) -> float:
    """The summed log-potentials of one labelling: `path` (T, K) holds slots."""
    graph = Graph.checked(unary, transition, joint, transition_code, joint_code)
    slots = checked_indices("path", path, graph.unary.shape[:2], graph.unary.shape[2])
    if is_traced(slots, *graph):
        return Traced().score(graph, slots)
    return float(graph.score(slots))
