"""Which files are ours to replace or remove, and which are the user's."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock

from foa_pgm.errors import InputError, tell
from foa_pgm.io.files import staged
from foa_pgm.io.fingerprints import fingerprint

from .record import Record, read_record, write_record
from .versions import Versions

CODINGS = re.compile(r"focus(-\d+)?\.(csv|eaf|TextGrid)")
RESULTS = re.compile(
    rf"{CODINGS.pattern}|focus\.nc|addressees(-\d+)?\.csv|report(-\d+)?\.html|timeline(-\d+)?\.png"
)
# These are read by name, so a numbered one would be of no use.
MEETING = re.compile(r"(scene|sources|pose|posteriors|likelihoods|speech|slides)\.\w+")
OVERLAYS = re.compile(r"overlay(-\d+)*\.mp4")
TRACKED = re.compile(rf"{MEETING.pattern}|tracking\.json|people(-\d+)?\.png|{OVERLAYS.pattern}")


class ResultsFolder:
    """A file is ours if we once wrote exactly its content. Any other is the user's.

    Args:
        videos: Refused if the folder holds the results of other recordings.
    """

    def __init__(self, path: Path, videos: Sequence[Path] = ()) -> None:
        self.path, self.tracks, self.versions = path, path / "tracks", Versions(path)
        self._videos = {fingerprint(video, "start") for video in videos if video.is_file()}
        if self._videos and (earlier := self.record.videos) and earlier.isdisjoint(self._videos):
            raise InputError(f"{path} holds another recording's results; choose another --out")

    @property
    def record(self) -> Record:
        return read_record(self.path)

    def locked(self) -> FileLock:
        """Against other processes and threads. The one that holds it may take it again."""
        self.path.mkdir(parents=True, exist_ok=True)
        return FileLock(self.path.resolve() / ".foa.lock", is_singleton=True)

    def remember(self, **fields: object) -> None:
        with self.locked(), staged(self.path) as scratch:
            write_record(self.record.model_copy(update=fields), scratch)

    def way_to(self, path: Path) -> str:
        """A path that still holds once the whole project has moved."""
        path, home = path.resolve(), self.path.resolve()
        return Path(os.path.relpath(path, home) if path.anchor == home.anchor else path).as_posix()

    def files(self, names: re.Pattern[str]) -> list[Path]:
        return sorted(path for path in self.path.glob("*.*") if names.fullmatch(path.name))

    def holds_coding(self, file: Path) -> bool:
        """Whether this is one of the files whose edits are the folder's corrections."""
        return file.resolve() in map(Path.resolve, self.files(CODINGS))

    def is_users(self, name: str) -> bool:
        file = self.path / name
        return file.exists() and fingerprint(file) not in self.record.written

    def declared_scene(self) -> Path | None:
        """scene.yaml, unless it is still as we inferred it."""
        file = self.path / "scene.yaml"
        return file if file.exists() and fingerprint(file) not in self.record.inferred else None

    def check_replaceable(self, *names: str) -> None:
        if name := next(filter(self.is_users, names), None):
            raise InputError(
                f"{self.path / name} was not written by this command, or has been edited; "
                "move it away, or choose another --out"
            )

    def remove(self, files: Iterable[Path]) -> None:
        """Those of them that are ours."""
        for file in files:
            if not self.is_users(file.name):
                file.unlink(missing_ok=True)

    @contextmanager
    def writing(
        self, scene_is_inferred: bool = False, replacing: re.Pattern[str] | None = None
    ) -> Iterator[Path]:
        """A scratch folder. Once all its files are written, they move in and count as ours.

        Args:
            replacing: Our files with such names are removed, unless they are written anew.
        """
        with ExitStack() as held:
            with staged(self.path) as scratch:
                yield scratch
                held.enter_context(self.locked())
                new = [self._giving_way(file) for file in sorted(scratch.iterdir())]
                record = self.record
                record.videos |= self._videos
                record.written |= set(map(fingerprint, new))
                if scene_is_inferred:
                    record.inferred.add(fingerprint(scratch / "scene.yaml"))
                write_record(record, scratch)
                for file in new:
                    if CODINGS.fullmatch(file.name):
                        self.versions.add(file.name, file.read_bytes())
            names = {file.name for file in new}
            if replacing:
                self.remove(file for file in self.files(replacing) if file.name not in names)

    def _giving_way(self, new: Path) -> Path:
        """A new file, with a number if its namesake is the user's. That may be so only by now."""

        def is_free(name: str) -> bool:
            return not self.is_users(name) or fingerprint(self.path / name) == fingerprint(new)

        if new.name == "focus.nc" or is_free(new.name):
            return new
        old = self.path / new.name
        if MEETING.fullmatch(new.name):
            raise InputError(f"{old} was edited while this was running; run it again")
        name = next(filter(is_free, (f"{new.stem}-{n}{new.suffix}" for n in itertools.count(2))))
        tell(f"{old} has been edited, so it was kept; the new one is {name}")
        return new.rename(new.with_name(name))
