"""Tables in CSV, as people and spreadsheets save them."""

import csv
import difflib
import io
import itertools
import re
import string
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, TextIO

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from foa_pgm.data.tables import refuse, with_columns
from foa_pgm.errors import InputError, warn
from foa_pgm.scene.scene import name_key

from ..files import PathLike, text_lines

NAMES = ("person", "target", "speaker", "addressee", "text", "meeting", "group", "file")
TIMES = ("time", "start", "end")
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")
_CLOCK = r"^(-?)(?:(\d+):)?(\d+):([0-5]\d(?:\.\d*)?)$"
_OUR_UNITS = re.compile(r" ?[(\[](s|secs?|seconds|deg|degrees|°|m)[)\]]$")
_HEADER_WITHIN = 30  # Lines.
_BLOCK = 2**21  # Characters that are parsed at once.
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
    complete = (header for header in options if not header.lacks(wanted))
    return next(complete, None) or min(options, key=lambda header: len(header.lacks(wanted)))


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
    words = [name for name in columns if name in text]
    parts = []
    for lines, rows in _blocks(path, header, least=max(columns.values()) + 1):
        part = _parsed(rows, header.separator, columns, words)
        part.index, part.attrs["source"] = pd.Index(lines, int, name="line"), str(path)
        for name in columns:
            if name not in words and not _is_plain(part[name]):
                part[name] = _numbers(part[[name]], header.separator, clock=name in times)
        parts.append(part)
    table = pd.concat(parts)[list(columns)]
    return table.assign(**{name: _names(table[name]) for name in words})


def _parsed(rows: str, mark: str, columns: dict[str, int], words: list[str]) -> pd.DataFrame:
    """A column of numbers stays text if pandas cannot read all of it."""
    if not rows:
        return pd.DataFrame(columns=list(columns))
    table = pd.read_csv(
        io.BytesIO(rows.encode()),
        sep=mark,
        header=None,
        usecols=list(columns.values()),
        dtype={columns[name]: object for name in words},
        decimal="," if mark == ";" else ".",
        keep_default_na=False,
        na_values=[""],
        skipinitialspace=True,
        skip_blank_lines=False,
        low_memory=False,
    )
    return table.set_axis(sorted(columns, key=columns.__getitem__), axis=1)


def _blocks(path: Path, header: Header, least: int) -> Iterator[tuple[ArrayLike, str]]:
    """Rows as wide as the header, some at a time, with their line numbers.

    pandas neither counts a row's cells nor says which line a row was on.
    """
    with text_lines(path, _MAX_BYTES) as file:
        for _ in range(done := header.line):
            file.readline()
        if not (block := file.readlines(_BLOCK)):
            yield [], ""
        while block:
            rows = "".join(block)
            if '"' not in rows and _is_even(block, header):
                yield np.arange(len(block)) + done + 1, rows
                done += len(block)
            else:
                lines, rows, done = _evened(path, header, least, block, file, done)
                yield lines, rows
            block = file.readlines(_BLOCK)


def _is_even(block: list[str], header: Header) -> bool:
    """Whether each line is one row of the right width, as in nearly every large file."""
    counts = set(map(str.count, block, itertools.repeat(header.separator)))
    contents = map(str.lstrip, block, itertools.repeat(string.whitespace + header.separator))
    return counts == {len(header.cells) - 1} and all(contents)


def _evened(
    path: Path, header: Header, least: int, block: list[str], rest: TextIO, done: int
) -> tuple[list[int], str, int]:
    """The block's line numbers and rows without the blank ones, and the last line read."""
    mark, width, lines, text = header.separator, len(header.cells), [], io.StringIO()
    # A quoted cell may go on beyond the block.
    rows = csv.reader(
        itertools.chain(block, rest), delimiter=mark, skipinitialspace=True, strict=True
    )
    writer, line = csv.writer(text, delimiter=mark, lineterminator="\n"), done

    def error(place: int, cause: object) -> InputError:
        return InputError(f"{path}, line {place}: {cause}; check its separators and quotes")

    while rows.line_num < len(block):
        try:
            row = next(rows)
        except csv.Error as cause:
            raise error(line + 1, cause) from None
        line = done + rows.line_num
        if not any(map(str.strip, row)):
            continue
        if len(row) < least:
            raise error(line, "fewer cells than the header")
        if any(row[width:]):
            raise error(line, "more cells than the header (decimal commas need ';' between cells)")
        lines.append(line)
        writer.writerow(row[:width] + [""] * (width - len(row)))
    return lines, text.getvalue(), line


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
    given = (cell for cell in cells.unique() if isinstance(cell, str))
    clean = {cell: re.sub(r"^'(?=[=+\-@])", "", cell.strip()) or None for cell in given}
    return cells.map(clean | {np.nan: None})


def _is_plain(numbers: pd.Series) -> bool:
    return numbers.dtype == float and not np.isinf(numbers.to_numpy()).any()


def _numbers(column: pd.DataFrame, separator: str, clock: bool) -> pd.Series:
    (name,) = column.columns
    if column[name].dtype.kind not in "if":  # Text, or what pandas took for True and False.
        column = column.astype(str)
    numbers = pd.to_numeric(column[name], errors="coerce").astype(float)
    odd = column[~np.isfinite(numbers) & column[name].notna()].astype(str)
    if odd.empty:
        return numbers
    text = odd[name].str.strip().str.replace("−", "-")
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
