"""All that the measures need of a meeting, besides a path.

A path is (time, person): the index of each one's target among the candidates, or -1 if unknown.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.data.focus import LABELS, indices_of
from foa_pgm.data.meeting import edges_of, observed
from foa_pgm.data.timeline import SLIVER, covered, runs_of
from foa_pgm.errors import InputError

_FRESH_SLIDE = 10  # Seconds.
_TURN_EDGE = 1


@dataclass(frozen=True)
class Rules:
    """The thresholds by which looks become events, in seconds. Studies differ in them.

    Attributes:
        gap: Unknown time of up to this length counts towards the look before it.
        away: A look elsewhere of up to this length does not end the look that it interrupts.
        episode: The shortest episode of mutual gaze or joint attention.
        follow: The longest delay with which a look is followed.
        pause: The longest pause within a turn.
        turn: The shortest turn.
        reach: How far time courses and cross-recurrence reach to either side.
    """

    gap: float = 1.0
    away: float = 0.3
    episode: float = 0.5
    follow: float = 3.0
    pause: float = 1.0
    turn: float = 2.0
    reach: float = 5.0

    def __post_init__(self) -> None:
        for one in fields(self):
            if not 0 <= (value := getattr(self, one.name)) <= 120:
                raise InputError(f"the rule {one.name} is {value:g}; give from 0 to 120 seconds")


@dataclass(frozen=True)
class Frames:
    rows: slice
    edges: NDArray
    known: NDArray  # (T, K)
    present: NDArray  # (T, K)
    speaking: NDArray | None  # (T, C)
    during: dict[str, NDArray]  # (T, K) for each circumstance that the meeting records.
    roles: NDArray
    allowed: NDArray  # (K, C)
    own: NDArray  # Each person's place among the candidates.
    rules: Rules

    @classmethod
    def of(cls, focus: xr.Dataset, rules: Rules) -> Frames:
        own, edges = focus.indexes["candidate"].get_indexer(focus["person"].values), edges_of(focus)
        is_coded = focus.attrs.get("method") == LABELS
        known = (focus["target"].values != "") & (is_coded or observed(focus))
        speaking, during = None, {}
        if "speaking" in focus:
            speaking = focus["speaking"].values >= 0.5
            during["speaking"] = speaking[:, own]
            during["listening"] = speaking.any(1, keepdims=True) & ~speaking[:, own]
            spoken = turns(focus, rules)
            for name, starts in ("start", spoken["start"]), ("end", spoken["end"] - _TURN_EDGE):
                each = (starts[spoken["person"] == one].dropna() for one in focus["person"].values)
                during[f"turn_{name}"] = np.column_stack(
                    [covered(times, times + _TURN_EDGE, edges) for times in map(np.array, each)]
                )
        if "since_slide" in focus:
            fresh = focus["since_slide"].values[:, None] < _FRESH_SLIDE
            during["fresh_slide"] = np.broadcast_to(fresh, known.shape)
        present, roles = focus["present"].values[:, own], focus["role"].values
        allowed = focus["allowed"].values
        return cls(slice(None), edges, known, present, speaking, during, roles, allowed, own, rules)

    def between(self, start: float, end: float) -> Frames:
        first = max(0, int(np.searchsorted(self.edges, start + 1e-6)) - 1)
        rows = slice(first, min(int(np.searchsorted(self.edges, end - 1e-6)), len(self.known)))
        return replace(
            self,
            rows=rows,
            edges=self.edges[rows.start : rows.stop + 1].clip(start, end),
            known=self.known[rows],
            present=self.present[rows],
            speaking=None if self.speaking is None else self.speaking[rows],
            during={name: mask[rows] for name, mask in self.during.items()},
        )

    def path_of(self, focus: xr.Dataset) -> NDArray:
        return self.where_known(indices_of(focus))

    def where_known(self, indices: NDArray) -> NDArray:
        return np.where(self.known, indices, -1).astype(np.int16)

    @cached_property
    def seconds(self) -> NDArray:
        return np.diff(self.edges)

    @cached_property
    def elapsed(self) -> dict[str, NDArray]:
        """Each person's seconds in each circumstance before each edge, as (T + 1, K)."""
        return {
            name: np.cumulative_sum(self.seconds[:, None] * mask, axis=0, include_initial=True)
            for name, mask in self.during.items()
        }

    def is_a(self, role: str) -> NDArray:
        """For each candidate, and False at -1."""
        return np.append(self.roles == role, False)


def turns(focus: xr.Dataset, rules: Rules) -> pd.DataFrame:
    """start, end and person. A start or an end that the recording cuts off is NaN."""
    edges, parts = edges_of(focus), []
    for person in focus["person"].values:
        speaks = focus["speaking"].sel(candidate=person).values >= 0.5
        start, end = edges[runs_of(speaks)].T
        paused = np.flatnonzero(start[1:] - end[:-1] <= rules.pause + SLIVER)
        start, end = np.delete(start, paused + 1), np.delete(end, paused)
        part = pd.DataFrame({"start": start, "end": end, "person": person})
        parts.append(part[end - start >= rules.turn - SLIVER])
    table = pd.concat(parts, ignore_index=True)
    return table.replace({"start": edges[0], "end": edges[-1]}, np.nan)
