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
_ENDINGS: dict[Status, str] = {
    "converged": "{} stopped rising",
    "capped": "{} was still rising; allow more iterations",
    "decreased": "{} fell, so the fit before was kept",
    "non-finite": "{} was not finite, so the fit before was kept",
}


class Convergence(BaseModel):
    """How EM ended.

    Attributes:
        objective: log Z(data) - log Z(no data) + log prior, at the start and after each iteration.
            If it fell, the last value is that of the fit that was not kept.
        approximate: Whether that is belief propagation's estimate, which EM need not raise.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    status: Status
    objective: tuple[float, ...]
    approximate: bool = False

    @property
    def converged(self) -> bool:
        return self.status == "converged"

    def __str__(self) -> str:
        name = "the approximate log posterior" if self.approximate else "the log posterior"
        text = f"{self.status} after {len(self.objective) - 1} iterations: "
        text += _ENDINGS[self.status].format(name)
        if self.status == "decreased" and self.approximate:
            return f"{text}; the method `exact` may get further"
        return (
            text if self.status in ("converged", "capped") else f"{text}; check any custom factor"
        )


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
        value, counts = _expect(objective, vector + stride * step)
        if stride > 1 and not value > history[-1] + tolerance * minutes:
            stride = 1.0
            value, counts = _expect(objective, vector + step)
        if not np.isfinite(gain := value - history[-1]):
            status = "non-finite"
            break
        history.append(value)
        if progress:
            progress(iteration, value)
        if gain >= 0:
            vector, stride = vector + stride * step, stride * 1.6
        if gain < tolerance * minutes:
            has_fallen = gain < -_ROUNDING * (abs(value) + 300 * minutes)
            status = "decreased" if has_fallen else "converged"
            break
    ending = Convergence(
        status=status, objective=tuple(history), approximate=objective.is_approximate
    )
    return vector, ending


def _expect(objective: Objective, vector: NDArray) -> tuple[float, list]:
    try:
        return objective.expect(vector)
    except NotFiniteInput:
        return np.nan, []
