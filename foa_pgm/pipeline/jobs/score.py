from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from foa_pgm.analysis.reliability import Reliability, reliability
from foa_pgm.io.files import PathLike
from foa_pgm.io.folder import Files

from ..codings import Coding, paired, read_pair
from ..progress import Progress, ignore


class Agreement(NamedTuple):
    """`meetings` names those that were in both codings."""

    reliability: Reliability
    meetings: list[str]


def score(
    focus: PathLike,
    labels: PathLike,
    *,
    tolerance: float = 0.5,
    sources: PathLike | None = None,
    settings: Mapping[str, object] | None = None,
    progress: Progress = ignore,
) -> Agreement:
    """How well two codings agree.

    Args:
        focus, labels: Each is a table, an ELAN or Praat file, focus.nc or its folder. Or a folder
            of those, or a manifest, whose meetings are paired by name.
        tolerance: Seconds by which the starts of one look may differ.
        sources, settings: Describe `labels`, as for `read_meeting`.
    """
    pairs = paired(Path(focus), Path(labels))

    def codings() -> Iterator[tuple[Coding, Coding]]:
        for done, (tested, reference) in enumerate(pairs):
            progress(tested.name, done / len(pairs))
            yield read_pair(tested, reference, Files(sources=sources, settings=settings))

    return Agreement(reliability(codings(), tolerance), [tested.name for tested, _ in pairs])
