"""Episodes and transitions, a row for each."""

import numpy as np
import pandas as pd
import xarray as xr

from foa_pgm.data.focus import as_focus

from .catalogue import trust_in
from .events import episodes_of, transition_counts
from .frames import Frames, Rules
from .looks import Looks
from .table import described


def episodes(focus: xr.Dataset, *, rules: Rules = Rules()) -> pd.DataFrame:  # noqa: B008
    """Each episode of mutual gaze or joint attention between a `person` and a `partner`.

    `began` names who looked first, and `ended` who looked away first. Either is empty if both did
    so at once, or if it was not seen. `delay` is the time from the first look to the second.
    """
    focus, looks = _tidy_looks(focus, rules)
    people, candidates, parts = focus["person"].values, focus["candidate"].values, []
    for kind, found in episodes_of(looks).items():
        pair = np.sort([looks.person[found.earlier], looks.person[found.later]], 0)
        start = looks.start[found.later]
        is_timed = found.was_led & (looks.came_from[found.earlier] >= 0)
        columns = {
            "start": start,
            "end": looks.end[found.ending],
            "kind": kind,
            "person": people[pair[0]],
            "partner": people[pair[1]],
            "target": candidates[looks.target[found.later]] if kind == "joint_attention" else "",
            "began": np.where(found.was_led, people[looks.person[found.earlier]], ""),
            "ended": np.where(found.was_left, people[looks.person[found.ending]], ""),
            "delay": np.where(is_timed, start - looks.start[found.earlier], np.nan),
            "trust": trust_in(f"{kind}_episodes", focus),
        }
        parts.append(pd.DataFrame(columns))
    return described(pd.concat(parts).sort_values("start", kind="stable", ignore_index=True), focus)


def transitions(focus: xr.Dataset, *, rules: Rules = Rules()) -> pd.DataFrame:  # noqa: B008
    """How often each person turns from an `origin` to a `target`, as a `count`.

    `value` is its share of that person's turns from the origin. Targets never left have no rows.
    """
    focus, looks = _tidy_looks(focus, rules)
    counts, candidates = transition_counts(looks), focus["candidate"].values
    leaving, elsewhere = counts.sum(2, keepdims=True), ~np.eye(len(candidates), dtype=bool)
    cell = np.nonzero((leaving > 0) & looks.frames.allowed[:, None] & elsewhere)
    columns = {
        "person": focus["person"].values[cell[0]],
        "origin": candidates[cell[1]],
        "target": candidates[cell[2]],
        "value": (counts / leaving.clip(1))[cell],
        "count": counts[cell],
        "trust": trust_in("transitions", focus),
    }
    return described(pd.DataFrame(columns), focus)


def _tidy_looks(focus: xr.Dataset, rules: Rules) -> tuple[xr.Dataset, Looks]:
    frames = Frames.of(focus := as_focus(focus), rules)
    return focus, Looks(frames, frames.path_of(focus)).tidied()
