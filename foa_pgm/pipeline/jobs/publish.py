from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from foa_pgm.analysis.anonymity import Codes
from foa_pgm.errors import InputError
from foa_pgm.io.files import PathLike, staged
from foa_pgm.io.results import stored_focus

from ..corrected import read_result
from ..meetings import entries_of
from ..progress import Progress, ignore
from ..results import export_results


class Published(NamedTuple):
    """`codes` is the key, by kind of name, and is not in the copy. `kept` names are in it."""

    folders: list[Path]
    codes: dict[str, dict[str, str]]
    kept: list[str]


def publish(
    results: PathLike,
    out: PathLike,
    *,
    keep: Sequence[str] = (),
    progress: Progress = ignore,
) -> Published:
    """Write a corrected copy of results, with no words, faces, paths or names.

    Args:
        results: A results folder, or a folder of them.
        out: A new or empty folder.
        keep: The manifest's columns whose values stay. The others' are replaced by codes.
    """
    copy, entries = Path(out), entries_of(results)
    if copy.exists() and any(copy.iterdir()):
        raise InputError(
            f"{copy} is not empty, and what it holds may be private; name a new folder"
        )
    sources = [entry.folder for entry in entries if entry.folder and stored_focus(entry.folder)]
    if len(sources) < len(entries):
        raise InputError(f"{results} holds no results; name a folder that `foa decode` wrote")
    codes, folders = Codes(keep), []
    codes.learn(map(read_result, sources))
    with staged(copy) as scratch:
        for done, source in enumerate(sources):
            progress(source.name, done / len(sources))
            focus = codes.anonymous(read_result(source))
            inside = "" if stored_focus(Path(results)) else focus.attrs["name"]
            export_results(focus, scratch / inside)
            folders.append(copy / inside)
    return Published(folders, codes.given, sorted(codes.kept))
