"""Hidden copies of the files that a coder may edit, against which edits are found."""

import time
from pathlib import Path

from foa_pgm.io.files import staged

# An editor that was open during a rerun saves an earlier version over the latest.
_KEPT = 3


class Versions:
    def __init__(self, folder: Path) -> None:
        self.path = folder / ".foa.versions"

    def of(self, name: str) -> list[Path]:
        """The latest first."""
        return sorted(self.path.glob(f"*.{name}"), reverse=True)

    def add(self, name: str, content: bytes, instead_of: Path | None = None) -> None:
        earlier = self.of(name)
        others = [one for one in earlier if one != instead_of and one.read_bytes() != content]
        with staged(self.path) as scratch:
            (scratch / f"{time.time_ns()}.{name}").write_bytes(content)
        for outdated in set(earlier).difference(others[: _KEPT - 1]):
            outdated.unlink()
