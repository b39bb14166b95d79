"""How sure a fit is of its parameters, from the curvature of its objective."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri

from ..graph.parameters import Value
from .meeting_objective import Counts, MeetingObjective
from .objective import Objective

_NUDGE = 1e-5  # Of a prior's standard deviation. It is lost in float32's rounding.
_BY_CHANCE = 0.1  # How often meetings that obey the model are taken to differ.


class Information(NamedTuple):
    """What one meeting says about the shared parameters, once its own are allowed for."""

    slope: NDArray
    curvature: NDArray


def standard_errors(objective: Objective, vector: NDArray) -> dict[str, Value]:
    """By "Factor.parameter", in each one's own shape and units, at the fitted `vector`.

    Real meetings differ by more than a model expects. Where they plainly do, a parameter's error
    comes from how they differ: the sandwich estimate, with each meeting as one observation.
    """
    slopes, curvatures = map(np.array, zip(*objective.each(_information, vector)))
    values, axes = np.linalg.eigh(curvatures.sum(0))
    covariance = axes / (values.clip(0) + 1) @ axes.T  # The prior's own curvature is one.
    variance, freedom = covariance.diagonal(), len(slopes) - 1
    if freedom:
        between = len(slopes) * np.var(slopes @ covariance, axis=0, ddof=1)
        differ = freedom * between > chdtri(freedom, _BY_CHANCE) * variance
        variance = np.where(differ, between, variance)
    return objective.first(_in_own_units, vector, np.sqrt(variance))


def _information(meeting: MeetingObjective, vectors: Sequence[NDArray]) -> Information:
    """By differences of the exact gradient. Each costs an E-step, so the meeting's own values are
    not moved one by one, but follow the shared ones as an M-step would have them.
    """
    vector, cut = np.concatenate(vectors), [len(vectors[0])]
    is_own = np.concatenate([np.arange(b.size) >= b.shared for b in meeting.blocks])

    def gradient(move: NDArray, counts: Counts | None = None) -> NDArray:
        """With the prior of the meeting's own values."""
        parts = np.split(moved := vector + _NUDGE * move, cut)
        counts = counts or meeting.expect(parts)
        slopes = [meeting.score(place, part, counts)[1:] for place, part in enumerate(parts)]
        return np.concatenate(slopes) - moved * is_own

    with jax.enable_x64():
        counts, axes = meeting.expect(vectors), np.eye(len(vector))
        slope, moves = gradient(0 * vector, counts), axes[~is_own]
        if is_own.any():
            held = np.array([slope - gradient(axis, counts) for axis in axes[is_own]]) / _NUDGE
            moves[:, is_own] = -np.linalg.solve(held[:, is_own], held[:, ~is_own]).T
        changes = np.reshape([slope - gradient(move) for move in moves], moves.shape) / _NUDGE
    curvature = changes @ moves.T
    return Information(moves @ slope, (curvature + curvature.T) / 2)


def _in_own_units(
    meeting: MeetingObjective, vectors: Sequence[NDArray], errors: NDArray
) -> dict[str, Value]:
    named: dict[str, Value] = {}
    for block, vector, own in zip(
        meeting.blocks, vectors, np.split(errors, [meeting.blocks[0].shared])
    ):
        nudge = _NUDGE * np.pad(own, (0, block.size - block.shared))
        with jax.enable_x64():
            before, after = block.values(vector), block.values(vector + nudge)
            changes = jax.tree.map(lambda a, b: float(f"{(b - a) / _NUDGE:.3g}"), before, after)
        for key, by_name in changes.items():
            named |= {f"{key}.{name}": error for name, error in by_name.items()}
    return named
