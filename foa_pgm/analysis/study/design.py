"""Which condition each meeting is in, and which meetings make one independent unit."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
import xarray as xr

from foa_pgm.data.tables import spelled_alike
from foa_pgm.errors import InputError, suggest, warn
from foa_pgm.io.formats.csv_file import column_key
from foa_pgm.io.manifest import Entry, groups_of
from foa_pgm.scene.scene import name_key, named_in

_FEW_UNITS = 3


class Design(NamedTuple):
    """`about`, `condition` and `unit` are indexed by meeting.

    Attributes:
        about: The manifest's own columns.
        ids: Who each meeting's people are.
        by: The column that holds the condition, if there is one.
        levels: The conditions, with the baseline first.
        unit_is: What a unit is, in words.
    """

    about: pd.DataFrame
    ids: dict[str, dict[str, str]]
    by: str | None
    condition: pd.Series
    levels: list[str]
    unit: pd.Series
    unit_is: str

    def by_unit(self, values: pd.DataFrame) -> pd.DataFrame:
        """Rows indexed by meeting, averaged within each condition and unit."""
        keys = [one[values.index].to_numpy() for one in (self.condition, self.unit)]
        return values.groupby(keys, sort=False).mean().rename_axis(["condition", "unit"])

    def others_like(self, meeting: str) -> list[str]:
        """Other units' meetings in the same condition."""
        alike = (self.condition == self.condition[meeting]) & (self.unit != self.unit[meeting])
        if not alike.any():
            raise InputError(
                f"{meeting} has nobody in its condition to swap with; leave out --chance"
            )
        return list(alike.index[alike])


def design_of(
    meetings: Sequence[xr.Dataset], by: str | None, unit: str | None, baseline: str | None
) -> Design:
    names = pd.Index([one.attrs.get("name", "meeting") for one in meetings], name="meeting")
    if names.empty:
        raise InputError("a study needs meetings")
    if names.has_duplicates:
        raise InputError(f"two meetings are called {names[names.duplicated()][0]}; rename one")
    rows, ids = ([json.loads(m.attrs.get(key, "{}")) for m in meetings] for key in ("about", "ids"))
    about = pd.DataFrame(rows, names)
    unit = unit and _column(about, unit, "--unit")
    by = _column(about, by, "--by") if by else _only_condition(about.drop(columns=unit or []))
    if by and by == unit:
        raise InputError(f"{by} cannot be both the condition and the unit")
    condition = _filled(about, by) if by else pd.Series("all", names)
    levels = sorted(set(condition), key=name_key)
    if baseline:
        if not (first := named_in(baseline, levels)):
            raise InputError(
                f"no meeting has the condition {baseline!r}; {suggest(baseline, levels)}"
            )
        levels.insert(0, levels.pop(levels.index(first)))
    units, unit_is = _units(about.drop(columns=by or []), ids, unit)
    least = units.groupby(condition).nunique()
    if by and len(levels) < 2:
        warn(f"every meeting has the same {by}, so there is nothing to contrast")
    elif by and least.min() < _FEW_UNITS:
        warn(
            f"{by} {least.idxmin()!r} has too few independent units for a useful contrast "
            f"({least.min()}). A unit is {unit_is}; if that is wrong, name its column with --unit"
        )
    return Design(about, dict(zip(names, ids)), by, condition, levels, units, unit_is)


def _column(about: pd.DataFrame, name: str, option: str) -> str:
    if column_key(name) not in about:
        remedy = (
            suggest(name, about) if len(about.columns) else "list them in a manifest that has it"
        )
        raise InputError(f"{option} {name}: the meetings have no such column; {remedy}")
    return column_key(name)


def _only_condition(about: pd.DataFrame) -> str | None:
    columns = ["condition"] if "condition" in about else [c for c in about if c != "group"]
    if len(columns) > 1:
        raise InputError(f"say which column holds the condition, with --by: {', '.join(columns)}")
    if not columns:
        warn("the meetings have no conditions, so there is nothing to contrast; use a manifest")
    return next(iter(columns), None)


def _filled(about: pd.DataFrame, column: str) -> pd.Series:
    if (empty := about[column].isna()).any():
        raise InputError(
            f"{empty.idxmax()} has no {column}; fill it in the manifest, and decode again"
        )
    return spelled_alike(about[column])


def _units(
    about: pd.DataFrame, ids: list[dict[str, str]], unit: str | None
) -> tuple[pd.Series, str]:
    if unit:
        return _filled(about, unit), f"each {unit}"
    grouped = [{"group": one} for one in _filled(about, "group")] if "group" in about else []
    entries = [
        Entry(name, ids=own, about=grouped[index] if grouped else {})
        for index, (name, own) in enumerate(zip(about.index, ids))
    ]
    if grouped:
        return pd.Series(groups_of(entries), about.index), "each group"
    if groups := groups_of(entries):
        members = pd.Series([list(own.values()) for own in ids], groups).explode().dropna()
        named = members.groupby(level=0).agg(lambda own: "+".join(sorted(set(own))))
        units = pd.Series([named.get(group, group) for group in groups], about.index)
        return units, "each set of people who met each other"
    for column, values in about.items():
        if len(counts := values.value_counts()) >= _FEW_UNITS and counts.min() > 1:
            warn(f"each meeting counts as new people; if {column} names them, give --unit {column}")
    return about.index.to_series(), "each meeting"
