"""The window of live use: one frame at a time, in JAX, in memory that does not grow.

The last few frames are kept as they are, and anything older only in sums that fade.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from foa_pgm.models.graph.memory import fading
from foa_pgm.networks.layers import Values

from ..calibration import Calibrated, Looks, Targets, sampling
from .window import RARE_POSE, WHOLE, Means, Window

type Memory = dict[int, Any]

_BUFFERED = 1.4  # Seconds.
_SETTLING = 60  # Seconds after which EM's fit counts as much as its start.
_CELL, _CELLS = 5.0, (32, 12)  # A grid of pan and tilt, in degrees. It wraps around.


class RecentWindow(Window):
    """One frame. Cues ask in the same order in every frame, so memories are numbered as asked.

    Args:
        before: What the last frame left in `after`. Whatever it lacks is zero.
        known: (N,): 1 for this frame and for each frame ahead that has arrived.
    """

    xp = jnp

    def __init__(self, before: Memory, known: Values, step: float) -> None:
        self.step, self._before, self._known = step, before, known
        self.after: Memory = {}
        self.reach = known.mean()
        self.age = self._updated((), lambda age: jnp.minimum(age + step, 10 * WHOLE))

    def now(self, signal: Values) -> Values:
        return signal[:1]

    def previous(self, signal: Values) -> Values:
        return jnp.concatenate([self._buffer(signal, 1)[:1], signal[:-1]])

    def means(self, values: Values, weights: Values | None = None) -> Means:
        known = self._known.reshape(-1, *(1,) * (values.ndim - 1))
        count = len(values) if weights is None else min(len(values), len(weights))
        weights = known[:count] if weights is None else known[:count] * weights[:count]
        totals, masses = self._sums(values[:count] * weights), self._sums(weights)

        def between(first: float, last: float, doubt: float = 1e-6) -> Values:
            return totals(first, last) / (masses(first, last) + doubt / self.step)

        return between

    def total(self, values: Values) -> Values:
        return self._faded(values[:1], WHOLE)

    def amid(self, happens: Values) -> Values:
        return self.total(happens) > 0

    def means_at_pose(
        self, values: Values, pose: Values, seen: Values, spans: Sequence[float]
    ) -> list[Values]:
        near = (_nearness(pose) * seen[..., :1])[:, :, None]
        counted = jnp.concatenate([values, jnp.ones_like(values[..., :1])], -1)[..., None] * near
        # Fading over 1.7 standard deviations averages as many frames as the normal kernel does.
        sums = ((self._faded(counted, 1.7 * span) * near).sum(-1) for span in spans)
        return [total[..., :-1] / (total[..., -1:] + RARE_POSE / self.step) for total in sums]

    def alternate[Fit](
        self, start: Fit, believe: Callable[[Fit], Values], refit: Callable[[Values, bool], Fit]
    ) -> Values:
        """One round in each frame, from the last frame's fit, which at first is little trusted."""
        parts, form = jax.tree.flatten(start)
        places, trust = [self._reserved() for _ in parts], self.age / (self.age + _SETTLING)
        fit = [part + trust * (self._before.get(at, 0) - part) for at, part in zip(places, parts)]
        belief = believe(jax.tree.unflatten(form, fit))
        self.after |= zip(places, jax.tree.leaves(refit(belief, True)))
        return belief

    def calibrated(self, looks: Looks, targets: Targets, labelled: Values) -> Calibrated:
        place = self._reserved()
        before = self._before.get(place) or sampling.blank_reservoir(looks, targets)
        self.after[place], result = sampling.of_stream(before, looks, targets, self.step)
        return result

    def _sums(self, values: Values) -> Callable[[float, float], Array]:
        """Sums of `values` from `first` to `last` seconds after now."""
        behind = round(_BUFFERED / self.step)

        @cache
        def frames() -> Array:
            return jnp.concatenate([self._buffer(values, behind), values[1:]])

        def between(first: float, last: float) -> Array:
            start, end = round(first / self.step), round(last / self.step)
            if start >= 0:
                return jnp.sum(values[start : end + 1], 0, keepdims=True)
            if start >= -behind:
                return frames()[behind + start : behind + end + 1].sum(0, keepdims=True)
            # Fading over half of the span's length averages as many frames as the span does.
            latest = values[:1] if end >= 0 else frames()[behind + end][None]
            ahead = jnp.sum(values[1 : max(0, end) + 1], 0, keepdims=True)
            return self._faded(latest, (last - first) / 2) + ahead

        return between

    def _buffer(self, values: Values, behind: int) -> Array:
        """So many frames before this one, and then this one."""
        shape = behind + 1, *values.shape[1:]
        return self._updated(shape, lambda frames: jnp.concatenate([frames[1:], values[:1]]))

    def _faded(self, values: Values, seconds: float) -> Array:
        kept = fading(self.step, seconds, jnp.asarray(self.age))
        return self._updated(values.shape, lambda total: kept * total + values)

    def _updated(self, shape: tuple[int, ...], update: Callable[[Array], Array]) -> Array:
        place = self._reserved()
        self.after[place] = update(self._before.get(place, jnp.zeros(shape)))
        return self.after[place]

    def _reserved(self) -> int:
        place = len(self.after)
        self.after[place] = jnp.zeros(())
        return place


def _nearness(pose: Values) -> Array:
    """(..., cells): how near each cell of the grid is to the pose, scaled to a unit norm."""

    def along(angle: Values, cells: int) -> Array:
        gap = (angle[..., None] / _CELL - np.arange(cells) + cells / 2) % cells - cells / 2
        near = jnp.exp(-(gap**2) / 0.8)
        return near / jnp.linalg.norm(near, axis=-1, keepdims=True)

    pan, tilt = (along(pose[..., axis], cells) for axis, cells in enumerate(_CELLS))
    return (pan[..., None] * tilt[..., None, :]).reshape(*pose.shape[:-1], -1)
