"""A coded sample: one table for any number of meetings, or a file for each."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import pandas as pd
import xarray as xr

from foa_pgm.data.tables import refuse
from foa_pgm.errors import InputError, suggest, warn
from foa_pgm.scene.scene import name_key

from .files import Paths, as_paths
from .folder import Files
from .formats.records import find_header
from .sources import Sources, SpanSource
from .span_formats import format_of
from .spans import read_glances

_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".eaf", ".textgrid")
_COLUMNS = ["start", "end", "person", "target"]
type _Part = tuple[str | None, SpanSource | pd.DataFrame]  # With its meeting, if it names one.


def with_coded(
    focuses: Iterable[xr.Dataset],
    coded: Paths,
    count: int,
    settings: Mapping[str, object] | None = None,
) -> Iterator[tuple[xr.Dataset, pd.DataFrame]]:
    """Each focus with its start, end, person and target, of which there may be none.

    Args:
        coded: Files, or folders of them. Rows go to the meeting that their column `meeting` names,
            or else their file's name does.
        count: How many meetings there are. With one, any file is its own.
        settings: Such as `labels.offset`, as for `read_meeting`.
    """
    declared = Sources().with_settings(settings or {}).labels
    if declared.gaps != "unlabelled":
        raise InputError("the time between a sample's stretches is not coded; drop labels.gaps")
    unread: list[_Part] = []
    for given in as_paths(coded):
        for path in _files_at(given):
            source = declared.model_copy(update={"file": path})
            unread += _by_meeting(source) or [
                (path.stem if count > 1 or given.is_dir() else None, source)
            ]
    names: list[str] = []
    for focus in focuses:
        if name_key(name := focus.attrs["name"]) in map(name_key, names):
            raise InputError(f"two meetings are named {name}; name them apart in a manifest")
        names.append(name)
        own = [one for owner, one in unread if name_key(owner or name) == name_key(name)]
        yield focus, _joined([_spans(one, focus) for one in own])
    owners = list(dict.fromkeys(owner or names[0] for owner, _ in unread))
    if unknown := [one for one in owners if name_key(one) not in map(name_key, names)]:
        message = (
            f"{unknown[0]!r} is coded, but is none of these meetings. A column `meeting`, or else "
            f"the file's name, must say which it is; {suggest(unknown[0], names[:20])}"
        )
        if unknown == owners:
            raise InputError(message)
        warn(f"leaving out what is coded of {', '.join(unknown[:5])}: {message}")


def take_label_settings(files: Files) -> dict[str, object]:
    """Those describe the sample. Left among the files, they would ask for a new decoding."""
    settings = dict(files.pop("settings", None) or {})
    taken = {key: settings.pop(key) for key in list(settings) if key.startswith("labels.")}
    if settings:
        files["settings"] = settings
    return taken


def _files_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    # Excel keeps ~$NAME.xlsx beside an open workbook.
    inside = [one for one in sorted(path.iterdir()) if not one.name.startswith(("~$", "."))]
    if not (found := [one for one in inside if one.suffix.lower() in _SUFFIXES]):
        raise InputError(f"{path} holds no coded sample; put a file for each meeting in it")
    return found


def _by_meeting(source: SpanSource) -> list[_Part]:
    """Nothing, unless it is a table that names meetings."""
    column = [source.columns.get("meeting", "meeting")]
    if format_of(source)[0] != "table" or find_header(source.path, column).lacks(column):
        return []
    table = _read(source, [], "")
    refuse(table, table["meeting"].isna(), "meeting is empty; fill it in")
    return [(str(name), rows) for name, rows in table.groupby("meeting", sort=False)]


def _spans(given: SpanSource | pd.DataFrame, focus: xr.Dataset) -> pd.DataFrame:
    if isinstance(given, SpanSource):
        given = _read(given, list(focus["person"].values), focus.attrs["name"])
    return given[_COLUMNS]


def _read(source: SpanSource, people: list[str], name: str) -> pd.DataFrame:
    table = read_glances(source, people, name, keep=["meeting"])
    if {"probability", "clamped"} & set(table) or source.path.stem == "corrections":
        raise InputError(
            f"{source.path} holds a model's answers or corrections to them, which are no random "
            "sample. Code the stretches of `foa sample`, with the model's answers out of sight"
        )
    return table.dropna(subset="target")


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    if not tables:
        return pd.DataFrame(columns=_COLUMNS)
    table = pd.concat(tables)
    table.attrs = tables[0].attrs | {"source": " or ".join(one.attrs["source"] for one in tables)}
    return table
