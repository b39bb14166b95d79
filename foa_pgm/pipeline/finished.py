"""A mark that a folder's results are complete, and of what they were made."""

import hashlib
import json
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from foa_pgm.io.files import fingerprint, write_text

_MARK = ".foa-finished.json"
_HASHED_BYTES = 2**26  # A larger file is known by its size and time.


def unless_finished(
    folder: Path,
    recipe: Any,
    inputs: Callable[[], Iterable[Path]],
    work: Callable[[], str],
    force: bool,
) -> str:
    """Do `work`, unless `folder` holds all that it made from the same recipe and inputs."""

    def key() -> str:
        files = [(str(path.resolve()), _identity(path)) for path in inputs()]
        return hashlib.sha256(repr((version("foa_pgm"), recipe, files)).encode()).hexdigest()

    def listing() -> dict[str, str]:
        return {path.name: _identity(path) for path in folder.glob("focus.[cn]*")}

    mark, before = folder / _MARK, key()
    try:
        made = json.loads(mark.read_text("utf-8"))
        whole = made["focus"] == listing() and all(
            (folder / name).exists() for name in made["files"]
        )
        if whole and made["key"] == before and not force:
            return f"{folder}: skipped, as nothing has changed; --force runs it again"
    except OSError, ValueError, KeyError, TypeError:
        pass
    summary = work()
    files = [path.name for path in folder.iterdir() if path.name[0] != "."]
    # Work such as tracking writes inputs of its own. Any other change during it must not count.
    writes_inputs = any(path.parent.resolve() == folder.resolve() for path in inputs())
    made = {"key": key() if writes_inputs else before, "focus": listing(), "files": files}
    write_text(mark, json.dumps(made))
    return summary


def _identity(path: Path) -> str:
    if path.is_dir():
        return repr([(str(one), one.stat().st_mtime_ns) for one in sorted(path.rglob("*.xml"))])
    if not path.is_file():
        return "absent"
    status = path.stat()
    large = status.st_size > _HASHED_BYTES
    return f"{status.st_size} {status.st_mtime_ns}" if large else fingerprint(path)["sha256"]
