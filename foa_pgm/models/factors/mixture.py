"""Focus from head pan alone (Stiefelhagen, chapter 5). Its only targets are the other people."""

import math
from abc import abstractmethod
from typing import ClassVar

import numpy as np
import xarray as xr
from jax import Array
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat
from scipy.special import log_softmax

from foa_pgm.data.meeting import head_angles
from foa_pgm.data.pan_peaks import k_means, nearest, partners

from ..graph.factor import HeadObservation
from ..graph.room import Room

# Not -inf, so that a label on the table can still be clamped or trained on.
RULED_OUT = math.log(1e-6)
_SMALLEST_SPREAD = 1.0  # Degrees.


class _PanPosterior(HeadObservation):
    """P(focus | pan), from class-conditionals that are found in the meeting at hand."""

    density: ClassVar = False
    lookahead: ClassVar = math.inf

    @abstractmethod
    def log_joint(self, meeting: xr.Dataset, person: int, targets: NDArray) -> NDArray:
        """(T, targets): log P(target) + log p(pan | target), or the first alone without a pan."""

    def features(self, meeting: xr.Dataset) -> NDArray:
        result = np.full((meeting.sizes["time"], *meeting["allowed"].shape), RULED_OUT)
        for person in range(meeting.sizes["person"]):
            targets = partners(meeting, person)
            posterior = log_softmax(self.log_joint(meeting, person, targets), axis=1)
            result[:, person, targets] = posterior.clip(RULED_OUT)
        return result

    def log_potential(self, log_posterior: Array, room: Room) -> Array:
        return log_posterior


class PanMixture(_PanPosterior):
    """A Gaussian for each other person, started by k-means and assigned in seating order (5.1).

    Attributes:
        iterations: EM stops after so many,
        separation: or when two means come closer than so many degrees.
    """

    observes: ClassVar = ("pan",)

    iterations: NonNegativeInt = 100
    separation: NonNegativeFloat = 10.0

    def log_joint(self, meeting: xr.Dataset, person: int, targets: NDArray) -> NDArray:
        pan = head_angles(meeting)[:, person, 0]
        if np.isnan(pan).all():
            return np.zeros((len(pan), len(targets)))
        weight, mean, spread = self.components(pan[~np.isnan(pan)], len(targets))
        return np.log(weight) + np.nan_to_num(_log_normal(pan, mean, spread))

    def components(self, pan: NDArray, count: int) -> tuple[NDArray, NDArray, NDArray]:
        """Weights, means and standard deviations, from right to left."""
        mean = k_means(pan, count)
        weight, mean, spread = _moments(pan, np.eye(count)[nearest(pan, mean)], mean)
        for _ in range(self.iterations):
            if np.diff(np.sort(mean)).min(initial=np.inf) < self.separation:
                break
            share = np.exp(log_softmax(np.log(weight) + _log_normal(pan, mean, spread), axis=1))
            weight, mean, spread = _moments(pan, share, mean)
        order = np.argsort(mean)
        return weight[order], mean[order], spread[order]


class PanHistogram(_PanPosterior):
    """The upper limit (5.2.3): histograms of pan under the meeting's own labels, `width` wide."""

    observes: ClassVar = ("pan", "label")

    width: PositiveFloat = 5.0

    def log_joint(self, meeting: xr.Dataset, person: int, targets: NDArray) -> NDArray:
        pan = head_angles(meeting)[:, person, 0]
        label = meeting["label"].values[:, person, None] == meeting["candidate"].values[targets]
        _, bins = np.unique(np.floor(pan / self.width), return_inverse=True)
        counts = np.zeros((bins.max() + 1, len(targets)))
        np.add.at(counts, bins, label)
        return np.log(counts[bins] + (label.mean(0) + 1e-6))


def _log_normal(pan: NDArray, mean: NDArray, spread: NDArray) -> NDArray:
    return -(((pan[:, None] - mean) / spread) ** 2) / 2 - np.log(spread)


def _moments(pan: NDArray, share: NDArray, before: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Eqs. 5.3 to 5.5. A component with no data stays where it was."""
    mass = share.sum(0) + 1e-6
    mean = (pan @ share + 1e-6 * before) / mass
    variance = (share * (pan[:, None] - mean) ** 2).sum(0) / mass
    return mass / mass.sum(), mean, np.sqrt(variance).clip(_SMALLEST_SPREAD)
