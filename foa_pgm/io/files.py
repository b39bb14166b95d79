"""Reading text, and writing so that a failure leaves earlier files whole."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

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
    with tempfile.TemporaryDirectory(prefix=".foa-", dir=folder) as scratch:
        yield Path(scratch)
        written = sorted(Path(scratch).iterdir())
        for path in written:
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        for path in written:
            path.replace(folder / path.name)


def write_text(path: Path, text: str) -> None:
    with staged(path.parent) as scratch:
        (scratch / path.name).write_text(text, encoding="utf-8")
