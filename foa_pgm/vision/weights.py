"""Pretrained weights: from FOA_MODELS, or else downloaded once. Either way they are checked."""

import hashlib
import os
from pathlib import Path

import platformdirs

from foa_pgm.errors import InputError
from foa_pgm.io.files import staged


class NoWeights(InputError):
    """They are neither here nor within reach."""


def published_file(url: str, checksum: str) -> Path:
    """Our copy of the file at `url`. `checksum` is such as `sha256:8f23...`."""
    name, folder = url.rpartition("/")[2], os.environ.get("FOA_MODELS")
    if folder and not Path(folder).is_dir():
        raise InputError(f"FOA_MODELS is {folder}, which is not a folder; check the path")
    path = platformdirs.user_cache_path("foa_pgm") / name
    if folder and Path(folder, name).exists():
        path = Path(folder, name)
    if not path.exists():
        content = _download(url, checksum)
        with staged(path.parent) as scratch:
            (scratch / name).write_bytes(content)
    if not has_checksum(path.read_bytes(), checksum):
        raise InputError(f"{path} has the wrong checksum; delete it, and it is downloaded again")
    return path


def has_checksum(content: bytes, checksum: str) -> bool:
    algorithm, digest = checksum.split(":")
    return hashlib.new(algorithm, content).hexdigest() == digest


def _download(url: str, checksum: str) -> bytes:
    """One plain request. `hf_hub_download` would also send the user's token, and telemetry."""
    from huggingface_hub import get_session

    remedy = "Go online once, or put that file in a folder and set FOA_MODELS to it"
    try:
        answer = get_session().get(url, follow_redirects=True, timeout=30).raise_for_status()
    except Exception as error:  # The hub's client raises several libraries' own errors.
        raise NoWeights(f"could not download {url} ({type(error).__name__}). {remedy}") from None
    if not has_checksum(answer.content, checksum):
        raise NoWeights(f"what came from {url} has the wrong checksum. {remedy}")
    return answer.content
