"""Whether a folder's results still follow from their inputs."""

import hashlib
import json
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path

import xarray as xr

from foa_pgm.errors import warn, warnings_so_far
from foa_pgm.io.files import clear_abandoned, without_folders
from foa_pgm.io.fingerprints import fingerprint
from foa_pgm.io.results import read_focus

from .corrections import DIGEST, Corrections, digest
from .folder import RESULTS, TRACKED, ResultsFolder
from .record import Run

type Contents = dict[str, str | None]


def update(
    folder: ResultsFolder,
    work: Callable[[], str],
    options: object,
    inputs: Callable[[], Iterable[Path]],
    force: bool = False,
    decodes: bool = True,
) -> str | None:
    """`work`'s summary, or None if the folder holds all that the same work made before.

    Args:
        options: Whatever else decides the results. It is compared by its `repr`.
        inputs: Lists the files that the work reads.
        decodes: Otherwise the work leaves any results as they are.
    """
    for place in (folder.path, folder.tracks, folder.versions.path):
        clear_abandoned(place)
    before, run = _contents(folder, inputs()), folder.record.run
    if not force and run and run.key == _key(options, before) and _stands(folder, run, decodes):
        said = shareable_warnings()
        for message in run.warnings:
            if message not in said:
                warn(message)
        return None
    summary = work()
    # Tracking writes inputs of its own. Any other change made meanwhile must count next time.
    written = folder.record.written
    used = {
        path: content if content in written else before.get(path)
        for path, content in _contents(folder, inputs()).items()
    }
    focus = folder.path / "focus.nc"
    run = Run(
        key=_key(options, used),
        corrections=read_focus(focus).attrs[DIGEST] if decodes else "",
        focus=_content(focus),
        files=[file.name for file in folder.files(RESULTS) + folder.files(TRACKED)],
        warnings=shareable_warnings(),
    )
    folder.remember(run=run, **{"inputs": used} if decodes else {})
    return summary


def shareable_warnings() -> list[str]:
    return list(dict.fromkeys(map(without_folders, warnings_so_far())))


def changed_inputs(folder: ResultsFolder, focus: xr.Dataset) -> list[Path]:
    """Since `focus` was decoded. A file of the user's that is not there may just be elsewhere."""
    record = folder.record
    inputs = record.inputs
    if record.videos and not inputs:  # Version 0.1.0 can tell only of the folder's own.
        named = json.loads(focus.attrs.get("sources", "{}")).values()
        inputs = {one["file"]: one["sha256"] for one in named}
    return [
        (folder.path / path).resolve()
        for path, was in inputs.items()
        if (now := _content(folder.path / path)) != was and (now or was in record.written)
    ]


def _stands(folder: ResultsFolder, run: Run, decodes: bool) -> bool:
    return (
        run.focus == _content(folder.path / "focus.nc")
        and all((folder.path / name).exists() for name in run.files)
        and (not decodes or run.corrections == digest(Corrections(folder).read()))
    )


def _key(options: object, inputs: Contents) -> str:
    return hashlib.sha256(repr((version("foa_pgm"), options, inputs)).encode()).hexdigest()


def _contents(folder: ResultsFolder, paths: Iterable[Path]) -> Contents:
    return {folder.way_to(path): _content(path) for path in paths}


def _content(path: Path) -> str | None:
    if path.is_dir():  # The AMI corpus's annotations.
        files = [(file.name, fingerprint(file)) for file in sorted(path.rglob("*.xml"))]
        return hashlib.sha256(repr(files).encode()).hexdigest()
    return fingerprint(path) if path.is_file() else None
