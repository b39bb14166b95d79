"""Checking a job's `out` before the work, so that nothing of the user's is overwritten."""

from pathlib import Path

import pandas as pd

from foa_pgm.errors import InputError
from foa_pgm.io.files import PathLike, write_text
from foa_pgm.io.formats.csv_file import find_header, table_text

# They tell one kind of table from another.
_TELLING_COLUMNS = ["meeting", "start", "measure", "origin", "partner", "lag", "statistic"]


def new_file(out: PathLike) -> Path:
    if Path(out).exists():
        raise InputError(f"{out} is already there; name a new file")
    return Path(out)


def csv_file(out: PathLike) -> Path:
    if Path(out).suffix.lower() not in ("", ".csv", ".txt"):
        raise InputError(f"{out}: tables are CSV, which spreadsheets open; end the name in .csv")
    return Path(out)


def table_file(out: PathLike, name: str) -> Path:
    """`out`, or if that is a folder's name, NAME.csv in it."""
    path = csv_file(out)
    return path if path.suffix else path / f"{name}.csv"


def replace_table(table: pd.DataFrame, path: Path) -> None:
    """Only an earlier table of the same kind is replaced."""
    lacking = [name for name in _TELLING_COLUMNS if name not in table]
    if path.exists() and find_header(path, _TELLING_COLUMNS).lacks(_TELLING_COLUMNS) != lacking:
        raise InputError(f"{path} is already there, and is something else; name a new file")
    write_text(path, table_text(table))
