"""Tables in CSV, as people and spreadsheets save them."""

import csv
import difflib
import itertools
import re
from collections.abc import Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from foa_pgm.data.tables import refuse, with_columns
from foa_pgm.errors import InputError, warn
from foa_pgm.scene.scene import name_key

from ..files import PathLike, text_lines

NAMES = ("person", "target", "speaker", "addressee", "text", "meeting", "group", "file")
TIMES = ("time", "start", "end")
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")
_CLOCK = r"^(-?)(?:(\d+):)?(\d+):([0-5]\d(?:\.\d*)?)$"
_OUR_UNITS = re.compile(r" ?[(\[](s|secs?|seconds|deg|degrees|°|m)[)\]]$")
_HEADER_WITHIN, _CHUNK = 30, 50_000  # Lines.
_MAX_BYTES = 2**34


class Header(NamedTuple):
    line: int
    separator: str
    cells: list[str]

    def lacks(self, names: Sequence[str]) -> list[str]:
        keys = set(map(column_key, self.cells))
        return [name for name in names if column_key(name) not in keys]


def column_key(cell: str) -> str:
    """What two spellings of one column's name have in common."""
    return _OUR_UNITS.sub("", name_key(cell)).replace(" ", "_")


def read_likelihoods(path: PathLike, candidates: Sequence[str]) -> pd.DataFrame:
    return read_table(path, ["time", "person"], candidates, text=["person"])


def read_groups(path: PathLike) -> dict[str, str]:
    """The group of each meeting, by the name of its folder."""
    table = with_columns(read_table(path, ["meeting", "group"]), "groups", ["meeting", "group"])
    table = table.assign(meeting=[Path(name).name for name in table["meeting"]]).drop_duplicates()
    refuse(table, table.duplicated("meeting"), "the meeting already has another group; keep one")
    return dict(zip(table["meeting"], table["group"]))


def table_text(table: pd.DataFrame) -> str:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    formula = r"^(\s*[=+\-@])"
    safe = table.replace(formula, r"'\1", regex=True)
    safe.columns = [re.sub(formula, r"'\1", str(name)) for name in table.columns]
    return safe.to_csv(index=False, lineterminator="\n")


def find_header(path: Path, wanted: Sequence[str]) -> Header:
    """The line that has most of the `wanted` columns. Anything above it is a title."""
    with text_lines(path, _MAX_BYTES) as lines:
        first = [line.rstrip("\r\n")[:100_000] for line in itertools.islice(lines, _HEADER_WITHIN)]
    options = [
        Header(number, mark, next(csv.reader([line], delimiter=mark, skipinitialspace=True)))
        for number, line in enumerate(first, start=1)
        for mark in ";,\t"
        if line.strip()
    ]
    if not options:
        raise InputError(f"{path} is empty; fill it in, or remove it if it is optional")
    return min(options, key=lambda header: len(header.lacks(wanted)))


def read_table(
    path: PathLike,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    text: Sequence[str] = NAMES,
    times: Sequence[str] = TIMES,
    others: Literal["warn", "ignore"] = "warn",
) -> pd.DataFrame:
    """The named columns, indexed by line. No other column is kept in memory.

    Args:
        text: The columns that are not numbers.
        times: Those that may be written as h:mm:ss.
    """
    path = Path(path)
    header = find_header(path, required)
    if absent := header.lacks(required):
        raise InputError(
            f"{path}, line {header.line}: no column {absent[0]!r}; "
            f"the header must have {','.join(required)}"
        )
    columns = _match_columns(path, header.cells, [*required, *optional], others == "warn")
    if (table := _read_clean(path, header, columns, text)) is not None:
        return table
    parts = []
    for lines, cells in _chunks(path, header, list(columns.values())):
        grid = np.array(cells, object).reshape(-1, len(columns))
        part = pd.DataFrame(grid, pd.Index(lines, int, name="line"), list(columns), dtype=object)
        part.attrs["source"] = str(path)
        for name in columns:
            if name in text:
                part[name] = _names(part[name])
            else:
                part[name] = _numbers(part[[name]], header.separator, clock=name in times)
        parts.append(part)
    return pd.concat(parts)


