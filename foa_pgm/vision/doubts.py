"""Where a name may have gone to the wrong person."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foa_pgm.scene.geometry import wrap

from .identity import SEAT, usual_clothes
from .sightings import bearing_gaps, clothes_gaps

_UNSEEN, _TIME_TO_SWAP, _COMPARED = 1.0, 3.0, 10.0  # Seconds.
_ALIKE, _UNLIKE = 1.0, 3.0  # Of clothes.


class Doubt(NamedTuple):
    start: float
    end: float
    reason: str


def doubts_about(people: dict[str, NDArray]) -> list[Doubt]:
    """From each person's sightings, by name."""
    found = [doubt for name, own in people.items() for doubt in _returns(name, own)]
    clothes = {name: usual_clothes(own["clothes"]) for name, own in people.items()}
    for one, other in itertools.combinations(people, 2):
        if not clothes_gaps(clothes[one], clothes[other]) > _ALIKE:
            found += _mix_ups(f"{one} and {other}", people[one], people[other])
    return sorted(found)


def _returns(name: str, own: NDArray) -> Iterator[Doubt]:
    times = own["time"]
    for last in np.flatnonzero(np.diff(times) > _UNSEEN + 0.05):
        start, end = times[last : last + 2]
        before, after = np.searchsorted(times, [start - _COMPARED, end + _COMPARED])
        clothes = map(usual_clothes, np.split(own["clothes"][before:after], [last + 1 - before]))
        if bearing_gaps(*own["bearing"][last : last + 2]) > SEAT:
            yield Doubt(start, end, f"{name} moves while unseen")
        elif end - start > _TIME_TO_SWAP and clothes_gaps(*clothes) > _UNLIKE:
            yield Doubt(start, end, f"{name} comes back in other clothes")


def _mix_ups(names: str, one: NDArray, other: NDArray) -> Iterator[Doubt]:
    """Of two whom their clothes do not tell apart."""
    either = np.union1d(one["time"], other["time"])
    for last in np.flatnonzero(np.diff(either) > _TIME_TO_SWAP):
        yield Doubt(either[last], either[last + 1], f"{names} look alike, and neither is seen")
    both, ones, others = np.intersect1d(one["time"], other["time"], return_indices=True)
    ones, others = one["bearing"][ones], other["bearing"][others]
    sides, near = np.sign(wrap(ones[:, 0] - others[:, 0])), bearing_gaps(ones, others) < 1
    hidden = np.diff(both) > 1.5 * np.diff(both).min(initial=np.inf)
    for last in np.flatnonzero((np.diff(sides) != 0) & (near[1:] | hidden)):
        yield Doubt(both[last], both[last + 1], f"{names} look alike, and cross")
