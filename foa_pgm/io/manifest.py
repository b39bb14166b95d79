"""A manifest: one table that lists a corpus. See docs/files.md."""

import difflib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Unpack, cast

import pandas as pd
import xarray as xr

from foa_pgm.data.tables import refuse
from foa_pgm.errors import InputError, suggest
from foa_pgm.scene.scene import named_in

from .files import PathLike
from .folder import Files, input_files, read_meeting
from .formats.csv_file import read_table, seconds_of
from .formats.records import column_key, find_header
from .sources import KINDS

_FILES = ("scene", "sources", *KINDS)
_OFFSETS = {f"{kind}_offset": f"{kind}.offset" for kind in KINDS}
_PLACES = ("folder", "video", *_FILES)
_ID = "id_"


@dataclass(frozen=True)
class Entry:
    """One meeting, not yet read.

    Attributes:
        files: Keywords of `read_meeting`.
        ids: Who each of the scene's people is, throughout the corpus.
        about: Its group, its condition and any other columns.
    """

    name: str
    folder: Path | None = None
    files: Files = field(default_factory=Files)
    settings: dict[str, object] = field(default_factory=dict)
    video: Path | None = None
    ids: dict[str, str] = field(default_factory=dict)
    about: dict[str, str] = field(default_factory=dict)

    def read(self, **files: Unpack[Files]) -> xr.Dataset:
        """The meeting. Keywords other than None replace the entry's own."""
        meeting = read_meeting(self.folder, name=self.name or None, **self.keywords(files))
        return self.described(meeting)

    def inputs(self, **files: Unpack[Files]) -> list[Path]:
        return input_files(self.folder, self.keywords(files))

    def keywords(self, files: Files) -> Files:
        """For `read_meeting`: the entry's own, and over them those of `files` that are given."""
        given = cast(Files, {kind: path for kind, path in files.items() if path is not None})
        settings = {**self.settings, **(given.get("settings") or {})}
        return self.files | given | Files(settings=settings)

    def described(self, meeting: xr.Dataset) -> xr.Dataset:
        """A meeting or a focus, with the ids and conditions that its tables will carry."""
        return meeting.assign_attrs(self.attrs(list(meeting["person"].values)))

    def attrs(self, people: list[str]) -> dict[str, str]:
        ids = {}
        for name, identity in self.ids.items():
            if not (person := named_in(name, people)):
                raise InputError(
                    f"{self.name}: {_ID}{name} is nobody's id; {suggest(name, people)}"
                )
            ids[person] = identity
        if not ids and not self.about:
            return {}
        return {"ids": json.dumps(ids), "about": json.dumps(self.about)}


def is_manifest(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv", ".txt", ".xlsx") and not path.is_dir()


def read_manifest(path: PathLike) -> list[Entry]:
    """Its paths start from its own folder."""
    path = Path(path)
    columns = [key for key in map(column_key, find_header(path, ["meeting"]).cells) if key]
    text = [name for name in columns if name not in _OFFSETS]
    table = read_table(path, ["meeting"], columns, text=text, times=list(_OFFSETS), every_row=True)
    refuse(table, table["meeting"].isna(), "meeting is empty; fill it in")
    for column in text:
        if meant := _misspelt(column, columns, table[column].dropna(), path.parent):
            raise InputError(
                f"{path}: unknown column {column!r}; did you mean {meant!r}? "
                "If it is a condition, give it a name less like that"
            )
    if table.empty:
        raise InputError(f"{path} lists no meetings; add a row for each")
    names = table["meeting"].map(lambda name: Path(name).name)
    refuse(table, names.isin(["", ".."]), "give the meeting a name, or its folder's")
    refuse(table, names.duplicated(), "another meeting has this name; rename one")
    rows = (row.dropna().to_dict() for _, row in table.iterrows())
    return [_entry(name, row, path.parent) for name, row in zip(names, rows)]


def _misspelt(column: str, header: list[str], cells: pd.Series, home: Path) -> str | None:
    """The column of ours that this one resembles, in both its name and what it holds."""
    if column in ("meeting", "group", *_PLACES) or column.startswith(_ID):
        return None
    alike = {} if "group" in header else {"group": ["group"]}
    if len(cells) and seconds_of(cells).notna().all():
        alike |= {name: [name] for name in _OFFSETS} | {
            "speech_offset": ["speech_offset", "offset"]
        }
    if any((home / cell).exists() for cell in cells):
        alike |= {name: [name, f"{name}_file", f"{name}_path"] for name in _PLACES}
    meant = {spelling: name for name, spellings in alike.items() for spelling in spellings}
    close = difflib.get_close_matches(column, meant, n=1, cutoff=0.8)
    return meant[close[0]] if close else None


def _entry(name: str, row: dict[str, Any], home: Path) -> Entry:
    folder = home / row.pop("meeting")
    folder = home / row.pop("folder") if "folder" in row else folder
    files = cast(Files, {kind: home / row.pop(kind) for kind in _FILES if kind in row})
    video = home / row.pop("video") if "video" in row else None
    return Entry(
        name,
        folder if folder.is_dir() or not (files or video) else None,
        files,
        {setting: row.pop(column) for column, setting in _OFFSETS.items() if column in row},
        video,
        {key.removeprefix(_ID): row.pop(key) for key in list(row) if key.startswith(_ID)},
        row,
    )


def groups_of(entries: list[Entry]) -> list[str] | None:
    """Each meeting's group, if the manifest tells. Meetings that share a person share a group."""
    if not any(entry.ids or "group" in entry.about for entry in entries):
        return None
    groups = [entry.about.get("group", entry.name) for entry in entries]
    first: dict[str, int] = {}
    for index, entry in enumerate(entries):
        for identity in entry.ids.values():
            other = first.setdefault(identity, index)
            ours, theirs = groups[index], groups[other]
            if ours != theirs and "group" in entry.about:
                raise InputError(f"{identity} is in the groups {ours} and {theirs}; merge them")
            groups = [theirs if group == ours else group for group in groups]
    return groups
