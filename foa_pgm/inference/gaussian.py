"""Baum-Welch for one chain with normal observations: the job of a general HMM library."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .methods import expectations

_LEAST_VARIANCE, _PRIOR_COUNT = 1e-3, 1e-6  # A state that is never visited keeps its values.


class GaussianChain(NamedTuple):
    """M states and D independent measurements. `start` and `transition` are probabilities."""

    start: NDArray  # (M,)
    transition: NDArray  # (M, M)
    means: NDArray  # (M, D)
    variances: NDArray  # (M, D)

    def improved(self, observations: ArrayLike) -> tuple["GaussianChain", float]:
        """One iteration of EM on (T, D), and the log-likelihood before it."""
        values = np.asarray(observations)
        centre, width = values[0], values.shape[1]  # Moments about it lose less to rounding.
        terms = np.ones((2 * width + 1, len(values)), np.float32)
        terms[:width] = (values - centre).T
        terms[width:-1] = terms[:width] ** 2
        means, precision = self.means - centre, 1 / self.variances
        constant = (np.log(precision / (2 * np.pi)) - precision * means**2).sum(1)
        weights = np.column_stack([precision * means, -precision / 2, constant / 2])
        unary = terms.T @ weights.T.astype(np.float32)
        with np.errstate(divide="ignore"):
            unary[0] += np.log(self.start)
            result = expectations(unary[:, None], np.log(self.transition)[None])

        probs, moves = result.probs[:, 0], result.transition[0] + _PRIOR_COUNT * self.transition
        sums = (terms @ probs).T.astype(float)
        sums += _PRIOR_COUNT * np.column_stack(
            [means, self.variances + means**2, np.ones(len(means))]
        )
        means, squares = np.hsplit(sums[:, :-1] / sums[:, -1:], 2)
        variances = (squares - means**2).clip(_LEAST_VARIANCE)
        moves /= moves.sum(1, keepdims=True)
        return GaussianChain(probs[0], moves, means + centre, variances), result.log_likelihood
