"""How well two codings agree, whether by people or by models, over one meeting or many."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.data.alignment import STEP
from foa_pgm.data.focus import LABELS
from foa_pgm.data.meeting import edges_of, time_coords
from foa_pgm.data.timeline import frame_edges, frame_of, middles, values_at
from foa_pgm.errors import InputError
from foa_pgm.scene.scene import UNFOCUSED

from .measures import measure
from .scores import NOT_DECODED, Scores, side_by_side

type Coding = xr.Dataset | pd.DataFrame
_ENOUGH_MEETINGS, _BLOCK_SECONDS, _RESAMPLES = 5, 30, 2000


@dataclass(frozen=True)
class Reliability:
    """Agreement over the time that the second coding covers, less any that was clamped.

    Attributes:
        kappa_interval: 95%, from resampling `resampled`.
        events: Of the looks that start in each coding, how many start in the other too.
        icc: ICC(2,1) of each measure, for each role of target, over `n` values.
    """

    scores: Scores
    kappa_interval: tuple[float, float]
    resampled: str
    tolerance: float
    events: pd.Series
    icc: pd.DataFrame
    clamped_seconds: float

    @property
    def kappa(self) -> float:
        return self.scores.kappa

    @property
    def event_agreement(self) -> float:
        starts = self.events["first"] + self.events["second"]
        return 2 * self.events["matched"] / starts if starts else np.nan

    @property
    def table(self) -> pd.DataFrame:
        """Every figure as a row: its `statistic`, what it is of, and its `value`."""
        scores, (low, high) = self.scores, self.kappa_interval
        overall = {
            "labelled_seconds": scores.seconds.sum(),
            "clamped_seconds": self.clamped_seconds,
            "accuracy": scores.accuracy,
            "macro_f1": scores.macro_f1,
            "event_agreement": self.event_agreement,
            "event_tolerance": self.tolerance,
        }
        confusion = scores.confusion.rename_axis(index="target", columns="decoded").stack()
        parts = [
            pd.DataFrame({"statistic": overall.keys(), "value": overall.values()}),
            pd.DataFrame([{"statistic": "kappa", "value": self.kappa, "low": low, "high": high}]),
            scores.accuracy_by_person.reset_index(name="value").assign(statistic="accuracy"),
            scores.by_target.reset_index().melt("target", var_name="statistic"),
            confusion.reset_index(name="value").assign(statistic="confusion_seconds"),
            self.icc.rename(columns={"icc": "value"}).assign(statistic="icc"),
        ]
        about = ["statistic", "person", "target", "decoded", "measure", "role"]
        table = pd.concat(parts, ignore_index=True)[[*about, "value", "low", "high", "n"]]
        return table.astype({"value": float, "n": "Int64"})


def reliability(pairs: Iterable[tuple[Coding, Coding]], tolerance: float = 0.5) -> Reliability:
    """Compare two codings of each meeting: a focus, a meeting with labels, or a table of glances.

    Args:
        tolerance: Seconds by which two starts of a look at one target may differ.
    """
    pieces, values, clamped = [], [], 0.0
    for first, second in pairs:
        both = side_by_side(first, second)
        clamped += both["seconds"][both["clamped"]].sum()
        pieces.append(both := both[~both["clamped"]])
        context = next((one for one in (second, first) if isinstance(one, xr.Dataset)), None)
        values.append(_measures(both[both["decoded"] != NOT_DECODED], context))
    if not pieces:
        raise InputError("there is no meeting to compare")
    scores = reduce(add, map(Scores.of, pieces))
    by_meeting = len(pieces) >= _ENOUGH_MEETINGS
    return Reliability(
        scores,
        _kappa_interval(pieces, by_meeting),
        "meetings" if by_meeting else f"blocks of {_BLOCK_SECONDS} s",
        tolerance,
        sum(_events(one, tolerance) for one in pieces),
        _icc_table(pd.concat(values)),
        clamped,
    )


def icc(ratings: NDArray) -> float:
    """Shrout and Fleiss's ICC(2,1), absolute agreement, from (subjects, coders)."""
    subjects, coders = ratings.shape
    if subjects < 3 or np.ptp(ratings) == 0:
        return np.nan
    between = coders * ratings.mean(1).var(ddof=1)
    of_coders = subjects * ratings.mean(0).var(ddof=1)
    residual = ratings - ratings.mean(0) - ratings.mean(1, keepdims=True) + ratings.mean()
    error = (residual**2).sum() / ((subjects - 1) * (coders - 1))
    total = between + (coders - 1) * error + coders * (of_coders - error) / subjects
    return float((between - error) / total)


