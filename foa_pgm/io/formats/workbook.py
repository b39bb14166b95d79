"""Excel's workbooks, as the text of tab-separated tables."""

import csv
import io
import warnings
import zipfile
from contextlib import closing
from datetime import time, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any

from foa_pgm.errors import InputError

_MAX_UNPACKED = 2**30  # Bytes.


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def sheets_of(path: Path) -> dict[str, str]:
    """Each visible sheet by its name, with a line for each row."""
    try:
        return _sheets(path.read_bytes())
    except InputError as error:
        raise InputError(f"{path} {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None


@lru_cache(maxsize=1)  # A file is looked at several times before it is read.
def _sheets(content: bytes) -> dict[str, str]:
    import openpyxl  # Slow to import.

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            unpacked = sum(part.file_size for part in archive.infolist())
        if unpacked <= _MAX_UNPACKED:
            with (
                warnings.catch_warnings(action="ignore"),  # They are about styles.
                closing(openpyxl.load_workbook(io.BytesIO(content), True, data_only=True)) as book,
            ):
                shown = (one for one in book.worksheets if one.sheet_state == "visible")
                return {sheet.title: _text(sheet) for sheet in shown}
    except Exception as error:  # openpyxl has no error of its own for a damaged file.
        raise InputError(f"is not a whole workbook ({error}); save it again as .xlsx") from None
    raise InputError("unpacks to more than the limit of 1 GiB; save it as CSV UTF-8")


def _text(sheet: Any) -> str:
    sheet.reset_dimensions()  # Some programs state them wrongly.
    rows = [list(map(_shown, row)) for row in sheet.iter_rows()]
    width, text = max(map(len, rows), default=0), io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows(row + [""] * (width - len(row)) if any(row) else [] for row in rows)
    return text.getvalue()


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, time):
        value = timedelta(0, value.second, value.microsecond, 0, value.minute, value.hour)
    if not isinstance(value, timedelta):
        return "" if value is None else " ".join(str(value).splitlines())
    # Excel takes a typed 1:30 for an hour and a half, but shows it as it was typed.
    total = value.total_seconds() / (1 if "s" in cell.number_format.lower() else 60)
    minutes, seconds = divmod(abs(round(total, 3)), 60)
    return f"{'-' * (total < 0)}{minutes:.0f}:{seconds:06.3f}"
