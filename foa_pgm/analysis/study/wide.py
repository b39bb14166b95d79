"""Wide tables for R, SPSS or jamovi, and their codebook."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import pandas as pd

from ..measures.catalogue import CATALOGUE, POOR
from .design import Design
from .outcomes import KEY, Cast, describe
from .quality import QUALITY

_LONGEST_NAME = 64  # Bytes, in SPSS.
_RESERVED = {"all", "and", "by", "eq", "ge", "gt", "le", "lt", "ne", "not", "or", "to", "with"}
_VERSIONS = {
    "value": ("", ""),
    "corrected": ("_corrected", ", corrected by the coded sample"),
    "off": ("_off", ", with the model's social priors off"),
    "chance": ("_chance", ", at chance"),
}


class Column(NamedTuple):
    """`ending` is the part of its name that is never cut."""

    name: str
    values: pd.Series
    meaning: str
    unit: str = "text"
    trust: str = ""
    source: str = ""
    ending: str = ""


def wide_tables(
    rows: pd.DataFrame,
    units: pd.DataFrame,
    quality: pd.DataFrame,
    design: Design,
    cast: Cast,
) -> dict[str, pd.DataFrame]:
    """people, pairs, meetings and units, as far as the study has them, and the codebook.

    Args:
        rows: Of `measure`, with a column for each version of the value.
        units: The outcomes that are tested, by condition and unit.
    """
    person, target = cast.place(rows, "person"), cast.place(rows, "target")
    trust = rows.groupby("measure")["trust"].max()  # Poor, if it is for any target.
    tables = {
        "people": _people(rows[(person >= 0) != (target >= 0)], person, design, trust),
        "pairs": _pairs(rows[(person >= 0) & (target >= 0)], person < target, design, trust),
        "meetings": _meetings(rows[(person < 0) & (target < 0)], quality, design, trust),
        "units": _units(units, design, trust),
    }
    result, book = {}, []
    for table, columns in tables.items():
        named = dict(_named(one for one in columns if one.values.notna().any()))
        if named:
            result[table] = pd.DataFrame(
                {name: one.values.to_numpy() for name, one in named.items()}
            )
            book += [(table, name, *one[2:6]) for name, one in named.items()]
    headings = ["table", "column", "meaning", "unit", "trust", "source"]
    return result | {"codebook": pd.DataFrame(book, columns=headings)}


def _people(
    rows: pd.DataFrame, person: pd.Series, design: Design, trust: pd.Series
) -> Iterator[Column]:
    is_own = person[rows.index] >= 0  # Otherwise it is what the person receives.
    rows = rows.assign(
        person=rows["person"].where(is_own, rows["target"]), target=rows["target"].where(is_own, "")
    )
    times = rows[rows["measure"] == "looks_at"].groupby(["meeting", "person"], sort=False)
    times = times[["seconds", "missing_seconds"]].first()
    yield from _identity(times.index, design, {"person": "The person"})
    yield Column("seen_seconds", times["seconds"], "The time that the measures rest on", "seconds")
    yield Column(
        "missing_seconds", times["missing_seconds"], "The time that is left out", "seconds"
    )
    yield from _measures(rows, times.index, trust)


def _pairs(
    rows: pd.DataFrame, in_order: pd.Series, design: Design, trust: pd.Series
) -> Iterator[Column]:
    first = in_order[rows.index]
    rows = rows.assign(
        person_1=rows["person"].where(first, rows["target"]),
        person_2=rows["target"].where(first, rows["person"]),
        target="",
    )
    both = rows[first & (rows["measure"] == "joint_attention")]
    seconds = both.set_index(["meeting", "person_1", "person_2"])["seconds"]
    yield from _identity(seconds.index, design, {"person_1": "One person", "person_2": "The other"})
    yield Column("seen_seconds", seconds, "The time in which both are seen", "seconds")
    is_shared = rows["measure"].isin([name for name, one in CATALOGUE.items() if one.of == "pair"])
    yield from _measures(rows[is_shared & first], seconds.index, trust)
    for side, own in (1, first), (2, ~first):
        note = f", for person_{side} towards person_{3 - side}"
        yield from _measures(rows[~is_shared & own], seconds.index, trust, f"_{side}", note)


def _meetings(
    rows: pd.DataFrame, quality: pd.DataFrame, design: Design, trust: pd.Series
) -> Iterator[Column]:
    yield from _identity(quality.index, design, {})
    for name, (unit, meaning) in QUALITY.items():
        yield Column(name, quality[name], meaning, unit)
    yield from _measures(rows, quality.index, trust)


def _units(units: pd.DataFrame, design: Design, trust: pd.Series) -> Iterator[Column]:
    """Conditions side by side, as repeated measures are wanted."""
    names = pd.Series(design.unit.unique())
    yield Column("unit", names, f"The independent unit: {design.unit_is}")
    for (key, values), level in itertools.product(units.items(), design.levels):
        note = f" ({describe(*key)}), in the condition {level}"
        name = "_".join(filter(None, [*key, level]))
        yield _column(name, values[level].reindex(names), key[0], trust, "", note)


def _identity(index: pd.Index, design: Design, people: Mapping[str, str]) -> Iterator[Column]:
    keys = index.to_frame(index=False)
    yield Column("meeting", keys["meeting"], "The meeting")
    yield Column(
        "unit", keys["meeting"].map(design.unit), f"The independent unit: {design.unit_is}"
    )
    for name, values in design.about.items():
        own = design.condition if name == design.by else values
        yield Column(name, keys["meeting"].map(own), f"The manifest's column {name}")
    for column, meaning in people.items():
        yield Column(column, keys[column], f"{meaning}, as the scene names them")
        ids = [
            design.ids[meeting].get(name) for meeting, name in zip(keys["meeting"], keys[column])
        ]
        yield Column(
            f"{column}_id", pd.Series(ids, dtype=object), f"The manifest's id for {column}"
        )


def _measures(
    rows: pd.DataFrame, index: pd.Index, trust: pd.Series, ending: str = "", note: str = ""
) -> Iterator[Column]:
    for (measure, target), own in rows.groupby([KEY[0], KEY[2]], sort=False):
        own = own.set_index(index.names).reindex(index)
        name, where = (f"{measure}_{target}", f" ({target})") if target else (measure, "")
        for version, (suffix, words) in _VERSIONS.items():
            yield _column(name, own[version], measure, trust, ending + suffix, where + note + words)


def _column(
    name: str, values: pd.Series, measure: str, trust: pd.Series, ending: str, note: str
) -> Column:
    one, grade = CATALOGUE[measure], trust[measure]
    ending += "_untrusted" * (grade == POOR)
    return Column(name, values, one.meaning + note, one.unit, grade, one.source, ending)


def _named(columns: Iterable[Column]) -> Iterator[tuple[str, Column]]:
    """Names that all three programs take: a letter first, short, and unique whatever the case."""
    taken = set(_RESERVED)
    for column in columns:
        stem = re.sub(r"\W+", "_", column.name).strip("_")
        stem = stem if stem[:1].isalpha() else f"x{stem}"
        for number in itertools.count(1):
            ending = f"_{number}" * (number > 1) + column.ending
            name = stem.encode()[: _LONGEST_NAME - len(ending)].decode(errors="ignore") + ending
            if name.casefold() not in taken:
                break
        taken.add(name.casefold())
        yield name, column
