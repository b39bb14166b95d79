"""The objective of a fit, and the two steps of EM that climb it.

    objective = Σ over meetings of (log Z(data) - log Z(no data)) + log prior

Each meeting's share and counts stay with the worker that made them. Only sums come back.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foa_pgm import inference
from foa_pgm.workers import Submit, here

from .meeting_objective import MeetingObjective

# It also stops once a step adds less than `ftol` of the gain so far.
_M_STEP = {"maxiter": 60, "maxls": 8, "ftol": 2e-4, "maxcor": 30}


class Objective:
    """A function of one flat vector. `meetings` are `MeetingObjective`s, or futures of them."""

    def __init__(self, meetings: Sequence[object], submit: Submit = here) -> None:
        self._meetings, self._submit = meetings, submit
        outlines = _results([submit(_outline, meeting) for meeting in meetings])
        self.minutes = sum(outline.minutes for outline in outlines)
        self.is_approximate = any(outline.is_approximate for outline in outlines)
        # For each block: where it lies in the vector, and where in that each meeting's entries do.
        self._spans: list[slice] = []
        self._places: list[list[NDArray]] = []
        start = 0
        for block, shared in enumerate(outlines[0].shared):
            ends = shared + np.cumsum([outline.local[block] for outline in outlines])
            self._places.append([np.r_[:shared, a:b] for a, b in zip([shared, *ends], ends)])
            self._spans.append(slice(start, start := start + ends[-1]))
        self.start = np.zeros(start)

    def of_meeting(self, vector: NDArray, index: int) -> list[NDArray]:
        return [vector[span][places[index]] for span, places in zip(self._spans, self._places)]

    def each[R](self, function: Callable[..., R], vector: NDArray) -> list[R]:
        """`function` of each meeting's objective and vectors, wherever that meeting is kept."""
        return _results(self._for_each(function, vector))

    def first[R](self, function: Callable[..., R], vector: NDArray, *more: object) -> R:
        return self._submit(function, self._meetings[0], self.of_meeting(vector, 0), *more).result()

    def expect(self, vector: NDArray) -> tuple[float, list[Future]]:
        """The objective, and each meeting's expected counts."""
        counts = self._for_each(MeetingObjective.expect, vector)
        values = _results([self._submit(attrgetter("value"), own) for own in counts])
        return float(sum(values) - vector @ vector / 2), counts

    def improve(self, vector: NDArray, counts: list[Future]) -> NDArray:
        """A generalised M-step: some steps of L-BFGS on each block's expected objective."""
        scores = (partial(self._score, block, counts) for block in range(len(self._spans)))
        return np.concatenate([_climb(f, vector[span]) for f, span in zip(scores, self._spans)])

    def _for_each(self, function: Callable, vector: NDArray) -> list[Future]:
        return [
            self._submit(function, meeting, self.of_meeting(vector, index))
            for index, meeting in enumerate(self._meetings)
        ]

    def _score(self, block: int, counts: list[Future], vector: NDArray) -> tuple[float, NDArray]:
        asked = [
            self._submit(MeetingObjective.score, meeting, block, vector[places], own)
            for meeting, places, own in zip(self._meetings, self._places[block], counts)
        ]
        scores, gradient = _results(asked), np.zeros_like(vector)
        for places, score in zip(self._places[block], scores):
            gradient[places] += score[1:]
        return sum(score[0] for score in scores), gradient


class _Outline(NamedTuple):
    shared: list[int]  # How many values of each block all meetings share,
    local: list[int]  # and how many are this one's own.
    minutes: float  # Summed over people.
    is_approximate: bool


def _outline(meeting: MeetingObjective) -> _Outline:
    graph, blocks = meeting.graph, meeting.blocks
    return _Outline(
        [block.shared for block in blocks],
        [block.size - block.shared for block in blocks],
        graph.length * graph.room.step * graph.states.people / 60,
        graph.is_approximate,
    )


def _results(futures: list[Future]) -> list:
    return [future.result() for future in futures]


def _climb(score: Callable[[NDArray], tuple[float, NDArray]], start: NDArray) -> NDArray:
    """A vector at which `score` plus the log prior is no lower than at `start`."""
    if not start.size:
        return start
    from scipy.optimize import minimize  # Slow to import, and often not needed.

    baseline = score(start)[0] - start @ start / 2

    def loss(vector: NDArray) -> tuple[float, NDArray]:
        try:
            value, gradient = score(vector)
        except inference.NotFiniteError:
            return np.inf, vector
        return baseline + vector @ vector / 2 - value, vector - gradient

    return minimize(loss, start, jac=True, method="L-BFGS-B", options=_M_STEP).x
