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

    def improved(self, observations: ArrayLike) -> tuple[GaussianChain, float]:
        """One iteration of EM on (T, D), and the log-likelihood before it."""
        values = np.asarray(observations)
        centre, width = values[0], values.shape[1]  # Moments about it lose less to rounding.
        terms = np.ones((2 * width + 1, len(values)), np.float32)
        np.subtract(values.T, centre[:, None], out=terms[:width])
        np.square(terms[:width], out=terms[width:-1])
        means, precision = (self.means - centre).T, 1 / self.variances.T
        constant = (np.log(precision / (2 * np.pi)) - precision * means**2).sum(0, keepdims=True)
        weights = np.concatenate(
            [precision * means, -precision / 2, constant / 2], dtype=np.float32
        )
        unary = terms.T @ weights
        with np.errstate(divide="ignore"):
            unary[0] += np.log(self.start)
            result = expectations(unary[:, None], np.log(self.transition)[None])

        probs, moves = result.probs[:, 0], result.transition[0] + _PRIOR_COUNT * self.transition
        sums = (terms @ probs).astype(float)
        before = np.concatenate([means, self.variances.T + means**2])
        moments = (sums[:-1] + _PRIOR_COUNT * before) / (sums[-1] + _PRIOR_COUNT)
        means = moments[:width]
        variances = np.maximum(moments[width:] - means**2, _LEAST_VARIANCE)
        moves /= moves.sum(1, keepdims=True)
        return GaussianChain(probs[0], moves, means.T + centre, variances.T), result.log_likelihood
