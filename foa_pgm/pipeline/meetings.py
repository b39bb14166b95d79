"""From the paths that a job is given to meetings, and to their focus."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, cast

import xarray as xr

from foa_pgm.data.focus import focus_of_labels
from foa_pgm.data.meeting import scene_of
from foa_pgm.errors import InputError, warn
from foa_pgm.io.files import PathLike, Paths, as_paths
from foa_pgm.io.folder import Files
from foa_pgm.io.manifest import Entry, is_manifest, read_manifest
from foa_pgm.io.results import read_focus, stored_focus

from .corrected import read_result, with_corrections
from .models import open_model
from .progress import Progress
from .results_folder.tracked import as_tracked

if TYPE_CHECKING:
    from foa_pgm.models import Model

_FOR_ALL_MEETINGS = ("scene", "sources", "settings")
_ENOUGH_FOR_A_MEETING = ("pose", "posteriors", "likelihoods", "labels")


def absolute(files: Files) -> Files:
    """The files that are given, by absolute paths: a worker may have another working folder."""
    given: dict[str, object] = {}
    for kind, named in sorted(files.items()):
        if kind not in Files.__optional_keys__:
            raise TypeError(f"got an unexpected keyword argument {kind!r}")
        if named is False or (named and kind == "settings"):
            given[kind] = named
        elif named and isinstance(named, Mapping):
            given[kind] = {person: Path(path).absolute() for person, path in named.items()}
        elif named:
            paths = [path.absolute() for path in as_paths(cast(Paths, named))]
            given[kind] = paths if kind == "pose" else paths[0]
    return cast(Files, given)


def entries_of(meetings: Paths, files: Files | None = None) -> list[Entry]:
    """The meetings that folders and manifests name, or else the one that `files` make up."""
    given = [kind for kind, named in (files or {}).items() if named]
    if not (paths := as_paths(meetings)):
        if not any(kind in _ENOUGH_FOR_A_MEETING for kind in given):
            raise InputError("name a meeting folder, or give --scene and --pose")
        return [Entry("")]
    entries = [entry for path in paths for entry in _entries_at(path.absolute())]
    own = [kind for kind in given if kind not in _FOR_ALL_MEETINGS]
    if own and len(entries) > 1:
        raise InputError(f"--{own[0]} belongs to one meeting; put each one's file in its folder")
    return entries


def _entries_at(path: Path) -> list[Entry]:
    if path.is_dir():
        inside = sorted(one.parent for one in path.glob("*/focus.nc"))
        is_corpus = inside and not any(path.glob("scene.y*ml")) and not stored_focus(path)
        if inside and stored_focus(path):
            names = ", ".join(one.name for one in inside)
            warn(f"{path} holds a result of its own, so those of {names} within it are left out")
        return [Entry(one.resolve().name, one) for one in (inside if is_corpus else [path])]
    if path.suffix == ".nc":
        return [Entry(path.resolve().parent.name, path)]
    if path.stem in ("focus", "pose") and path.is_file():
        raise InputError(f"{path} is one file of a meeting; name its folder, {path.parent}")
    if is_manifest(path):
        return read_manifest(path)
    raise InputError(
        f"{path} is not a folder; name one that holds scene.yaml and pose.csv. "
        "For a video, use `foa analyze`"
    )


def open_meetings(
    entries: Sequence[Entry],
    files: Files,
    leave_out: Callable[[str, str], None],
    progress: Progress,
) -> list[tuple[Entry, xr.Dataset]]:
    """The meetings that can be read."""
    meetings = []
    for done, entry in enumerate(entries):
        progress(f"reading {entry.name}", done / len(entries))
        try:
            meetings.append((entry, entry.read(**files)))
        except InputError as error:
            leave_out(entry.name, str(error))
    return meetings


def open_focuses(
    entries: Sequence[Entry],
    files: Files,
    model: Model | PathLike | None,
    from_labels: bool,
    progress: Progress,
) -> Iterator[xr.Dataset]:
    """A stored result is taken with its corrections, unless options ask for a new one."""
    loaded = cache(lambda: open_model(model or "default"))
    for done, entry in enumerate(entries):
        progress(entry.name, done / len(entries))
        if from_labels:
            yield focus_of_labels(_labelled(entry, files))
        elif entry.folder and stored_focus(entry.folder) and not model and not any(files.values()):
            yield entry.described(read_result(entry.folder))
        else:
            meeting = as_tracked(entry.read(**files | Files(labels=False)), entry.folder)
            meeting = with_corrections(meeting, entry.folder)
            yield loaded().decode(meeting, clamp="label" in meeting)


def with_whole_labels(files: Files) -> Files:
    """To measure or score, a corrected ELAN file is a whole coding and not just its corrections."""
    return files | Files(settings={"labels.untouched": "labelled", **(files.get("settings") or {})})


def _labelled(entry: Entry, files: Files) -> xr.Dataset:
    given = with_whole_labels(entry.keywords(files))
    given |= Files(pose=False, posteriors=False, likelihoods=False)
    stored = stored_focus(entry.folder)
    if stored and not given.get("scene") and not any(stored.parent.glob("scene.y*ml")):
        given["scene"] = scene_of(read_focus(stored))  # type: ignore[typeddict-item]
    return entry.read(**given)
