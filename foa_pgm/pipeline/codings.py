"""Finding, pairing and reading the two codings that `score` compares."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import xarray as xr

from foa_pgm.errors import InputError, warn
from foa_pgm.io.folder import Files, find_sources
from foa_pgm.io.formats.records import find_header
from foa_pgm.io.manifest import Entry, read_manifest
from foa_pgm.io.results import read_focus, stored_focus
from foa_pgm.io.sources import SpanSource
from foa_pgm.io.spans import read_glances, read_labels

from .corrected import read_result
from .meetings import with_whole_labels
from .results_folder import ResultsFolder

type Coding = xr.Dataset | pd.DataFrame

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".eaf", ".textgrid", ".nc")


def paired(tested: Path, reference: Path) -> list[tuple[Entry, Entry]]:
    """Meetings are paired by name, unless there is one of each."""
    ones, others = _codings(tested), _codings(reference)
    if len(ones) == len(others) == 1:
        return list(zip(ones.values(), others.values()))
    pairs = [(ones[name], others[name]) for name in ones if name in others]
    if not pairs:
        raise InputError(f"no meeting in {tested} has the name of one in {reference}")
    if alone := sorted(ones.keys() ^ others.keys()):
        warn(f"leaving out {', '.join(alone)}, which only one of the two has")
    return pairs


def read_pair(tested: Entry, reference: Entry, files: Files) -> tuple[Coding, Coding]:
    """`files` describe the reference, and the tested coding too if it has tiers."""
    has_tiers = str(tested.files.get("labels", "")).lower().endswith((".eaf", ".textgrid"))
    stored, labels = stored_focus(tested.folder), reference.files.get("labels")
    if stored and labels and ResultsFolder(stored.parent).holds_coding(Path(labels)):
        first = read_focus(stored)  # With that file's edits, it would be compared with itself.
    else:
        first = _read(tested, files if has_tiers else {}, [], is_reference=False)
    people = list(dict.fromkeys(first["person"].to_numpy()))
    return first, _read(reference, files, people, is_reference=True)


def references_for(focuses: Sequence[xr.Dataset], reference: Path) -> dict[str, Coding]:
    """The coding of each meeting that has one, by its name."""
    found = _codings(reference)
    people = {one.attrs["name"]: list(one["person"].values) for one in focuses}
    if found.keys().isdisjoint(people):
        raise InputError(f"no meeting of the study has the name of one in {reference}")
    if alone := sorted(found.keys() - people.keys()):
        warn(f"leaving out the labels of {', '.join(alone)}, which the study does not have")
    return {
        name: _read(found[name], {}, own, is_reference=True)
        for name, own in people.items()
        if name in found
    }


def _codings(path: Path) -> dict[str, Entry]:
    if path.is_dir() and not _holds_a_coding(path):
        inside = sorted(path.iterdir())
        found = [one for one in inside if one.is_dir() and _holds_a_coding(one)]
        found = found or [one for one in inside if one.suffix.lower() in _SUFFIXES]
        if not found:
            raise InputError(f"{path} holds no focus and no labels")
        return {one.stem if one.is_file() else one.name: _entry(one) for one in found}
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        header = find_header(path, ["meeting"])
        if not header.lacks(["meeting"]) and header.lacks(["start"]):
            return {one.name: one for one in read_manifest(path)}
    return {path.stem: _entry(path)}


def _holds_a_coding(folder: Path) -> bool:
    return any(one.stem.lower() in ("focus", "labels", "sources") for one in folder.glob("*.*"))


def _entry(path: Path) -> Entry:
    if path.is_dir() or path.suffix == ".nc":
        return Entry(path.resolve().name, path)
    return Entry(path.stem, files={"labels": path})


def _read(entry: Entry, files: Files, people: list[str], is_reference: bool) -> Coding:
    """From a folder with both, the reference is its labels and the tested coding its focus."""
    stored, folder = stored_focus(entry.folder), entry.folder
    if stored and folder and (not is_reference or stored == folder):
        return read_result(folder)
    given = with_whole_labels(entry.keywords(files))
    found = find_sources(
        folder, {"labels": given.get("labels")}, given.get("sources"), given.get("settings") or {}
    )
    if found:
        source = found["labels"][0]
    elif stored and folder:
        return read_result(folder)
    elif folder and (folder / "focus.csv").is_file():
        source = SpanSource(file=folder / "focus.csv")
    else:
        raise InputError(f"{folder or entry.name} holds no focus and no labels")
    return (read_labels if is_reference else read_glances)(source, people, entry.name)
