"""A table's text, cut into a header and rows of cells."""

import csv
import io
import itertools
import re
import string
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np
from numpy.typing import ArrayLike

from foa_pgm.errors import InputError
from foa_pgm.scene.scene import name_key

from ..files import text_lines
from .workbook import is_workbook, sheets_of

_OUR_UNITS = re.compile(r" ?[(\[](s|secs?|seconds|deg|degrees|°|m)[)\]]$")
_NUMBER = re.compile(r"\s*\"?-?\d")
_HEADER_WITHIN = 60  # Lines.
_BLOCK = 2**21  # Characters that are parsed at once.
_MAX_BYTES = 2**34

Faults = dict[int, str]  # What is wrong with each bad line.


class Header(NamedTuple):
    line: int
    separator: str
    cells: list[str]
    sheet: str | None = None

    def lacks(self, names: Sequence[str]) -> list[str]:
        keys = set(map(column_key, self.cells))
        return [name for name in names if column_key(name) not in keys]

    def states_unit(self, column: int) -> bool:
        return bool(_OUR_UNITS.search(name_key(self.cells[column])))


def column_key(cell: str) -> str:
    """What two spellings of one column's name have in common."""
    return _OUR_UNITS.sub("", name_key(cell)).replace(" ", "_")


def first_rows(path: Path) -> list[Header]:
    """Each of the first lines, cut at each separator that it could have."""
    rows = []
    for sheet in sheets_of(path) if is_workbook(path) else [None]:
        with _lines(path, sheet) as lines:
            first = [line[:100_000] for line in itertools.islice(lines, _HEADER_WITHIN)]
        rows += [
            Header(number, mark, next(_reader([line.rstrip("\r\n")], mark, strict=False)), sheet)
            for number, line in enumerate(first, start=1)
            for mark in (";,\t" if sheet is None else "\t")
            if line.strip()
        ]
    if not rows:
        raise InputError(f"{path} is empty; fill it in, or remove it if it is optional")
    return rows


def find_header(path: Path, wanted: Sequence[str]) -> Header:
    """The line that has most of the `wanted` columns. Anything above it is a title."""
    rows = first_rows(path)
    complete = [row for row in rows if not row.lacks(wanted)]
    if len(sheets := list(dict.fromkeys(row.sheet for row in complete))) > 1:
        raise InputError(
            f"{path}: the sheets {sheets[0]!r} and {sheets[1]!r} both have {','.join(wanted)}; "
            "put all rows in one sheet, or each sheet in its own file"
        )
    return min(complete or rows, key=lambda row: len(row.lacks(wanted)))


def all_rows(path: Path, like: Header) -> dict[int, list[str]]:
    """By line, the cells of a table that may have no header. No cell spans lines."""
    with _lines(path, like.sheet) as file:
        rows = _records(file.readlines(), file, like.separator, is_row=lambda _: True)
        return {line: [cell.strip() for cell in cells] for line, cells in rows}


def blocks(
    path: Path, header: Header, columns: Mapping[str, int], numeric: Sequence[int], faults: Faults
) -> Iterator[tuple[ArrayLike, str]]:
    """Rows as wide as the header, some at a time, with their line numbers.

    pandas neither counts a row's cells nor says which line a row was on. A row of another width
    is given as an empty one, and noted in `faults`.
    """
    mark, width = header.separator, len(header.cells)

    def is_row(line: str) -> bool:
        cells = line.split(mark)
        return len(cells) >= width and any(_NUMBER.match(cells[place]) for place in numeric)

    with _lines(path, header.sheet) as file:
        for _ in range(done := header.line):
            file.readline()
        if not (block := file.readlines(_BLOCK)):
            yield [], ""
        while block:
            if '"' not in (rows := "".join(block)) and _is_even(block, header):
                yield np.arange(len(block)) + done + 1, rows
            else:
                lines, text = [], io.StringIO()
                writer = csv.writer(text, delimiter=mark, lineterminator="\n")
                for line, cells in _records(block, file, mark, is_row):
                    cells, fault = _evened(cells, header, columns)
                    faults |= {done + line: fault} if fault else {}
                    lines.append(done + line)
                    writer.writerow(cells)
                yield lines, text.getvalue()
            done += len(block)
            block = file.readlines(_BLOCK)


def _lines(path: Path, sheet: str | None) -> AbstractContextManager[TextIO]:
    if sheet is None:
        return text_lines(path, _MAX_BYTES)
    return nullcontext(io.StringIO(sheets_of(path)[sheet]))


def _reader(lines: Iterator[str] | list[str], mark: str, strict: bool) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=mark, skipinitialspace=True, strict=strict)


def _is_even(block: list[str], header: Header) -> bool:
    """Whether each line is one row of the right width, as in nearly every large file."""
    counts = set(map(str.count, block, itertools.repeat(header.separator)))
    contents = map(str.lstrip, block, itertools.repeat(string.whitespace + header.separator))
    return counts == {len(header.cells) - 1} and all(contents)


def _records(
    block: list[str], rest: TextIO, mark: str, is_row: Callable[[str], bool]
) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with its last line's number. `block` may grow.

    A quote is only a character unless it closes before the next line that `is_row`: Whisper and
    ELAN write speech as it is, quotation marks and all.
    """
    done = 0

    def cell_lines() -> Iterator[str]:
        nonlocal done
        yield block[done - 1]
        while True:
            if done == len(block):
                block.append(rest.readline())
            if not block[done] or is_row(block[done]):
                return
            done += 1
            yield block[done - 1]

    while done < len(block):
        done = first = done + 1
        try:
            cells = next(_reader(cell_lines(), mark, strict=True), [])
        except csv.Error:
            done, cells = first, _literal(block[first - 1], mark)
        if any(map(str.strip, cells)):
            yield done, cells


def _literal(line: str, mark: str) -> list[str]:
    if '\\"' in line:  # As whisper.cpp used to quote.
        line = line.replace('\\"', '""')
        if len(line) < csv.field_size_limit():
            return next(_reader([line.rstrip("\n")], mark, strict=False))
    return [re.sub(r'^"([^"]*)"$', r"\1", cell) for cell in line.rstrip("\n").split(mark)]


def _evened(cells: list[str], header: Header, columns: Mapping[str, int]) -> tuple[list[str], str]:
    """The row at the header's width, and what is wrong with it."""
    width, fault = len(header.cells), ""
    if len(cells) <= max(columns.values()):
        fault = "fewer cells than the header"
    elif any(cells[width:]):
        # Words that were typed without quotes; a number there would be a decimal comma's doing.
        if columns.get("text") == width - 1 and not _NUMBER.match(cells[width - 1]):
            cells[width - 1] = f"{header.separator} ".join(filter(None, cells[width - 1 :]))
        else:
            fault = "more cells than the header (decimal commas need ';' between cells)"
    if fault:
        return [""] * width, f"{fault}; check its separators and quotes"
    return cells[:width] + [""] * (width - len(cells)), ""