def _kappa_interval(pieces: list[pd.DataFrame], by_meeting: bool) -> tuple[float, float]:
    table = pd.concat(one.assign(meeting=i) for i, one in enumerate(pieces))
    table["block"] = 0 if by_meeting else table["start"] // _BLOCK_SECONDS
    unit = table.groupby(["meeting", "block"]).ngroup().to_numpy()
    codes = pd.factorize(table[["label", "decoded"]].to_numpy().ravel())[0].reshape(-1, 2)
    units, seconds = unit.max() + 1, table["seconds"].to_numpy()
    if units < 2:
        return np.nan, np.nan
    shares = np.zeros((2, units, codes.max() + 1))
    np.add.at(shares, ([0, 1], unit[:, None], codes), seconds[:, None])
    picks = np.random.default_rng(0).multinomial(units, np.full(units, 1 / units), _RESAMPLES)
    total = picks @ np.bincount(unit, seconds)
    agreed = picks @ np.bincount(unit, seconds * (codes[:, 0] == codes[:, 1])) / total
    chance = (picks @ shares).prod(0).sum(1) / total**2
    low, high = pd.Series(agreed - chance).div(1 - chance).quantile([0.025, 0.975])
    return low, high


def _events(pieces: pd.DataFrame, tolerance: float) -> pd.Series:
    """A look starts where the target changes within time that both have coded."""
    counts = pd.Series({"first": 0, "second": 0, "matched": 0})
    for _, own in pieces.groupby("person"):
        both = own["decoded"] != NOT_DECODED
        joined = both & both.shift(fill_value=False) & (own["start"] - own["end"].shift() < 0.01)
        first, second = (own[joined & (own[c] != own[c].shift())] for c in ("decoded", "label"))
        matched = sum(
            _matches(first["start"][first["decoded"] == target].to_numpy(), starts, tolerance)
            for target, starts in second.groupby("label")["start"]
        )
        counts += [len(first), len(second), matched]
    return counts


def _matches(ones: NDArray, others: Iterable[float], tolerance: float) -> int:
    matched = index = 0
    for time in others:
        index = max(index, int(np.searchsorted(ones, time - tolerance - 1e-6)))
        if index < len(ones) and ones[index] <= time + tolerance + 1e-6:
            matched, index = matched + 1, index + 1
    return matched


def _measures(pieces: pd.DataFrame, context: xr.Dataset | None) -> pd.DataFrame:
    """Each measure of both codings, over the same time."""
    if pieces.empty:
        return pd.DataFrame(columns=["measure", "role", "label", "decoded"])
    frames = _frames(pieces, context)
    times, tables = middles(edges_of(frames)), {}
    for side in ("label", "decoded"):
        own = (pieces[pieces["person"] == person] for person in frames["person"].values)
        target = np.column_stack([values_at(rows, side, times) for rows in own])
        tables[side] = measure(frames.assign(target=(("time", "person"), target)), surrogates=0)
    table = tables["label"].assign(**{side: one["value"] for side, one in tables.items()})
    table["role"] = table["target"].map(frames["role"].to_pandas()).fillna("")
    return table[["measure", "role", "label", "decoded"]].dropna()


def _frames(pieces: pd.DataFrame, context: xr.Dataset | None) -> xr.Dataset:
    """What measures need of a meeting, from the names alone if there is none."""
    people = list(pieces["person"].unique())
    names = list(dict.fromkeys([*people, *pieces["label"], *pieces["decoded"]]))
    roles = (
        dict.fromkeys(names, "object") | {UNFOCUSED: UNFOCUSED} | dict.fromkeys(people, "person")
    )
    roles |= {} if context is None else context["role"].to_pandas().to_dict()
    edges, candidates = frame_edges(pieces["start"].min(), pieces["end"].max(), STEP), list(roles)
    frames = xr.Dataset(
        {
            "role": ("candidate", list(roles.values())),
            "allowed": (("person", "candidate"), np.array(people)[:, None] != candidates),
            "present": (("time", "candidate"), np.ones((len(edges) - 1, len(roles)), bool)),
        },
        time_coords(edges) | {"person": people, "candidate": candidates},
        {"method": LABELS},
    )
    for name in ("speaking", "since_slide") if context is not None else ():
        if context is not None and name in context:
            timed = context[name].isel(time=frame_of(middles(edges), edges_of(context)))
            timed = timed.reindex(candidate=candidates, fill_value=0) if timed.ndim > 1 else timed
            frames[name] = timed.dims, timed.values
    return frames


def _icc_table(values: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (name, role, len(own), icc(own[["label", "decoded"]].to_numpy(float)))
        for (name, role), own in values.groupby(["measure", "role"], sort=False)
    ]
    return pd.DataFrame(rows, columns=["measure", "role", "n", "icc"]).dropna()
