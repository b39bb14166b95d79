"""Finding and reading the two codings that `foa score` compares."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from foa_pgm.errors import InputError

from .meetings import result_in

if TYPE_CHECKING:
    from foa_pgm.io.manifest import Entry


def codings(path: Path) -> dict[str, Entry]:
    from foa_pgm.io.formats.csv_file import find_header
    from foa_pgm.io.manifest import Entry, read_manifest

    def has_own(folder: Path) -> bool:
        return any(one.stem.lower() in ("focus", "labels", "sources") for one in folder.glob("*.*"))

    def entry(one: Path) -> Entry:
        if one.is_dir() or one.suffix == ".nc":
            return Entry(one.resolve().name, one)
        return Entry(one.stem, files={"labels": one})

    if path.is_dir() and not has_own(path):
        inside = sorted(path.iterdir())
        kinds = (".csv", ".eaf", ".textgrid", ".nc")
        found = [one for one in inside if one.is_dir() and has_own(one)]
        found = found or [one for one in inside if one.suffix.lower() in kinds]
        if not found:
            raise InputError(f"{path} holds no focus and no labels")
        return {one.stem if one.is_file() else one.name: entry(one) for one in found}
    if path.suffix.lower() in (".csv", ".tsv"):
        header = find_header(path, ["meeting"])
        if not header.lacks(["meeting"]) and header.lacks(["start"]):
            return {one.name: one for one in read_manifest(path)}
    return {path.stem: entry(path)}


def read_pair(one: Entry, other: Entry, files: dict[str, Any]) -> tuple[Any, Any]:
    """Settings are for the second coding, and for the first too if it has tiers."""
    named = str(one.files.get("labels", "")).lower().endswith((".eaf", ".textgrid"))
    first = _read(one, files if named else {}, [], prefer_result=True)
    people = list(dict.fromkeys(first["person"].to_numpy()))
    return first, _read(other, files, people, prefer_result=False)


def _read(entry: Entry, files: dict[str, Any], people: list[str], prefer_result: bool) -> Any:
    from foa_pgm.io.folder import find_sources
    from foa_pgm.io.results import read_focus
    from foa_pgm.io.sources import SpanSource
    from foa_pgm.io.spans import read_glances

    stored, folder = result_in(entry.folder), entry.folder
    if stored and (prefer_result or stored == folder):
        return read_focus(stored)
    declared = files.get("sources") or entry.files.get("sources")
    settings = entry.settings | (files.get("settings") or {})
    found = find_sources(folder, {"labels": entry.files.get("labels")}, declared, settings)
    if not found and stored:
        return read_focus(stored)
    if not found and not (folder and (folder / "focus.csv").is_file()):
        raise InputError(f"{folder or entry.name} holds no focus and no labels")
    source = found["labels"][0] if found else SpanSource(file=Path(folder or "", "focus.csv"))
    table = read_glances(source, people, entry.name)
    if "clamped" in table and source.path.suffix != ".csv" and not prefer_result:
        # In a corrected file, the coder's labels are what they touched.
        table = (table[table["clamped"]] if table["clamped"].any() else table).drop(
            columns="clamped"
        )
    return table
