"""What the methods of inference give: NumPy arrays and floats, or JAX's own under a trace."""

from typing import NamedTuple

import jax
from numpy.typing import NDArray


@jax.tree_util.register_static
class Method(str):
    """The name of the solver that ran. It is static, so a compiled function can return it."""


class BestPath(NamedTuple):
    path: NDArray  # (T, K) slots
    score: float  # The path's summed log-potentials.
    method: Method


class Marginals(NamedTuple):
    probs: NDArray  # (T, K, M)
    log_likelihood: float
    method: Method


class Expectations(NamedTuple):
    """The expected uses of each potential, which is the gradient of the log-likelihood."""

    probs: NDArray
    transition: NDArray  # Shaped as the argument; each chain's counts sum to T - 1.
    joint: NDArray | None  # Shaped as the argument; sums to T.
    log_likelihood: float
