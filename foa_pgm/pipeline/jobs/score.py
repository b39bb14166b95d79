from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from foa_pgm.analysis.reliability import Reliability, reliability
from foa_pgm.io.files import PathLike
from foa_pgm.io.folder import Files

from ..codings import Coding, paired, read_pair
from ..outputs import replace_table, table_file
from ..progress import Progress, ignore


class Agreement(NamedTuple):
    """`meetings` names those that were in both codings."""

    reliability: Reliability
    meetings: list[str]


def score(
    focus: PathLike,
    labels: PathLike,
    out: PathLike | None = None,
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
        out: A CSV file, or a folder for scores.csv.
        tolerance: Seconds by which the starts of one look may differ.
        sources, settings: Describe `labels`, as for `read_meeting`.
    """
    path = None if out is None else table_file(out, "scores")
    pairs = paired(Path(focus), Path(labels))

    def codings() -> Iterator[tuple[Coding, Coding]]:
        for done, (tested, reference) in enumerate(pairs):
            progress(tested.name, done / len(pairs))
            yield read_pair(tested, reference, Files(sources=sources, settings=settings))

    result = reliability(codings(), tolerance)
    if path:
        replace_table(result.table.round(4), path)
    return Agreement(result, [tested.name for tested, _ in pairs])
