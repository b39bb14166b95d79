"""Expectation-maximisation, and an honest account of how it ended."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from ..graph.meeting_graph import NotFiniteInput
from .objective import Objective

Status = Literal["converged", "capped", "decreased", "non-finite"]
Progress = Callable[[int, float], None]
_ROUNDING = 1e-6  # Of the objective's size: what float32 can lose.
_REMEDIES: dict[Status, str] = {
    "converged": "the objective stopped rising",
    "capped": "the objective was still rising; allow more iterations",
    "decreased": "the objective fell, so the fit before was kept; check any custom factor",
    "non-finite": "a value was not finite, so the fit before was kept; check any custom factor",
}


class Convergence(BaseModel):
    """How EM ended.

    Attributes:
        objective: log Z(data) - log Z(no data) + log prior, at the start and after each iteration
            that was kept.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    status: Status
    objective: tuple[float, ...]

    @property
    def converged(self) -> bool:
        return self.status == "converged"

    def __str__(self) -> str:
        iterations = len(self.objective) - 1
        return f"{self.status} after {iterations} iterations: {_REMEDIES[self.status]}"


def run_em(
    objective: Objective, iterations: int, tolerance: float, progress: Progress | None = None
) -> tuple[NDArray, Convergence]:
    """Iterate until the objective gains less than `tolerance` for each minute of each person."""
    minutes, vector = objective.minutes, objective.start
    value, counts = objective.expect(vector)
    history, stride = [value], 1.0
    status: Status = "capped"
    for iteration in range(1, iterations + 1):
        step = objective.improve(vector, counts) - vector
        # Without labels EM creeps, so it tries ever longer strides while they keep paying.
        value, new_counts = _expect(objective, vector + stride * step)
        if stride > 1 and not value > history[-1] + tolerance * minutes:
            stride = 1.0
            value, new_counts = _expect(objective, vector + step)
        gain = value - history[-1]
        if not np.isfinite(gain):
            status = "non-finite"
        elif gain < -_ROUNDING * (abs(value) + 300 * minutes) and not objective.is_approximate:
            status = "decreased"
        elif gain < tolerance * minutes:
            status = "converged"
        if np.isfinite(gain) and gain >= 0:
            vector, counts, stride = vector + stride * step, new_counts, stride * 1.6
            history.append(value)
        if progress:
            progress(iteration, history[-1])
        if status != "capped":
            break
    return vector, Convergence(status=status, objective=tuple(history))


def _expect(objective: Objective, vector: NDArray) -> tuple[float, list]:
    try:
        return objective.expect(vector)
    except NotFiniteInput:
        return np.nan, []
