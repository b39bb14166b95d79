"""How errors go together in time. A frame's weight is its seconds, or 0 if it is left out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft, optimize

from foa_pgm.data.timeline import runs_of

_LIFETIMES = 4.0 ** np.arange(-1, 5)  # Seconds for which errors may last.
_LAG_BINS = 16
_NEAR = 0.25  # Of the mean gap between runs of coding.


def stretch_starts(is_coded: NDArray) -> NDArray:
    """Each stretch's first frame. Runs that are unusually near are one stretch with gaps in it."""
    first, after = runs_of(is_coded).T
    usual = (~is_coded).sum() / (len(first) + 1)
    return first[first - np.append(-np.inf, after[:-1]) > _NEAR * usual]


@dataclass(frozen=True)
class Dependence:
    """The correlation between the errors of two frames, as a spectrum of `size` points."""

    spectrum: NDArray
    size: int

    @classmethod
    def of(cls, errors: NDArray, coded: NDArray, stretches: int, step: float) -> Dependence:
        """A mixture of exponential decays, fitted to the variogram of `errors` (time, series)."""
        frames, size = len(coded), fft.next_fast_len(2 * len(coded), real=True)
        lags = step * np.arange(frames)
        decays = np.exp(-lags[:, None] / _LIFETIMES[: max(1, np.sum(lags[-1] / 4 > _LIFETIMES))])
        shares = even = np.full(decays.shape[1], 1 / decays.shape[1])

        pairs, spread = _variogram(errors, coded, size)
        bins = np.unique(np.geomspace(1, max(1, frames // 2), _LAG_BINS).astype(int))
        if frames > 1 and spread.sum() > 1e-9 * pairs.sum():
            counts = np.add.reduceat(pairs, bins).clip(1e-9 * pairs[0])
            # A bin counts fully once it has as many pairs as the sample has frames.
            weight = 1 / np.sqrt(counts * (counts + pairs[0]))
            seen = np.add.reduceat(spread, bins) * pairs.sum() / spread.sum()
            expected = np.add.reduceat(pairs[:, None] * (1 - decays), bins)
            pull = stretches**-0.5  # Towards an even mixture, as a few stretches tell little.
            shares, _ = optimize.nnls(
                np.vstack([weight[:, None] * expected, pull * np.eye(len(even))]),
                np.append(weight * seen, pull * even),
            )
        return cls(2 * fft.rfft(decays @ shares / shares.sum(), size).real - 1, size)

    def near(self, weights: NDArray) -> NDArray:
        """For each frame, the sum of the weights, each times its correlation with that frame."""
        return fft.irfft(fft.rfft(weights, self.size) * self.spectrum, self.size)[: len(weights)]

    def variance(self, weights: NDArray) -> float:
        """Of a weighted sum of errors that each have variance 1."""
        return max(0.0, weights @ self.near(weights))

    def standing_for(self, coded: NDArray, uncoded: NDArray) -> NDArray:
        """How much of the uncoded time each coded frame stands for. They sum to 1.

        It is more where coding is sparse: ordinary kriging, for weights that vary slowly.
        """
        alone = np.divide(coded, self.near(coded), out=np.zeros(len(coded)), where=coded > 0)
        weights = alone * self.near(uncoded / uncoded.sum())
        return weights + alone * (1 - weights.sum()) / alone.sum()


def _variogram(errors: NDArray, coded: NDArray, size: int) -> NDArray:
    """By lag: the weight of the pairs of coded frames, and half their squared differences."""
    columns = np.vstack([np.ones(len(coded)), (errors**2).sum(1), errors.T])
    ones, squares, *each = fft.rfft(coded * columns, size)
    spread = (ones.conj() * squares).real - (np.abs(each) ** 2).sum(0)
    return fft.irfft(np.array([np.abs(ones) ** 2, spread]), size)[:, : len(coded)]
