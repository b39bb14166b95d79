"""Reading text, and writing so that a failure leaves earlier files whole."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from filelock import FileLock

from foa_pgm.errors import InputError

PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]
_MAX_BYTES = 2**28


def as_paths(given: Paths) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else list(map(Path, given))


def check_size(path: Path, limit: int = _MAX_BYTES, text: str | None = None) -> None:
    """Of the file, or of `text` that stands for it."""
    if (path.stat().st_size if text is None else len(text.encode())) > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 2**20} MiB")


@contextmanager
def text_lines(path: Path, limit: int) -> Iterator[TextIO]:
    """The lines of a file that is UTF-8, and at most `limit` bytes long."""
    try:
        check_size(path, limit)
        with path.open(encoding="utf-8-sig") as file:
            if "\0" in file.read(4096):
                raise UnicodeError
            file.seek(0)
            yield file
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None
    except UnicodeError:
        raise InputError(
            f"{path} is not UTF-8 text; save it as UTF-8 (in Excel: CSV UTF-8)"
        ) from None


def read_text(path: Path, limit: int = _MAX_BYTES) -> str:
    with text_lines(path, limit) as lines:
        text = "".join(lines)
    if not text.strip():
        raise InputError(f"{path} is empty; fill it in, or remove it if it is optional")
    return text


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A scratch folder whose files replace their namesakes in `folder` once all are written."""
    folder.mkdir(parents=True, exist_ok=True)
    clear_abandoned(folder)
    with _holding(folder / f".foa-{secrets.token_hex(4)}") as scratch:
        scratch.mkdir(mode=0o700)
        yield scratch
        written = sorted(scratch.iterdir())
        for path in filter(Path.is_file, written):
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        for path in written:
            path.replace(folder / path.name)


def clear_abandoned(folder: Path) -> None:
    """Remove what `staged` left in a process that was killed. It may hold a transcript."""
    for name in {path.name.removesuffix(".lock") for path in folder.glob(".foa-*")}:
        if re.fullmatch(r"\.foa-\w{8}", name):
            with suppress(OSError), _holding(folder / name):  # Unless it is still in use.
                pass


@contextmanager
def _holding(scratch: Path) -> Iterator[Path]:
    """Removes the scratch folder afterwards. Its lock is released even by a killed process."""
    lock = scratch.with_name(f"{scratch.name}.lock")
    held = FileLock(lock, blocking=False)
    held.acquire()
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        held.release()
        lock.unlink(missing_ok=True)


def without_folders(message: str) -> str:
    """A message in which each path is cut down to its last name."""
    kept, rest = "", message
    while rest:
        # Folders' names hold spaces, so only the disk can tell where a path ends.
        ends = [slash.end() for slash in re.finditer(r"(?<=.)[/\\]", rest)]
        rest = rest[max((end for end in ends if Path(rest[:end]).is_dir()), default=0) :]
        word, gap, rest = [*re.split(r"([\s'\"(=])", rest, maxsplit=1), "", ""][:3]
        kept += word + gap
    return kept


def write_text(path: Path, text: str) -> None:
    with staged(path.parent) as scratch:
        (scratch / path.name).write_text(text, encoding="utf-8")
