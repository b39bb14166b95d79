"""From each meeting's rows to outcomes, which mean the same in every meeting."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
import xarray as xr

from foa_pgm.errors import InputError, suggest
from foa_pgm.scene.scene import UNFOCUSED

from ..measures.catalogue import CATALOGUE
from .contrasts import half_width
from .design import Design

KEY = ["measure", "person", "target"]
_MOST_ROLES = 4
_ENDINGS = {"_seconds": " length", "_began": " initiation", "_ended": " termination"}


class Cast(NamedTuple):
    """Each meeting's people, and the names that are `roles`: the same part in every meeting."""

    people: dict[str, list[str]]
    roles: list[str]

    @classmethod
    def of(cls, meetings: Sequence[xr.Dataset], each_person: bool | None) -> Cast:
        people = {one.attrs["name"]: list(map(str, one["person"].values)) for one in meetings}
        names = list(dict.fromkeys(name for own in people.values() for name in own))
        if each_person is None:
            recur = all(len(own) == len(names) <= _MOST_ROLES for own in people.values())
            each_person = recur and not all(re.fullmatch(r"P\d+", name) for name in names)
        return cls(people, names if each_person else [])

    def place(self, rows: pd.DataFrame, column: str) -> pd.Series:
        """Of each row's name among the roles, or else among its meeting's people; -1 for others."""
        order = {
            m: {n: i for i, n in enumerate(self.roles or own)} for m, own in self.people.items()
        }
        places = [order[m].get(name, -1) for m, name in zip(rows["meeting"], rows[column])]
        return pd.Series(places, rows.index, int)


def named_measures(names: Sequence[str]) -> list[str]:
    """Those asked for, or all that neither repeat `looks_at` nor grow with a meeting's length."""
    known = {name: one for name, one in CATALOGUE.items() if one.of != "table"}
    for name in names:
        if name not in known:
            raise InputError(f"there is no measure {name!r}; {suggest(name, known)}")
    usual = [name for name, one in known.items() if one.of != "target" and one.unit != "count"]
    return list(dict.fromkeys(names)) or usual


def outcomes(
    rows: pd.DataFrame, cast: Cast, measures: Sequence[str], columns: Sequence[str]
) -> pd.DataFrame:
    """Meetings by (column, measure, person, target). People who have no roles are averaged."""
    rows = rows[rows["measure"].isin(measures) & (rows["target"] != UNFOCUSED)]
    of = rows["measure"].map(lambda name: CATALOGUE[name].of)
    person, target = cast.place(rows, "person"), cast.place(rows, "target")
    sides = rows["measure"].str.endswith(("_began", "_ended"))  # A pair's two add up to one.
    if cast.roles:
        rows = rows[((of != "pair") & ~sides) | (person < target)]
    else:
        # Which person is looked at means nothing across meetings.
        is_pair = of.isin(["pair", "partner"])
        rows = rows.assign(person="", target=rows["target"].where(~is_pair, ""))
        rows = rows[(is_pair | (target < 0)) & ~sides]
    rows = rows.sort_values("measure", key=lambda names: names.map(measures.index), kind="stable")
    means = rows.groupby([*KEY, "meeting"], sort=False)[list(columns)].mean()
    order = means.index.droplevel("meeting").unique()
    tables = {name: one.unstack("meeting").reindex(order).T for name, one in means.items()}
    return pd.concat(tables, axis=1).reindex(list(cast.people))


def recurrence_curves(rows: pd.DataFrame, cast: Cast) -> pd.DataFrame:
    """Rows of `cross_recurrence` as curves. Without roles nobody leads, so they are symmetric."""
    rows = rows.rename(columns={"partner": "target"}).assign(event="", measure="cross_recurrence")
    turned = rows.assign(person=rows["target"], target=rows["person"], lag=0 - rows["lag"])
    rows = pd.concat([rows, turned], ignore_index=True)
    if not cast.roles:
        return rows.assign(person="", target="")
    return rows[cast.place(rows, "person") < cast.place(rows, "target")]


def event_curves(rows: pd.DataFrame, cast: Cast) -> pd.DataFrame:
    rows = rows[rows["target"] != UNFOCUSED]
    return rows if cast.roles else rows[cast.place(rows, "target") < 0].assign(person="")


def mean_curves(rows: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Each condition's mean over its units, with an interval."""
    key, columns = ["event", *KEY, "lag"], ["value", "chance", "off"]
    means = rows.groupby([*key, "meeting"], sort=False)[columns].mean().reset_index()
    means = means.assign(
        condition=means["meeting"].map(design.condition), unit=means["meeting"].map(design.unit)
    )
    units = means.groupby([*key, "condition", "unit"], sort=False)[columns].mean()
    levels = units.groupby([*key, "condition"], sort=False)
    table, n = levels.mean(), levels["value"].count()
    reach = half_width(levels["value"].sem(), n - 1)
    table = table.assign(low=table["value"] - reach, high=table["value"] + reach, n=n)
    return table[["value", "low", "high", "chance", "off", "n"]].reset_index()


def in_words(measure: str) -> str:
    for ending, words in _ENDINGS.items():
        measure = measure.replace(ending, words)
    return measure.replace("_", " ")


def describe(measure: str, person: str, target: str) -> str:
    """An outcome in a few words."""
    name = in_words(measure)
    if measure in ("looks_at", "shared_attention_on"):
        name = f"{name} {target}"
    elif CATALOGUE[measure].of == "pair" and person:
        person = f"{person} and {target}"
    elif target:
        name = f"{name} ({target})"
    return f"{person}: {name}" if person else name[0].upper() + name[1:]
