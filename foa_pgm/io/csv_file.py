"""Tables in CSV, as people and spreadsheets save them."""

import csv
import difflib
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError, warn
from ..scene import name_key
from ..tables import POSE_VALUES, refuse, with_columns
from .files import PathLike, read_text

_NAMES = ("person", "target", "meeting", "group", "file")
_TIMES = ("time", "start", "end")
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")
_CLOCK = r"^(?:(\d+):)?(\d+):([0-5]\d(?:\.\d*)?)$"
_HEADER_WITHIN = 30  # Lines.


def read_pose(path: PathLike) -> pd.DataFrame:
    return read_table(path, ["time", "person", "pan"], POSE_VALUES)


def read_slides(path: PathLike) -> pd.DataFrame:
    return read_table(path, ["time"])


def read_glances(path: PathLike) -> pd.DataFrame:
    """labels.csv or focus.csv."""
    return read_table(path, ["start", "end", "person", "target"], ["probability"])


def read_likelihoods(path: PathLike, candidates: Sequence[str]) -> pd.DataFrame:
    return read_table(path, ["time", "person"], candidates)


def read_groups(path: PathLike) -> dict[str, str]:
    """The group of each meeting, by the name of its folder."""
    table = with_columns(read_table(path, ["meeting", "group"]), "groups", ["meeting", "group"])
    table = table.assign(meeting=[Path(name).name for name in table["meeting"]]).drop_duplicates()
    refuse(table, table.duplicated("meeting"), "the meeting already has another group; keep one")
    return dict(zip(table["meeting"], table["group"]))


def table_text(table: pd.DataFrame) -> str:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    safe = table.replace(r"^([=+\-@])", r"'\1", regex=True)
    return safe.to_csv(index=False, lineterminator="\n")


def read_table(
    path: PathLike, required: Sequence[str], optional: Sequence[str] = ()
) -> pd.DataFrame:
    """The named columns, indexed by line. All but names are numbers."""
    path = Path(path)
    text = read_text(path)
    skipped, separator, header = _find_header(path, text, required)
    columns = _match_columns(path, header, [*required, *optional])
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    lines, cells, width = [], [], max(columns.values()) + 1
    try:
        for row in rows:
            if rows.line_num <= skipped or not "".join(row).strip():
                continue
            if len(row) < width:
                raise csv.Error("fewer cells than the header")
            if any(row[len(header) :]):
                raise csv.Error(
                    "more cells than the header (decimal commas need ';' between cells)"
                )
            lines.append(rows.line_num)
            cells.append(row[:width])
    except csv.Error as error:
        line = rows.line_num if "cells" in str(error) else (lines or [skipped])[-1] + 1
        raise InputError(f"{path}, line {line}: {error}; check its separators and quotes") from None

    grid = pd.DataFrame(cells, pd.Index(lines, name="line"), range(width), dtype=object)
    table = grid[list(columns.values())].set_axis(list(columns), axis=1)
    table.attrs["source"] = str(path)
    for name in columns:
        table[name] = _names(table[name]) if name in _NAMES else _numbers(table, name, separator)
    return table


def _find_header(path: Path, text: str, required: Sequence[str]) -> tuple[int, str, list[str]]:
    """The header's line number, separator and cells. Anything above it is a title."""
    options = [
        (number, separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
        for number, line in enumerate(text[:100_000].split("\n")[:_HEADER_WITHIN], start=1)
        for separator in ";,\t"
        if line
    ]

    def missing(option: tuple[int, str, list[str]]) -> list[str]:
        return [name for name in required if name not in map(name_key, option[2])]

    best = min(options, key=lambda option: len(missing(option)), default=(1, ",", []))
    if absent := missing(best):
        raise InputError(
            f"{path}, line {best[0]}: no column {absent[0]!r}; "
            f"the header must have {','.join(required)}"
        )
    return best


def _match_columns(path: Path, header: list[str], known: list[str]) -> dict[str, int]:
    keys, spelling = [name_key(cell) for cell in header], {name_key(name): name for name in known}
    for key in spelling:
        if keys.count(key) > 1:
            raise InputError(f"{path}: the header has {key!r} twice; remove one")
    absent = [key for key in spelling if key not in keys]
    unknown = [key for key in keys if key and key not in spelling]
    for key in unknown:
        if close := difflib.get_close_matches(key.split("(")[0].strip(), absent, 1, 0.75):
            raise InputError(
                f"{path}: unknown column {key!r}; did you mean {spelling[close[0]]!r}?"
            )
    if unknown:
        warn(f"{path}: ignoring the columns {', '.join(unknown)}")
    return {name: keys.index(key) for key, name in spelling.items() if key in keys}


def _names(cells: pd.Series) -> pd.Series:
    return cells.map({cell: cell.strip() or None for cell in cells.unique()})


def _numbers(table: pd.DataFrame, name: str, separator: str) -> pd.Series:
    numbers = pd.to_numeric(table[name], errors="coerce").astype(float)
    odd = table[~np.isfinite(numbers) & (table[name] != "")]
    text = odd[name].astype(str).str.strip().str.replace("−", "-")
    if separator == ",":
        ambiguous = text.str.fullmatch(r"-?[1-9]\d{0,2},\d{3}")
        refuse(
            odd, ambiguous, lambda row: f"{name} {row[name]!r} is ambiguous; use a decimal point"
        )
    text = text.str.replace(",", ".")
    parsed = pd.to_numeric(text, errors="coerce").astype(float)
    if name in _TIMES:
        hours, minutes, seconds = text.str.extract(_CLOCK).astype(float).to_numpy().T
        parsed = parsed.where(parsed.notna(), np.nan_to_num(hours) * 3600 + minutes * 60 + seconds)
    bad = ~np.isfinite(parsed) & ~text.str.lower().isin(_MISSING)
    refuse(odd, bad, lambda row: f"{name} {row[name]!r} is not a number; correct or empty the cell")
    numbers[odd.index] = parsed
    return numbers
