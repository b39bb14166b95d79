"""Files of trained parameters: a version, a kind and arrays of numbers. They hold no code."""

import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foa_pgm.errors import InputError, suggest
from foa_pgm.io.files import staged
from foa_pgm.networks.layers import Shapes

VERSION = 1
SHIPPED = Path(__file__).with_name("parameters")
_MAX_BYTES = 2**26


def locate(source: str | Path, names: list[str], also: Sequence[str] = ()) -> Path:
    """One of the shipped `names`, or a file."""
    path = SHIPPED / f"{source}.npz" if source in names else Path(source)
    if not path.is_file():
        raise InputError(
            f"{source} is neither a file nor built in; {suggest(str(source), [*also, *names])}"
        )
    return path


def save(path: Path, kind: str, arrays: Sequence[ArrayLike], credit: str = "") -> None:
    with staged(path.parent) as scratch, (scratch / path.name).open("wb") as file:
        numbers = [np.asarray(array, np.float16) for array in arrays]
        np.savez_compressed(file, *numbers, version=VERSION, kind=kind, credit=credit)


def load(path: Path, shapes_of: Callable[[str], Shapes]) -> tuple[str, list[NDArray]]:
    """`shapes_of` a kind raises KeyError or ValueError if that kind is not wanted."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_BYTES:
                raise ValueError
        with np.load(path) as file:
            version, kind = int(file["version"]), str(file["kind"])
            shapes = shapes_of(kind) if version == VERSION else []
            arrays = [file[f"arr_{i}"].astype(np.float32) for i in range(len(shapes))]
        if any(a.shape != shape or not np.isfinite(a).all() for a, shape in zip(arrays, shapes)):
            raise ValueError
    except OSError, KeyError, TypeError, ValueError, zipfile.BadZipFile:
        raise InputError(
            f"{path} is damaged, or holds something else; `foa train` and `foa adapt` write "
            "files for --estimator"
        ) from None
    if version != VERSION:
        raise InputError(f"{path}: this foa_pgm reads parameters of version {VERSION}; upgrade it")
    return kind, arrays
