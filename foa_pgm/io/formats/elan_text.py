"""ELAN's tab-delimited or CSV export, with a row for each annotation or a column for each tier.

Begin, end and duration each come in up to four spellings: h:mm:ss.ms, seconds, milliseconds and
a time code. Only the form with a column for each tier has a header.
"""

import re
from itertools import zip_longest

import numpy as np
import pandas as pd

from foa_pgm.errors import InputError

from ..sources import SpanSource
from .csv_file import seconds_of
from .records import Header, all_rows
from .several import one_recording
from .tiers import as_tiers

_TIME = re.compile(r"\d+([.,]\d+)?([eE][-+]?\d+)?|\d+:\d\d(:\d\d)?([.,]\d+|[:;]\d\d)?")
_TIME_CODE = r"\d+:\d\d:\d\d[:;]\d\d"
_HEADING = re.compile(r"(begin time|end time|duration)(?: - .*)?", re.IGNORECASE)
_SHORTEST = 50  # Milliseconds of a typical annotation. Whole numbers below that are seconds.


def is_elan_text(rows: list[Header]) -> Header | None:
    """The row that shows it, among a file's first."""
    if headings := [row for row in rows if _HEADING.fullmatch("".join(row.cells[:1]))]:
        return max(headings, key=lambda row: len(row.cells))
    # A table with a header is somebody else's; ELAN's own notes have one cell.
    for layout in dict.fromkeys((row.separator, row.sheet) for row in rows):
        alike = [row for row in rows if (row.separator, row.sheet) == layout]
        wide = [row for row in alike if sum(map(bool, row.cells)) > 2]
        is_usual = sum(_is_annotation(row.cells) for row in wide) > len(wide) / 2
        if is_usual and any(map(_TIME.fullmatch, map(str.strip, wide[0].cells))):
            return wide[0]
    return None


def read_elan_text(source: SpanSource, like: Header) -> pd.DataFrame:
    """A table of tiers."""
    rows = all_rows(source.path, like)
    columns = dict(enumerate(zip_longest(*rows.values(), fillvalue="")))
    cells = pd.DataFrame(columns, pd.Index(rows, name="line"))
    cells.attrs["source"] = str(source.path)
    # An export of several files names each in a column, or in a line above its rows.
    named = cells.agg("\t".join, axis=1).str.extract(r"([^\t/\\#]+)\.eaf(?:\t|$)")[0]
    has_heading = bool(_HEADING.fullmatch(like.cells[0]))
    cells = cells[(cells.index >= like.line + has_heading) & ((cells != "").sum(axis=1) > 2)]
    cells = one_recording(cells, named.ffill().fillna("")[cells.index], source.recording, "labels")
    if cells.empty:
        return as_tiers([])
    return _by_column(cells, like.cells) if has_heading else _by_row(cells)


def _is_annotation(cells: list[str]) -> bool:
    shape = "".join("t" if _TIME.fullmatch(cell.strip()) else "w" for cell in cells)
    return bool(re.match(r"w{1,3}tt.", shape))


def _by_column(cells: pd.DataFrame, heading: list[str]) -> pd.DataFrame:
    kinds = [match[1].lower() for match in map(_HEADING.fullmatch, heading) if match]
    spellings = kinds.count(kinds[0])
    if kinds[0] != "begin time" or len(kinds) < 2 * spellings:
        raise InputError(f"{cells.attrs['source']}: export it with both begin and end times")
    start, end = _spans(cells, 0, spellings, kinds[spellings] == "duration")
    tiers = dict(list(enumerate(map(str.strip, heading)))[len(kinds) :])
    tiers = {place: name for place, name in tiers.items() if name not in ("", "File", "File Path")}
    values = cells.reindex(columns=list(tiers), fill_value="").stack()
    values = values[values != ""]
    rows = [(tiers[place], "", start[n], end[n], text) for (n, place), text in values.items()]
    return as_tiers(rows, dict.fromkeys(tiers.values(), ""), values.index.get_level_values(0))


def _by_row(cells: pd.DataFrame) -> pd.DataFrame:
    is_time = cells.map(lambda cell: bool(_TIME.fullmatch(cell))).mean() > 0.5
    first = int(is_time[1:].idxmax())
    # A participant may be a number too, but stays the same along a tier.
    if first == 1 and len(cells) > cells[0].nunique() == len(cells[[0, 1]].drop_duplicates()):
        first = 2
    begin, spellings = _numbers(cells, first), 1
    while _is_respelled(cells, first + spellings, begin):
        spellings += 1
    second, third = (_numbers(cells, first + step * spellings) for step in (1, 2))
    value = first + (3 if _mostly_equal(third, second - begin) else 2) * spellings
    if value >= cells.shape[1]:
        value = first + 2 * spellings
    if value >= cells.shape[1] or second.isna().all():
        raise InputError(f"{cells.attrs['source']}: export it with both begin and end times")
    is_duration = value == first + 2 * spellings and (second < begin).mean() > 0.2
    start, end = _spans(cells, first, spellings, is_duration)
    participant = cells[1] if first > 1 else [""] * len(cells)
    return as_tiers(list(zip(cells[0], participant, start, end, cells[value])), index=cells.index)


def _numbers(cells: pd.DataFrame, column: int) -> pd.Series:
    return seconds_of(cells[column]) if column in cells else pd.Series(np.nan, cells.index)


def _is_respelled(cells: pd.DataFrame, column: int, begin: pd.Series) -> bool:
    if begin.isna().all() or column not in cells:
        return False
    numbers = _numbers(cells, column)
    is_code = cells[column].str.fullmatch(_TIME_CODE).all()
    return is_code or _mostly_equal(numbers, begin) or _mostly_equal(numbers / 1000, begin)


def _mostly_equal(one: pd.Series, other: pd.Series) -> bool:
    return bool(np.isclose(one, other, rtol=0, atol=0.002).mean() > 0.7)


def _spans(
    cells: pd.DataFrame, first: int, spellings: int, is_duration: bool
) -> tuple[pd.Series, pd.Series]:
    if cells[first].str.fullmatch(_TIME_CODE).any():
        raise InputError(
            f"{cells.attrs['source']} has only time codes, whose frame rate it does not give; "
            "export it with hh:mm:ss.ms or ss.msec"
        )
    start, end = _numbers(cells, first), _numbers(cells, first + spellings)
    end = start + end if is_duration else end
    is_whole = pd.concat([cells[first], cells[first + spellings]]).str.isdecimal().mean() > 0.9
    unit = 1000 if is_whole and (end - start).median() >= _SHORTEST else 1
    return start / unit, end / unit
