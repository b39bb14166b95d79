"""The results folder: which files are ours to replace, and whether they are up to date."""

import hashlib
import itertools
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from foa_pgm.errors import InputError
from foa_pgm.io.files import staged, write_text
from foa_pgm.io.fingerprints import fingerprint

_OWNERSHIP = ".foa.json"  # Sorts first, so it is in place before the files that it lists.
_LAST_RUN = ".foa-finished.json"


class ResultsFolder:
    """A file is ours if we once wrote exactly its content. Any other is the user's.

    Args:
        videos: Refused if the folder holds the results of other recordings.
    """

    def __init__(self, path: Path, videos: Sequence[Path] = ()) -> None:
        self.path, self.tracks = path, path / "tracks"
        self._videos = {fingerprint(video, "start") for video in videos if video.is_file()}
        earlier = self._recorded("videos")
        if earlier and self._videos and earlier.isdisjoint(self._videos):
            raise InputError(f"{path} holds another recording's results; choose another --out")

    def is_users(self, name: str) -> bool:
        file = self.path / name
        return file.exists() and fingerprint(file) not in self._recorded("written")

    def declared_scene(self) -> Path | None:
        """scene.yaml, unless it is still as we inferred it."""
        file = self.path / "scene.yaml"
        is_declared = file.exists() and fingerprint(file) not in self._recorded("inferred")
        return file if is_declared else None

    def check_replaceable(self, *names: str) -> None:
        if name := next(filter(self.is_users, names), None):
            raise InputError(
                f"{self.path / name} was not written by this command, or has been edited; "
                "move it away, or choose another --out"
            )

    def replaceable_name(self, name: str) -> str:
        """`name`, or if that file is the user's, a numbered one beside it."""
        stem, _, suffix = name.rpartition(".")
        numbered = (f"{stem}-{number}.{suffix}" for number in itertools.count(2))
        return next(one for one in itertools.chain([name], numbered) if not self.is_users(one))

    @contextmanager
    def writing(self, scene_is_inferred: bool = False) -> Iterator[Path]:
        """A scratch folder. Once all its files are written, they move in and count as ours."""
        with staged(self.path) as scratch:
            yield scratch
            new = {
                "videos": self._videos,
                "written": set(map(fingerprint, scratch.iterdir())),
                "inferred": {fingerprint(scratch / "scene.yaml")} if scene_is_inferred else set(),
            }
            record = {kind: sorted(self._recorded(kind) | own) for kind, own in new.items()}
            (scratch / _OWNERSHIP).write_text(json.dumps(record), "utf-8")

    def update(
        self,
        work: Callable[[], str],
        options: object,
        inputs: Callable[[], Iterable[Path]],
        force: bool = False,
    ) -> str | None:
        """`work`'s summary, or None if the folder holds all that the same work made before.

        Args:
            options: Whatever else decides the results. It is compared by its `repr`.
            inputs: Lists the files that the work reads.
        """
        key = _run_key(options, inputs())
        if not force and self._is_up_to_date(key):
            return None
        summary = work()
        # Tracking writes inputs of its own. Otherwise a change made meanwhile must count.
        if any(file.parent.resolve() == self.path.resolve() for file in inputs()):
            key = _run_key(options, inputs())
        names = [file.name for file in self.path.iterdir() if not file.name.startswith(".")]
        run = {"key": key, "focus": self._focus_fingerprints(), "files": names}
        write_text(self.path / _LAST_RUN, json.dumps(run))
        return summary

    def _is_up_to_date(self, key: str) -> bool:
        try:
            run = json.loads((self.path / _LAST_RUN).read_text("utf-8"))
            return (
                run["key"] == key
                and run["focus"] == self._focus_fingerprints()
                and all((self.path / name).exists() for name in run["files"])
            )
        except OSError, ValueError, KeyError, TypeError:
            return False

    def _focus_fingerprints(self) -> dict[str, str | None]:
        return {name: _content(self.path / name) for name in ("focus.csv", "focus.nc")}

    def _recorded(self, kind: str) -> set[str]:
        record = self.path / _OWNERSHIP
        return set(json.loads(record.read_text("utf-8")).get(kind, ()) if record.exists() else ())


def _run_key(options: object, inputs: Iterable[Path]) -> str:
    files = [(str(path.resolve()), _content(path)) for path in inputs]
    return hashlib.sha256(repr((version("foa_pgm"), options, files)).encode()).hexdigest()


def _content(path: Path) -> str | None:
    if path.is_dir():  # The AMI corpus's annotations.
        return repr([(file.name, fingerprint(file)) for file in sorted(path.rglob("*.xml"))])
    return fingerprint(path) if path.is_file() else None
