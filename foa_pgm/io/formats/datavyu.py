"""Datavyu's exports, by cell or by frame: its columns side by side, in milliseconds."""

from pathlib import Path

import pandas as pd

from foa_pgm.data.tables import refuse

from .csv_file import read_table
from .records import Header
from .tiers import as_tiers

_TIMES = ("onset", "offset")


def datavyu_columns(header: Header) -> list[str]:
    stems = [cell.rpartition(".")[0].strip() for cell in header.cells if ".onset" in cell.lower()]
    return [stem for stem in stems if not header.lacks([f"{stem}.{end}" for end in _TIMES])]


def read_datavyu(path: Path, header: Header) -> pd.DataFrame:
    """A table of tiers: one for each column, or for each of its codes if it has several."""
    cells, columns = [cell.strip() for cell in header.cells], datavyu_columns(header)
    times = [f"{column}.{end}" for column in columns for end in _TIMES]
    codes = {column: [cell for cell in cells if _is_code(cell, column)] for column in columns}
    words = [code for own in codes.values() for code in own]
    table = read_table(path, times, words, text=words, times=times, others="ignore")
    unit = 1 if "time_unit" in table.attrs else 1000  # Its scripts may write h:mm:ss:mmm.
    if unit == 1000:
        why = "Datavyu's times are whole milliseconds; export it again, with no thousands marks"
        refuse(table, (table[times] % 1 > 0).any(axis=1), why)
    rows, lines, tiers = [], [], []
    for column, own in codes.items():
        onset, offset = ends = [f"{column}.{end}" for end in _TIMES]
        # By frame, a cell is repeated for as long as it lasts.
        spans = table[ends + own].dropna(how="all", subset=ends).drop_duplicates()
        # A cell that abuts the next ends one millisecond before it.
        spans[offset] += (spans[offset] + 1).isin(spans[onset]) * (unit == 1000)
        for code in own:
            tiers.append(tier := column if len(own) == 1 else code)
            # An empty code shows its own name.
            text = spans[code].fillna("").replace(f"<{code.rpartition('.')[2]}>", "")
            rows += [(tier, "", *row) for row in zip(*(spans[ends] / unit).to_numpy().T, text)]
            lines += list(spans.index)
    return as_tiers(rows, dict.fromkeys(tiers, ""), pd.Index(lines, name="line"))


def _is_code(cell: str, column: str) -> bool:
    stem, _, field = cell.rpartition(".")
    return stem == column and field.lower() not in ("ordinal", *_TIMES)
