"""The window of offline use: every frame of a meeting at once, in NumPy."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from foa_pgm.networks.layers import Values

from ..calibration import Calibrated, Looks, Targets, sampling
from .pose_grid import PoseGrid
from .window import Means, Window

_ROUNDS = 4  # Of EM.


class WholeWindow(Window):
    xp = np

    def __init__(self, step: float, frames: int) -> None:
        self.step, self.age, self.reach = step, np.array(frames * step), np.array(2.0)

    def now(self, signal: Values) -> Values:
        return signal

    def previous(self, signal: Values) -> Values:
        return np.concatenate([np.zeros_like(signal[:1]), signal[:-1]])

    def means(self, values: Values, weights: Values | None = None) -> Means:
        even = np.ones((len(values), *(1,) * (values.ndim - 1)))
        totals = _running_total(values if weights is None else values * weights)
        masses, count = _running_total(even if weights is None else weights), len(values)

        def between(first: float, last: float, doubt: float = 1e-6) -> Values:
            start = (np.arange(count) + round(first / self.step)).clip(0, count)
            stop = (np.arange(count) + round(last / self.step) + 1).clip(0, count)
            total, mass = (
                (sums.take(stop, 0) - sums.take(start, 0)).astype(np.float32)
                for sums in (totals, masses)
            )
            return total / (mass + np.float32(doubt / self.step))

        return between

    def total(self, values: Values) -> Values:
        return values.sum(0, keepdims=True)

    def amid(self, happens: Values) -> Values:
        so_far = happens.cumsum(0)
        return (so_far > 0) & (so_far < so_far[-1])

    def means_at_pose(
        self, values: Values, pose: Values, seen: Values, spans: Sequence[float]
    ) -> list[Values]:
        people = zip(*(np.swapaxes(array, 0, 1) for array in (values, pose, seen)))
        means = [PoseGrid(at, known, self.step).means(own, spans) for own, at, known in people]
        return [np.stack(of_span, axis=1) for of_span in zip(*means)]

    def alternate[Fit](
        self, start: Fit, believe: Callable[[Fit], Values], refit: Callable[[Values, bool], Fit]
    ) -> Values:
        belief = believe(start)
        for done in range(1, _ROUNDS + 1):
            belief = believe(refit(belief, done == _ROUNDS))
        return belief

    def calibrated(self, looks: Looks, targets: Targets, labelled: Values) -> Calibrated:
        return sampling.of_meeting(looks, targets, np.asarray(labelled), self.step)


def _running_total(values: Values) -> NDArray:
    totals = np.zeros((len(values) + 1, *values.shape[1:]))
    np.cumsum(values, axis=0, dtype=float, out=totals[1:])
    return totals