def _read_clean(
    path: Path, header: Header, columns: dict[str, int], text: Sequence[str]
) -> pd.DataFrame | None:
    """pandas is ten times as fast, but neither counts a row's cells nor names a bad one's line."""
    mark, marks = header.separator, len(header.cells) - 1
    with text_lines(path, _MAX_BYTES) as lines:
        below = itertools.islice(lines, header.line, None)
        if not all(line.count(mark) == marks and '"' not in line for line in below):
            return None
    try:
        table = pd.read_csv(
            path,
            sep=mark,
            header=None,
            skiprows=header.line,
            usecols=list(columns.values()),
            dtype={i: object if name in text else float for name, i in columns.items()},
            decimal="," if mark == ";" else ".",
            quoting=csv.QUOTE_NONE,
            keep_default_na=False,
            na_values=[""],
            skipinitialspace=True,
            skip_blank_lines=False,
            compression=None,
        )
    except ValueError:
        return None
    if table.isna().all(axis=1).any() or np.isinf(table.select_dtypes(float).to_numpy()).any():
        return None
    table = table[list(columns.values())].set_axis(list(columns), axis=1)
    table.index = pd.Index(table.index + header.line + 1, name="line")
    table.attrs["source"] = str(path)
    return table.assign(**{n: _names(table[n].fillna("")) for n in columns if n in text})


def _chunks(path: Path, header: Header, wanted: list[int]) -> Iterator[tuple[list[int], list]]:
    """The wanted cells of some rows at a time, and each row's line."""
    lines: list[int] = []
    cells, pick, least, width = [], itemgetter(*wanted), max(wanted) + 1, len(header.cells)
    with text_lines(path, _MAX_BYTES) as file:
        below = itertools.islice(file, header.line, None)
        rows = csv.reader(below, delimiter=header.separator, skipinitialspace=True, strict=True)
        line = header.line
        try:
            for row in rows:
                line = header.line + rows.line_num
                if not row or not (row[0].strip() or "".join(row).strip()):
                    continue
                if len(row) < least:
                    raise csv.Error("fewer cells than the header")
                if any(row[width:]):
                    raise csv.Error(
                        "more cells than the header (decimal commas need ';' between cells)"
                    )
                lines.append(line)
                cells.append(pick(row))
                if len(lines) == _CHUNK:
                    yield lines, cells
                    lines, cells = [], []
        except csv.Error as error:
            line += "cells" not in str(error)
            raise InputError(
                f"{path}, line {line}: {error}; check its separators and quotes"
            ) from None
    yield lines, cells


def _match_columns(path: Path, header: list[str], known: list[str], wary: bool) -> dict[str, int]:
    keys, spelling = list(map(column_key, header)), {column_key(name): name for name in known}
    for key in spelling:
        if keys.count(key) > 1:
            raise InputError(f"{path}: the header has {key!r} twice; remove one")
    absent = [key for key in spelling if key not in keys]
    unknown = [key for key in keys if wary and key and key not in spelling]
    for key in unknown:
        if close := difflib.get_close_matches(key.split("_(")[0], absent, 1, 0.75):
            raise InputError(
                f"{path}: unknown column {key!r}; did you mean {spelling[close[0]]!r}?"
            )
    if unknown:
        warn(f"{path}: ignoring the columns {', '.join(unknown)}")
    return {name: keys.index(key) for key, name in spelling.items() if key in keys}


def _names(cells: pd.Series) -> pd.Series:
    # The apostrophe is `table_text`'s.
    clean = {cell: re.sub(r"^'(?=[=+\-@])", "", cell.strip()) or None for cell in cells.unique()}
    return cells.map(clean)


def _numbers(column: pd.DataFrame, separator: str, clock: bool) -> pd.Series:
    (name,) = column.columns
    numbers = pd.to_numeric(column[name], errors="coerce").astype(float)
    odd = column[~np.isfinite(numbers) & (column[name] != "")]
    if odd.empty:
        return numbers
    text = odd[name].astype(str).str.strip().str.replace("−", "-")
    if separator == ",":
        ambiguous = text.str.fullmatch(r"-?[1-9]\d{0,2},\d{3}")
        refuse(
            odd, ambiguous, lambda row: f"{name} {row[name]!r} is ambiguous; use a decimal point"
        )
    text = text.str.replace(",", ".")
    parsed = pd.to_numeric(text, errors="coerce").astype(float)
    if clock and parsed.isna().any():
        parts = text.str.extract(_CLOCK)
        hours, minutes, seconds = parts[[1, 2, 3]].astype(float).to_numpy().T
        total = np.nan_to_num(hours) * 3600 + minutes * 60 + seconds
        parsed = parsed.where(parsed.notna(), np.where(parts[0] == "-", -total, total))
    bad = ~np.isfinite(parsed) & ~text.str.lower().isin(_MISSING)
    refuse(odd, bad, lambda row: f"{name} {row[name]!r} is not a number; correct or empty the cell")
    numbers[odd.index] = parsed
    return numbers
