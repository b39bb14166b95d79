"""Telling files apart by their content. Results folders store these, so they must not change."""

import hashlib
from pathlib import Path
from typing import Literal

import numpy as np

_START_BYTES, _PIECE_BYTES, _PIECES = 2**20, 2**16, 64


def fingerprint(
    path: Path, part: Literal["whole", "start", "sample"] = "whole", prefix: bytes = b""
) -> str:
    """The SHA-256 of `prefix` and a file.

    Args:
        part: For recordings, which are slow to read whole. Their `start` is the same for a
            truncated copy. A `sample` is the size and evenly spread pieces.
    """
    digest = hashlib.sha256(prefix)
    with path.open("rb") as file:
        match part:
            case "whole":
                hashlib.file_digest(file, lambda: digest)
            case "start":
                digest.update(file.read(_START_BYTES))
            case "sample":
                size = path.stat().st_size
                digest.update(str(size).encode())
                for middle in np.linspace(0, size, _PIECES).astype(int):
                    file.seek(max(0, middle - _PIECE_BYTES // 2))
                    digest.update(file.read(_PIECE_BYTES))
    return digest.hexdigest()
