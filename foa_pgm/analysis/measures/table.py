"""The tidy table of measures, with their intervals and chance levels."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.data.focus import LABELS, as_focus, meeting_of
from foa_pgm.errors import InputError
from foa_pgm.scene.scene import UNFOCUSED

from ..draws import Persistence, draws
from .catalogue import CATALOGUE, CODED, POOR, Values, trust_in
from .chance import SURROGATES, Chance, mean_of
from .events import events
from .frames import Frames, Rules
from .looks import Looks
from .shares import shares

Windows = float | Sequence[tuple[float, float]] | None
_LEVEL = 0.9
_MAX_WINDOWS = 10_000
_PEOPLE = ["person", "target", "partner", "speaker", "addressee"]  # Columns that may name someone.


def measure(
    focus: xr.Dataset,
    windows: Windows = None,
    *,
    samples: int | xr.DataArray = 100,
    seed: int = 0,
    errors: Persistence = Persistence(),  # noqa: B008
    surrogates: int = SURROGATES,
    partners: Sequence[xr.Dataset] = (),
    rules: Rules = Rules(),  # noqa: B008
) -> pd.DataFrame:
    """A row for each window, measure, person and target. Time with no pose is left out.

    Args:
        focus: A focus, or a meeting with labels.
        windows: A length in seconds, or (start, end) pairs; by default, the whole meeting.
        samples: How many labellings to draw, or your own, as from `Adapted.sample`.
        surrogates: How many times to shift or swap people, for the chance levels.
        partners: Other meetings' focus, to swap people in from. Without them, people are shifted.

    Returns:
        The decoded path's `value`; for shares of time, its 90% interval from `low` to `high`; for
        measures of coupling, its level by `chance`; how far to `trust` it; the `seconds` that it
        rests on; and the `missing_seconds` of its people.
    """
    focus = as_focus(focus)
    whole, drawn = Frames.of(focus, rules), []
    if isinstance(samples, xr.DataArray):
        drawn = [whole.path_of(focus.assign(target=one)) for one in samples]
    elif focus.attrs.get("method") != LABELS:
        drawn = list(map(whole.where_known, draws(focus, samples, seed, errors)))
    path = whole.path_of(focus)
    chance = Chance(focus, whole, surrogates, seed, list(map(as_focus, partners)))
    spans = spans_of(windows, *whole.edges[[0, -1]])
    names: dict[str, NDArray] = {}
    numbers = []
    for start, end in spans:
        frames = whole.between(start, end)
        with np.errstate(divide="ignore", invalid="ignore"):
            rows = _Rows(Looks(frames, path[frames.rows]))
            bounds = rows.interval([one[frames.rows] for one in drawn])
            numbers.append({"value": rows.value} | bounds | rows.context(chance))
        names = names or rows.names(focus)
    starts, ends = np.repeat(spans, len(names["measure"]), axis=0).T
    table = pd.DataFrame(
        {"start": starts, "end": ends}
        | {column: np.tile(values, len(spans)) for column, values in names.items()}
        | {column: np.concatenate([one[column] for one in numbers]) for column in numbers[0]}
    )
    table.insert(table.columns.get_loc("seconds"), "trust", table.pop("trust"))
    return described(table, focus)


def measure_both_ways(focus: xr.Dataset, windows: Windows = None, **options: Any) -> pd.DataFrame:
    """`measure`, with a column `priors`: `on`, and `off` from decoding each head by itself again.

    A finding that holds only with them on may be the model's own. Labels have `none`.
    """
    return stacked({key: measure(one, windows, **options) for key, one in both_ways(focus).items()})


def both_ways(focus: xr.Dataset) -> dict[str, xr.Dataset]:
    """The focus by the state of its social priors."""
    focus = as_focus(focus)
    if focus.attrs.get("method") == LABELS:
        return {"none": focus}
    from foa_pgm.models import Observation, model_of  # This brings JAX, which labels never need.

    model = model_of(focus)
    if not any(isinstance(factor, Observation) for factor in model.factors):
        return {"on": focus}  # It is nothing but priors.
    return {"on": focus, "off": model.decode_alone(meeting_of(focus), clamp="clamped" in focus)}


def stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """The tables of `both_ways` as one, with a column `priors` before the numbers."""
    for priors, table in tables.items():
        table.insert(
            table.columns.get_loc("value" if "value" in table else "trust"), "priors", priors
        )
    return pd.concat(tables.values(), ignore_index=True)


def described(table: pd.DataFrame, focus: xr.Dataset) -> pd.DataFrame:
    """With the meeting's name and its manifest's columns in front, and ids behind."""
    about = {"meeting": focus.attrs.get("name", "meeting")} | json.loads(
        focus.attrs.get("about", "{}")
    )
    about = {f"meeting_{key}" if key in table else key: value for key, value in about.items()}
    table = table.assign(**about)[[*about, *table.columns]]
    ids = json.loads(focus.attrs.get("ids", "{}"))
    named = table.columns.intersection(_PEOPLE) if ids else []
    return table.assign(**{f"{column}_id": table[column].map(ids) for column in named})


def spans_of(windows: Windows, first: float, last: float) -> list[tuple[float, float]]:
    if windows is None:
        return [(first, last)]
    if isinstance(windows, int | float):
        if not windows > 0 or (last - first) / windows > _MAX_WINDOWS:
            raise InputError(f"a window must last over {(last - first) / _MAX_WINDOWS:.2g} s here")
        return [(t, min(t + windows, last)) for t in np.arange(first, last - 1e-6, windows)]
    for start, end in windows:
        if not max(start, first) < min(end, last):
            raise InputError(
                f"the window from {start:g} to {end:g} s holds none of the meeting, "
                f"which runs from {first:g} to {last:g} s"
            )
    return list(windows)


class _Rows:
    """One window's measures, flattened to those people and targets that each is defined for."""

    def __init__(self, looks: Looks) -> None:
        self._looks, self._frames = looks, looks.frames
        self._measures = [*shares(looks), *events(looks)]
        self._cells = {one.name: cells_of(one.name, looks.frames) for one in self._measures}
        self.value = self._flat(self._measures)

    def names(self, focus: xr.Dataset) -> dict[str, NDArray]:
        people, candidates = (np.append(focus[dim].values, "") for dim in ("person", "candidate"))
        cells, trust = self._cells.values(), self._each(lambda name: trust_in(name, focus))
        return {
            "measure": self._each(lambda name: name),
            "person": people[np.concatenate([one.person for one in cells])],
            "target": candidates[np.concatenate([one.target for one in cells])],
            "trust": np.where(self._is_poor() & (trust != CODED), POOR, trust),
        }

    def interval(self, drawn: list[NDArray]) -> dict[str, NDArray]:
        """Only of shares: a draw's looks are no more like the true ones than the path's are."""
        low, high = np.full((2, len(self.value)), np.nan)
        if drawn:
            values = np.array([self._flat(shares(Looks(self._frames, one))) for one in drawn])
            has = np.flatnonzero(~self._is_poor()[: values.shape[1]])
            low[has], high[has] = _quantiles(values[:, has], [0.5 - _LEVEL / 2, 0.5 + _LEVEL / 2])
        # The best path is smoother than any draw, and may fall outside them.
        return {"low": np.minimum(low, self.value), "high": np.maximum(high, self.value)}

    def context(self, chance: Chance) -> dict[str, NDArray]:
        frames = self._frames
        others = (Looks(frames, one) for one in chance.paths(frames, self._looks.path))
        level = mean_of(self._flat([*shares(one), *events(one)]) for one in others)
        is_coupled = self._each(lambda name: CATALOGUE[name].coupled) & ~np.isnan(self.value)
        spans = (
            one._replace(values=np.broadcast_to(one.seconds, np.shape(one.values)))
            for one in self._measures
        )
        missing = frames.seconds @ (frames.present & ~frames.known)
        person = np.concatenate([one.person for one in self._cells.values()])
        return {
            "chance": np.where(is_coupled, level, np.nan),
            "seconds": self._flat(spans),
            "missing_seconds": np.append(missing, missing.sum())[person],
        }

    def _is_poor(self) -> NDArray:
        role = self._frames.roles[np.concatenate([one.target for one in self._cells.values()])]
        only_for = self._each(lambda name: CATALOGUE[name].only_for or "")
        is_other = (only_for != "") & (only_for != role)
        return is_other | self._each(lambda name: CATALOGUE[name].trust == POOR)

    def _flat(self, measures: Iterable[Values]) -> NDArray:
        flat = np.concatenate(
            [np.ravel(one.values)[self._cells[one.name].place] for one in measures]
        )
        return np.where(np.isfinite(flat), flat, np.nan)

    def _each(self, of_measure: Callable[[str], object]) -> NDArray:
        sizes = [len(one.place) for one in self._cells.values()]
        return np.repeat(np.array(list(map(of_measure, self._cells))), sizes)


