"""The output folder: which of its files are ours to replace, and which the user has changed."""

import hashlib
import itertools
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from foa_pgm.errors import InputError
from foa_pgm.io.files import fingerprint, staged

_RECORD = ".foa.json"  # Sorts first, so it is in place before the files that it lists.


class Workspace:
    def __init__(self, folder: Path, videos: Sequence[Path] = ()) -> None:
        self.folder, self.cache = folder, folder / "tracks"
        self._record: dict[str, list[str]] = {"videos": [], "written": [], "inferred": []}
        if (folder / _RECORD).exists():
            self._record |= json.loads((folder / _RECORD).read_text("utf-8"))
        starts = [_start_of(video) for video in videos if video.is_file()]
        if self._record["videos"] and starts and not set(starts) & set(self._record["videos"]):
            raise InputError(f"{folder} holds another recording's results; choose another --out")
        self._record["videos"] += starts

    def is_users(self, name: str) -> bool:
        return (self.folder / name).exists() and self._hash(name) not in self._record["written"]

    def declared_scene(self) -> Path | None:
        """scene.yaml, unless it is still as we inferred it."""
        path = self.folder / "scene.yaml"
        return (
            path
            if path.exists() and self._hash(path.name) not in self._record["inferred"]
            else None
        )

    def protect(self, *names: str) -> None:
        for name in filter(self.is_users, names):
            raise InputError(
                f"{self.folder / name} was not written by this command, or has been edited; "
                "move it away, or choose another --out"
            )

    def free(self, name: str) -> str:
        """`name`, or if the user has made that file their own, a numbered one beside it."""
        stem, _, suffix = name.rpartition(".")
        numbered = (f"{stem}-{number}.{suffix}" for number in itertools.count(2))
        return next(one for one in itertools.chain([name], numbered) if not self.is_users(one))

    @contextmanager
    def writing(self, inferred: bool = False) -> Iterator[Path]:
        with staged(self.folder) as scratch:
            yield scratch
            hashes = {path.name: fingerprint(path)["sha256"] for path in scratch.iterdir()}
            self._record["written"] += hashes.values()
            self._record["inferred"] += [hashes["scene.yaml"]] if inferred else []
            record = {key: sorted(set(values)) for key, values in self._record.items()}
            (scratch / _RECORD).write_text(json.dumps(record), "utf-8")

    def _hash(self, name: str) -> str:
        return fingerprint(self.folder / name)["sha256"]


def _start_of(video: Path) -> str:
    """The same for a truncated copy as for the whole file."""
    with video.open("rb") as file:
        return hashlib.sha256(file.read(2**20)).hexdigest()
