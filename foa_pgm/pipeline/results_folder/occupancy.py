"""A folder holds one meeting's results, or a corpus's. What they displace is never mixed in."""

import itertools
import json
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import xarray as xr

from foa_pgm.errors import InputError, tell
from foa_pgm.io.folder import OBSERVED
from foa_pgm.io.manifest import Entry, read_manifest
from foa_pgm.io.results import read_focus, stored_focus
from foa_pgm.io.video_links import move_links, remove_links

from . import corrections
from .folder import RESULTS, TRACKED, ResultsFolder
from .record import Tracking, write_record

TRACKED_MEETING = {"pose.csv"}


def claim(folder: ResultsFolder, meeting: set[str], name: str, reads: Iterable[Path] = ()) -> None:
    """Make the folder this meeting's.

    Args:
        meeting: The paths and fingerprints of its observations. One in common makes it the same.
        reads: The files and folders that the work needs, which must stay where they are.
    """
    earlier = _occupant(folder)
    if earlier and earlier.isdisjoint({*meeting, f"name: {name}"}):
        _set_aside(folder, reads)
    folder.remember(meeting=meeting)


def marks_of(meeting: xr.Dataset, folder: ResultsFolder, files: Iterable[Path]) -> set[str]:
    """What `claim` knows a meeting by, given the files that it was read from."""
    sources = json.loads(meeting.attrs.get("sources", "{}"))
    observed = [one for kind, one in sources.items() if kind.startswith(OBSERVED)]
    names = {one["file"] for one in observed}
    paths = {folder.way_to(file) for file in files if file.name in names}
    return paths | {one["sha256"] for one in observed}


def claim_for_corpus(
    out: Path, entries: Sequence[Entry], manifests: Sequence[Path], tracks: bool
) -> None:
    """Remove what was written for meetings that their manifest no longer lists.

    Args:
        tracks: The job tracks too, so what tracking wrote goes as well.
    """
    corpus, names = ResultsFolder(out), [entry.name for entry in entries]
    if _occupant(corpus):
        _set_aside(corpus, [entry.folder for entry in entries if entry.folder])
    if not manifests:
        return
    listed, own = corpus.record.listed, list(map(corpus.way_to, manifests))
    for path in sorted(out.glob("*/")):
        if listed.get(path.name) in own and path.name not in names:
            _clear(ResultsFolder(path), tracks)
            del listed[path.name]
    for manifest, way in zip(manifests, own):
        listed |= {entry.name: way for entry in read_manifest(manifest)}
    corpus.remember(listed=listed)
    if others := sorted({one.parent.name for one in out.glob("*/focus.nc")}.difference(names)):
        tell(
            f"{out} also holds the results of {', '.join(others)}, which {manifests[0].name} does "
            "not list; delete any that should not be measured"
        )


def _occupant(folder: ResultsFolder) -> set[str]:
    record = folder.record
    if record.meeting or record.videos:
        return record.meeting or TRACKED_MEETING
    if not stored_focus(folder.path):
        return set()
    # Written from Python, or by version 0.1.0.
    focus = read_focus(folder.path)
    return {f"name: {focus.attrs.get('name')}", *marks_of(focus, folder, ())}


def _set_aside(folder: ResultsFolder, reads: Iterable[Path]) -> None:
    record, home = folder.record, folder.path.resolve()
    is_read = any(home in (path.resolve(), path.resolve().parent) for path in reads)
    moves_tracked = record.videos and not is_read
    files = [*folder.files(RESULTS), home / corrections.NAME, folder.versions.path]
    files += [*folder.files(TRACKED), folder.tracks] if moves_tracked else []
    if files := [file for file in files if file.exists()]:
        places = (folder.path / "earlier" / str(number) for number in itertools.count(1))
        aside = next(place for place in places if not place.exists())
        aside.mkdir(parents=True)
        inputs = {
            path: was for path, was in record.inputs.items() if moves_tracked and "/" not in path
        }
        write_record(record.model_copy(update={"inputs": inputs, "listed": {}}), aside)
        move_links(folder.path, aside)
        for file in files:
            file.rename(aside / file.name)
        tell(f"{folder.path} held another meeting's results, which are now in {aside}")
    tracked = {"videos": set(), "speech": [], "tracking": Tracking()} if moves_tracked else {}
    folder.remember(meeting=set(), inputs={}, run=None, **tracked)


def _clear(folder: ResultsFolder, tracks: bool) -> None:
    with suppress(InputError):  # An edited file stays in any case.
        corrections.Corrections(folder).gather(None)
    folder.remove(folder.files(RESULTS) + (folder.files(TRACKED) if tracks else []))
    (folder.path / "focus.nc").unlink(missing_ok=True)
    shutil.rmtree(folder.versions.path, ignore_errors=True)
    if tracks or not folder.record.videos:
        remove_links(folder.path)
    if tracks and folder.record.videos:
        shutil.rmtree(folder.tracks, ignore_errors=True)
    said = f"{folder.path.name} is no longer in the manifest, so its results were removed"
    if left := sorted(one.name for one in folder.path.iterdir() if not one.match(".foa*")):
        tell(f"{said}. {folder.path} still holds {', '.join(left)}")
    else:
        shutil.rmtree(folder.path)
        tell(said)
