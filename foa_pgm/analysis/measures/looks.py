"""A path as a list of looks. Measures then cost by the look, and not by the frame."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from foa_pgm.data.timeline import SLIVER
from foa_pgm.scene.scene import UNFOCUSED

from .frames import Frames


class Looks:
    """Each unbroken look, by person and then by time.

    Attributes:
        first, after: Its first frame, and the one after its last.
        came_from, went_to: The targets on either side, or -1 where they are unknown.
    """

    def __init__(self, frames: Frames, path: NDArray) -> None:
        self.frames, self.path = frames, path
        self.people, self.candidates = frames.allowed.shape
        runs = _runs(path)
        self.person, self.first, self.after, self.target, self.came_from, self.went_to = (
            one[runs[3] >= 0] for one in runs
        )
        self.start, self.end = frames.edges[self.first], frames.edges[self.after]
        self.seconds = self.end - self.start

    def tidied(self) -> Looks:
        """Without the gaps and the looks away that the rules overlook."""
        edges, rules = self.frames.edges, self.frames.rules

        def without(path: NDArray, longest: float, of_gaps: bool) -> NDArray:
            _, first, after, target, came_from, went_to = _runs(path)
            brief = (edges[after] - edges[first] <= longest + SLIVER) & ((target < 0) == of_gaps)
            brief &= (came_from >= 0) & (went_to >= 0 if of_gaps else went_to == came_from)
            # Where two targets flicker, the first one holds.
            place = np.arange(len(brief))
            brief &= (place - np.maximum.accumulate(place * ~brief)) % 2 == 1
            kept = np.where(brief, came_from, target).astype(path.dtype)
            return kept.repeat(after - first).reshape(path.shape[::-1]).T

        return Looks(self.frames, without(without(self.path, rules.gap, True), rules.away, False))

    def by_person(self, weights: NDArray) -> NDArray:
        return np.bincount(self.person, weights, self.people)

    def by_target(self, weights: NDArray) -> NDArray:
        cell = self.person * self.candidates + self.target
        return np.bincount(cell, weights, self.frames.allowed.size).reshape(self.people, -1)

    def by_pair(self, ones: NDArray, others: NDArray, weights: NDArray | None = None) -> NDArray:
        """(K, K), by the people whose looks these are."""
        cell = self.person[ones] * self.people + self.person[others]
        return np.bincount(cell, weights, self.people**2).reshape(self.people, -1)

    def seconds_during(self, circumstance: str) -> NDArray:
        elapsed = self.frames.elapsed[circumstance]
        return elapsed[self.after, self.person] - elapsed[self.first, self.person]

    @cached_property
    def seen(self) -> NDArray:
        return self.by_person(self.seconds)

    @cached_property
    def both_seen(self) -> NDArray:
        known = (self.path >= 0).astype(float)
        return (known.T * self.frames.seconds) @ known

    @cached_property
    def mutual(self) -> tuple[NDArray, NDArray]:
        """Two looks at each other: the one that began first, and the one that met it."""
        own = self.frames.own[self.person]
        pair = np.minimum(own, self.target) * self.candidates + np.maximum(own, self.target)
        return self._overlaps(pair, np.isin(self.target, self.frames.own))

    @cached_property
    def joint(self) -> tuple[NDArray, NDArray]:
        """Two looks at one target: the one that began first, and the one that joined it."""
        return self._overlaps(self.target, ~self.frames.is_a(UNFOCUSED)[self.target])

    def seconds_together(self, earlier: NDArray, later: NDArray) -> NDArray:
        return np.minimum(self.end[earlier], self.end[later]) - self.start[later]

    def _overlaps(self, key: NDArray, among: NDArray) -> tuple[NDArray, NDArray]:
        """Every two looks with one key that share a frame."""
        chosen = np.flatnonzero(among)
        base = key[chosen] * (len(self.path) + 1)
        order = np.argsort(base + self.first[chosen], kind="stable")
        chosen, base, place = chosen[order], base[order], np.arange(len(order))
        count = np.searchsorted(base + self.first[chosen], base + self.after[chosen]) - place - 1
        later = np.arange(count.sum()) - np.repeat(np.cumsum(count) - count - place - 1, count)
        return chosen.repeat(count), chosen[later]


def _runs(path: NDArray) -> tuple[NDArray, ...]:
    """person, first, after, target, came_from and went_to of each run, unknown ones too."""
    flat, frames = path.T.ravel(), len(path)
    begins = np.append(True, flat[1:] != flat[:-1])
    begins[::frames] = True
    place = np.flatnonzero(begins)
    (person, first), target = np.divmod(place, frames), flat[place].astype(int)
    after = first + np.diff(place, append=len(flat))
    came_from = np.where(first > 0, np.roll(target, 1), -1)
    went_to = np.where(after < frames, np.roll(target, -1), -1)
    return person, first, after, target, came_from, went_to
