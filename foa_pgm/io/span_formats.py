"""The format of a file of speech or labels, by how it begins."""

import re
from pathlib import Path

import pandas as pd

from foa_pgm.errors import InputError

from .files import read_text
from .formats.boris import BORIS
from .formats.captions import are_captions
from .formats.csv_file import seconds_of
from .formats.datavyu import datavyu_columns
from .formats.elan_text import is_elan_text
from .formats.records import Header, first_rows
from .formats.workbook import is_workbook
from .sources import SpanSource

_MARKS = {
    rb"<.*nite:root": "AMI",
    rb"<": "ELAN",
    rb"WEBVTT": "captions",
    rb"\{|\[\s*\{": "JSON",
    rb'File type = "ooText|"?ooTextFile|"Praat chronological|ooBinaryFile': "TextGrid",
    rb"(.*\n)?(SPEAKER|SPKR-INFO)([ \t]+\S+){7}": "RTTM",
}
_SUFFIXES = {".rttm": "RTTM", ".vtt": "captions", ".srt": "captions", ".sbv": "captions"}


def format_of(source: SpanSource) -> tuple[str, Header | None]:
    """Its name, and for a coding tool's table the row that gives it away."""
    path = source.path
    if path.is_dir():
        return "AMI", None
    if not is_workbook(path) and (form := _by_mark(path)):
        return form, None
    rows = first_rows(path)
    if source.columns or any(not row.lacks(["start", "end"]) for row in rows):
        return "table", None
    for row in rows:
        if not row.lacks(BORIS):
            return "BORIS", row
        if datavyu_columns(row):
            return "Datavyu", row
    if not is_workbook(path) and are_captions(read_text(path).split("\n", 200)[:200]):
        return "captions", None
    like = is_elan_text(rows)
    return ("ELAN text", like) if like else ("table", None)


def has_no_times(path: Path) -> bool:
    """Whether it is only words, as Whisper's .txt is."""
    cells = pd.Series([cell.strip() for row in first_rows(path) for cell in row.cells], dtype=str)
    return bool(seconds_of(cells).isna().all())


def _by_mark(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            start = file.read(4096).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None
    if start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} is a document or an archive; save it as text, CSV or .xlsx")
    marked = (form for mark, form in _MARKS.items() if re.match(mark, start, re.DOTALL))
    return next(marked, None) or _SUFFIXES.get(path.suffix.lower())
