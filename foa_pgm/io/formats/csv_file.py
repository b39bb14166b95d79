"""Tables in CSV or in a workbook, as people and spreadsheets save them."""

import difflib
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from foa_pgm.data.tables import leave_out, refuse
from foa_pgm.errors import InputError, warn

from ..files import PathLike
from .records import Faults, blocks, column_key, find_header

NAMES = ("person", "target", "speaker", "addressee", "text", "meeting", "group", "file")
TIMES = ("time", "start", "end")
# How spreadsheets, R, Python and the C++ of Windows spell an absent number.
_MISSING = r"|-|na|#?n/a|null|none|-?nan(\(ind\))?|-?1\.#(ind|qnan)0*"
_CLOCK = r"^(-?)(?:(\d+):)?(\d+):([0-5]?\d(?:\.\d*)?)$"


def read_likelihoods(path: PathLike, candidates: Sequence[str]) -> pd.DataFrame:
    return read_table(path, ["time", "person"], candidates, text=["person"])


def read_groups(path: PathLike) -> dict[str, str]:
    """The group of each meeting, by the name of its folder."""
    table = read_table(path, ["meeting", "group"], every_row=True)
    refuse(table, table.isna().any(axis=1), "the meeting or its group is empty; fill it in")
    table = table.assign(meeting=[Path(name).name for name in table["meeting"]]).drop_duplicates()
    refuse(table, table.duplicated("meeting"), "the meeting already has another group; keep one")
    return dict(zip(table["meeting"], table["group"]))


def table_text(table: pd.DataFrame, float_format: str | None = None) -> str:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    formula = r"^(\s*[=+\-@])"
    safe = table.replace(formula, r"'\1", regex=True)
    safe.columns = [re.sub(formula, r"'\1", str(name)) for name in table.columns]
    return safe.to_csv(index=False, lineterminator="\n", float_format=float_format)


def read_table(
    path: PathLike,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    text: Sequence[str] = NAMES,
    times: Sequence[str] = TIMES,
    others: Literal["warn", "ignore"] = "warn",
    every_row: bool = False,
) -> pd.DataFrame:
    """The named columns, indexed by line. No other column is kept in memory.

    `attrs["time_unit"]` is set if the file itself says that its times are seconds.

    Args:
        text: The columns that are not numbers.
        times: Those that may be written as h:mm:ss.
        every_row: Whether even one bad row is an error.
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
    numeric = [place for name, place in columns.items() if name not in words]
    parts, faults = [], Faults()
    in_seconds = any(header.states_unit(place) for n, place in columns.items() if n in times)
    for lines, rows in blocks(path, header, columns, numeric, faults):
        part = _parsed(rows, header.separator, columns, words)
        part.index, part.attrs["source"] = pd.Index(lines, int, name="line"), str(path)
        for name in columns:
            if name not in words and not _is_plain(part[name]):
                in_seconds |= name in times and ":" in str(part[name].head(1).tolist())
                part[name] = _numbers(part[[name]], header.separator, name in times, faults)
        parts.append(part)
    table = pd.concat(parts)[list(columns)]
    table.attrs |= {"time_unit": "s"} if in_seconds else {}
    bad = table.index.isin(faults)
    if every_row:
        refuse(table, bad, lambda row: faults[row.name])
    table = leave_out(table, bad, lambda row: faults[row.name])
    return table.assign(**{name: _names(table[name]) for name in words})


def seconds_of(cells: pd.Series) -> pd.Series:
    """Numbers, and times written as h:mm:ss or as Datavyu's h:mm:ss:mmm. Anything else is NaN."""
    text = cells.str.replace(r"(:\d\d:\d\d):(\d{3})$", r"\1.\2", regex=True).str.replace(",", ".")
    parts = text.str.extract(_CLOCK)
    hours, minutes, seconds = parts[[1, 2, 3]].astype(float).to_numpy().T
    total = np.nan_to_num(hours) * 3600 + minutes * 60 + seconds
    plain = pd.to_numeric(text, errors="coerce").astype(float)
    return plain.where(np.isfinite(plain), np.where(parts[0] == "-", -total, total))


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


def _numbers(column: pd.DataFrame, separator: str, clock: bool, faults: Faults) -> pd.Series:
    (name,) = column.columns
    if column[name].dtype.kind not in "if":  # Text, or what pandas took for True and False.
        column = column.astype(str)
    numbers = pd.to_numeric(column[name], errors="coerce").astype(float)
    odd = column[~np.isfinite(numbers) & column[name].notna()].astype(str)
    if odd.empty:
        return numbers
    text = odd[name].str.normalize("NFKC").str.strip().str.replace("−", "-")
    if separator == ",":
        ambiguous = text.str.fullmatch(r"-?[1-9]\d{0,2},\d{3}")
        refuse(
            odd, ambiguous, lambda row: f"{name} {row[name]!r} is ambiguous; use a decimal point"
        )
    parsed = pd.to_numeric(text.str.replace(",", "."), errors="coerce").astype(float)
    if clock and parsed.isna().any():
        parsed = seconds_of(text)
    bad = ~np.isfinite(parsed) & ~text.str.lower().str.fullmatch(_MISSING)
    for line, cell in odd.loc[bad, name].items():
        faults[line] = f"{name} {cell!r} is not a number; correct or empty the cell"
    numbers[odd.index] = parsed
    return numbers
