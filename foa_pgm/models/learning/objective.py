"""The objective of a fit, and the two steps of EM that climb it.

    objective = Σ over meetings of (log Z(data) - log Z(no data)) + log prior

Each meeting's term and counts stay with the worker that made them. Only sums come back.
"""

from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foa_pgm import inference
from foa_pgm.workers import Submit, here

from ..graph.factor import Factor
from .term import Term

# It also stops once a step adds less than `ftol` of the gain so far.
_M_STEP = {"maxiter": 60, "maxls": 8, "ftol": 2e-4, "maxcor": 30}


class Objective:
    """A function of one flat vector. `terms` are what `submit` gave for each `Term`."""

    def __init__(self, terms: Sequence[Any], submit: Submit = here) -> None:
        self._terms, self._submit = terms, submit
        sizes, minutes, approximate = zip(*_results([submit(_outline, term) for term in terms]))
        self.minutes, self.approximate = sum(minutes), any(approximate)
        # For each part: where it lies in the vector, and where in that each meeting's entries do.
        self._spans: list[slice] = []
        self._places: list[list[NDArray]] = []
        start = 0
        for own in zip(*sizes):
            shared = own[0][0]
            ends = shared + np.cumsum([size - shared for _, size in own])
            self._places.append([np.r_[:shared, a:b] for a, b in zip([shared, *ends], ends)])
            self._spans.append(slice(start, start := start + ends[-1]))
        self.start = np.zeros(start)

    def of_meeting(self, vector: NDArray, index: int) -> list[NDArray]:
        return [vector[span][places[index]] for span, places in zip(self._spans, self._places)]

    def fitted(self, vector: NDArray) -> list[Factor]:
        return self._submit(Term.fitted, self._terms[0], self.of_meeting(vector, 0)).result()

    def expect(self, vector: NDArray) -> tuple[float, list]:
        """The objective, and each meeting's expected counts."""
        counts = [
            self._submit(Term.expect, term, self.of_meeting(vector, index))
            for index, term in enumerate(self._terms)
        ]
        values = _results([self._submit(attrgetter("value"), own) for own in counts])
        return float(sum(values) - vector @ vector / 2), counts

    def improve(self, vector: NDArray, counts: list) -> NDArray:
        """A generalised M-step: some steps of L-BFGS on each part's expected objective."""
        scores = (partial(self._score, part, counts) for part in range(len(self._spans)))
        return np.concatenate([_climb(f, vector[span]) for f, span in zip(scores, self._spans)])

    def _score(self, part: int, counts: list, vector: NDArray) -> tuple[float, NDArray]:
        each = zip(self._terms, self._places[part], counts)
        scores = _results([self._submit(Term.score, t, part, vector[at], n) for t, at, n in each])
        gradient = np.zeros_like(vector)
        for places, score in zip(self._places[part], scores):
            gradient[places] += score[1:]
        return sum(score[0] for score in scores), gradient


def _results(futures: list) -> list:
    return [future.result() for future in futures]


def _outline(term: Term) -> tuple[list[tuple[int, int]], float, bool]:
    meeting = term.meeting
    minutes = meeting.length * meeting.room.step * len(meeting.room.own) / 60
    return [(part.shared, part.size) for part in term.parts], minutes, meeting.approximate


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
