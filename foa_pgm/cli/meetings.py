"""From MEETING... arguments to meetings, and to their focus."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foa_pgm.errors import InputError

from .console import progress_bar

if TYPE_CHECKING:
    import xarray as xr

    from foa_pgm.io.manifest import Entry

MANIFESTS = (".csv", ".tsv", ".txt")


def entries_of(paths: list[Path] | None, **files: Any) -> list[Entry]:
    """The meetings that folders and manifests name. `files` are the options that name others."""
    from foa_pgm.io.manifest import Entry, read_manifest

    if not paths:
        if not any(files.get(kind) for kind in ("pose", "posteriors", "likelihoods", "labels")):
            raise InputError("name a meeting folder, or give --scene and --pose")
        return [Entry("")]
    entries = []
    for path in map(Path.absolute, paths):
        if path.is_dir():
            inside = sorted(one.parent for one in path.glob("*/focus.nc"))
            is_corpus = inside and not any(path.glob("scene.y*ml")) and not result_in(path)
            entries += [Entry(one.resolve().name, one) for one in (inside if is_corpus else [path])]
        elif path.suffix == ".nc":
            entries.append(Entry(path.resolve().parent.name, path))
        elif path.stem in ("focus", "pose") and path.is_file():
            raise InputError(f"{path} is one file of a meeting; name its folder, {path.parent}")
        elif path.suffix.lower() in MANIFESTS:
            entries += read_manifest(path)
        else:
            raise InputError(
                f"{path} is not a folder; name one that holds scene.yaml and pose.csv. "
                "For a video, use `foa analyze`"
            )
    own = [k for k, path in files.items() if path and k not in ("scene", "sources", "settings")]
    if own and len(entries) > 1:
        raise InputError(f"--{own[0]} belongs to one meeting; put each one's file in its folder")
    return entries


def open_meetings(
    entries: list[Entry], failed: Callable[[str, object], None], **files: Any
) -> list[tuple[Entry, xr.Dataset]]:
    """The meetings that can be read. `failed` is told of the rest."""
    meetings = []
    with progress_bar("Reading", len(entries)) as show:
        for done, entry in enumerate(entries):
            show(entry.name, done)
            try:
                meetings.append((entry, entry.read(**files)))
            except InputError as error:
                failed(entry.name, error)
    return meetings


def out_folders(entries: list[Entry], out: Path, paths: list[Path] | None) -> list[Path]:
    """OUT itself for a single meeting; OUT/NAME for several, or for a manifest's."""
    names = [entry.name for entry in entries]
    for name in {name for name in names if names.count(name) > 1}:
        raise InputError(f"two meetings are called {name}; rename one, or run them separately")
    is_corpus = len(entries) > 1 or any(
        path.suffix.lower() in MANIFESTS and path.is_file() for path in paths or ()
    )
    return [out.absolute() / name if is_corpus else out.absolute() for name in names]


def result_in(path: Path | None) -> Path | None:
    path = path / "focus.nc" if path and path.is_dir() else path
    return path if path and path.suffix == ".nc" and path.is_file() else None


def open_focuses(
    paths: list[Path] | None,
    model: str | None,
    from_labels: bool,
    plugins: list[Path] | None,
    **files: Any,
) -> Iterator[xr.Dataset]:
    """A stored result is taken as it is, unless options ask for another. A meeting is decoded."""
    from foa_pgm.data.focus import focus_of_labels
    from foa_pgm.io.results import read_focus

    from .options import open_model, run_plugins

    run_plugins(plugins)
    loaded = cache(lambda: open_model(model or "default", None, None))
    for entry in entries_of(paths, **files):
        stored = result_in(entry.folder)
        if from_labels:
            unobserved = dict.fromkeys(("pose", "posteriors", "likelihoods"), False)
            yield focus_of_labels(entry.read(**files | unobserved))
        elif stored and not model and not any(files.values()):
            yield entry.described(read_focus(stored))
        else:
            meeting = entry.read(**files | {"labels": False})
            yield loaded().decode(meeting)
