"""Which sightings are one person: by continuity, place and clothing, and never by the face.

Tracks are cut wherever they may have gone to someone else. The pieces are joined again, the
plainest joins first, and never two that are seen at once. Distances are in face heights.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .sightings import bearing_gaps, clothes_gaps, unwrapped

SEAT = 2.5  # How far someone may lean.
DEPTH = 5  # A face 20% larger is about as far away as one a height to the side.
_JUMP, _CLOSE, _RUNNING = 1.6, 1.3, 10  # The last is in a second.
_NEW_CLOTHES = 6
_BREAK, _BRIEF, _CONTINUES = 0.35, 1.0, 2.5  # Seconds.
# Costs of a join. Another seat costs less than other clothes, so a swap is followed.
_ELSEWHERE, _OTHER_CLOTHES, _NO_CLOTHES, _SOMEONE_ELSE = 0.8, 1.9, 1.0, 2.2
_COMPARED, _KEPT = 300, 10  # Later pieces for each piece.


class _Traits(NamedTuple):
    """Of some pieces. Those that vary have a row for each end."""

    times: NDArray  # (N, 2)
    ends: NDArray  # (N, 2, 3)
    speeds: NDArray  # (N, 2, 3)
    places: NDArray  # (N, 3)
    clothes: NDArray  # (N, 4)


def pieces_of(sightings: NDArray, rate: float) -> list[NDArray]:
    """Each track's rows, cut where it pauses, jumps, or meets or leaves another face."""
    bearings, clothes = sightings["bearing"], sightings["clothes"]
    crowded = np.zeros(len(sightings), bool)
    apart = 1  # A frame's sightings are neighbours.
    while (together := sightings["time"][apart:] == sightings["time"][:-apart]).any():
        close = together & (bearing_gaps(bearings[apart:], bearings[:-apart], 2) < _CLOSE)
        crowded[apart:] |= close
        crowded[:-apart] |= close
        apart += 1
    pieces = []
    for rows in pd.Series(sightings["track"]).groupby(sightings["track"]).indices.values():
        pauses = np.diff(sightings["time"][rows]) > _BREAK + 1 / rate
        # Whoever passes in front may carry a track off, but has a larger face or other clothes.
        jumps = bearing_gaps(bearings[rows[1:]], bearings[rows[:-1]], 2 * DEPTH) > _JUMP
        jumps |= clothes_gaps(clothes[rows[1:]], clothes[rows[:-1]]) > _NEW_CLOTHES
        pieces += np.split(rows, 1 + np.flatnonzero(pauses | jumps | np.diff(crowded[rows])))
    return pieces


def people_of(pieces: list[NDArray], sightings: NDArray, rate: float) -> list[NDArray]:
    """Each person's rows, in order of time."""
    people = _People(pieces, sightings, rate)
    # A brief piece, as where two people cross, could otherwise tie one to the other.
    people.join([rows for rows in pieces if len(rows) > _BRIEF * rate])
    people.join(pieces)
    people.join(people.rows())
    return people.rows()


def usual_place(bearings: NDArray) -> NDArray:
    return np.median(unwrapped(bearings), axis=0)


def usual_clothes(clothes: NDArray) -> NDArray:
    seen = clothes[~np.isnan(clothes[:, 0])]
    return np.median(seen, axis=0) if len(seen) else np.full(4, np.nan)


class _People:
    def __init__(self, pieces: list[NDArray], sightings: NDArray, rate: float) -> None:
        self._sightings, self._rate = sightings, rate
        self._person = np.zeros(len(sightings), int)  # Of each row.
        self._rows: dict[int, dict[float, int]] = {}  # By person and time.
        for number, rows in enumerate(pieces):
            self._person[rows] = number
            self._rows[number] = dict(zip(sightings["time"][rows].tolist(), rows.tolist()))
        self._merged = np.arange(len(pieces))

    def rows(self) -> list[NDArray]:
        return [np.array([own[time] for time in sorted(own)]) for own in self._rows.values()]

    def join(self, pieces: list[NDArray]) -> None:
        pieces = sorted(pieces, key=lambda rows: rows[0])
        if not pieces:
            return
        traits = _Traits(*map(np.array, zip(*(_traits(self._sightings[r]) for r in pieces))))
        joins = []
        for first in range(len(pieces)):
            later = np.arange(first + 1, min(len(pieces), first + _COMPARED))
            costs = _costs(traits, first, later)
            best = np.argsort(costs)[:_KEPT]
            joins += [(costs[i], first, later[i]) for i in best if costs[i] < _SOMEONE_ELSE]
        for _, *pair in sorted(joins):
            self._merge(*(self._merged[self._person[pieces[index][0]]] for index in pair))

    def _merge(self, one: int, other: int) -> None:
        lesser, greater = sorted((one, other), key=lambda person: len(self._rows[person]))
        few, many = self._rows[lesser], self._rows[greater]
        # A face is at times found twice, so a few frames may have both.
        allowed = min(0.2 * len(few), self._rate + 0.02 * len(few))
        if one != other and len(few.keys() & many.keys()) <= allowed:
            many.update({time: row for time, row in few.items() if time not in many})
            self._merged[self._merged == lesser] = greater
            del self._rows[lesser]


def _traits(own: NDArray) -> tuple[NDArray, ...]:
    times, bearings = own["time"], unwrapped(own["bearing"])
    inner = np.searchsorted(times, [times[0] + 0.6, times[-1] - 0.6]).clip(max=len(own) - 1)
    seconds = times[inner] - times[[0, -1]]
    speeds = (bearings[inner] - bearings[[0, -1]]) / np.where(seconds, seconds, np.inf)[:, None]
    place, clothes = np.median(bearings, axis=0), usual_clothes(own["clothes"])
    return times[[0, -1]], bearings[[0, -1]], speeds * [1, 1, 0], place, clothes


def _costs(traits: _Traits, first: int, later: NDArray) -> NDArray:
    """Of taking each of the later pieces for the same person as the first."""
    times, ends, speeds, places, clothes = traits
    unlike = clothes_gaps(clothes[first], clothes[later])
    unlike = np.where(np.isnan(unlike), _NO_CLOTHES, unlike.clip(max=_OTHER_CLOTHES))
    pause, left, came = times[later, 0] - times[first, 1], ends[first, 1], ends[later, 0]
    step = bearing_gaps(left, came, 2)

    away = np.minimum(
        bearing_gaps(places[first], places[later], DEPTH), np.where(pause > 0, step, 9)
    )
    known = np.minimum(np.diff(times[first]), np.diff(times[later])[:, 0]) > _BRIEF
    could_walk = (step < SEAT + _RUNNING * pause) | (pause < -_CONTINUES)
    moved = np.where(known & could_walk & (unlike < _NO_CLOTHES), _ELSEWHERE, np.inf)
    returned = 0.2 + unlike + np.where(away < SEAT, _ELSEWHERE * (away / SEAT) ** 2, moved)

    onward = bearing_gaps(left + speeds[first, 1] * pause[:, None], came, 2)
    swerve = np.linalg.norm(speeds[later, 0] - speeds[first, 1], axis=1) / left[2]
    continued = 0.5 * np.minimum(step, onward) ** 2 + 0.1 * swerve.clip(max=4) + 0.4 * unlike
    return np.where((pause > 0) & (pause < _CONTINUES), np.minimum(continued, returned), returned)