class _Cells(NamedTuple):
    """A measure's rows: their places in its flattened values, and their names' indices or -1."""

    place: NDArray
    person: NDArray
    target: NDArray


def cells_of(name: str, frames: Frames) -> _Cells:
    of, people, nobody = CATALOGUE[name].of, np.arange(len(frames.own)), np.array([-1])
    match of:
        case "look":
            applies, targets = frames.allowed, np.arange(len(frames.roles))
        case "target":
            applies = frames.allowed.any(0, keepdims=True) & (frames.roles != UNFOCUSED)
            people, targets = nobody, np.arange(len(frames.roles))
        case "pair" | "partner":
            is_mutual = name.startswith("mutual_gaze")
            applies = frames.allowed[:, frames.own] if is_mutual else people[:, None] != people
            targets = frames.own
        case _:
            people, targets = people if of == "person" else nobody, nobody
            applies = np.ones((len(people), 1), bool)
    row, column = np.nonzero(applies)
    return _Cells(np.flatnonzero(applies), people[row], targets[column])


def _quantiles(values: NDArray, levels: list[float]) -> NDArray:
    """Of each column, without its NaN. np.nanquantile would take the columns one at a time."""
    ordered, last = np.sort(values, 0), ((~np.isnan(values)).sum(0) - 1).clip(0)
    place = np.outer(levels, last)
    below, above = (
        np.take_along_axis(ordered, one(place).astype(int), 0) for one in (np.floor, np.ceil)
    )
    return below + (above - below) * (place % 1)
