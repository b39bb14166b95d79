from typing import TYPE_CHECKING, Unpack

import pandas as pd

from foa_pgm.analysis.measures import Windows, measure_both_ways
from foa_pgm.io.files import PathLike, Paths
from foa_pgm.io.folder import Files

from ..meetings import absolute, entries_of, open_focuses
from ..outputs import replace_table, table_file
from ..progress import Progress, ignore

if TYPE_CHECKING:
    from foa_pgm.models import Model


def measures(
    meetings: Paths,
    out: PathLike | None = None,
    *,
    windows: Windows = None,
    samples: int = 100,
    seed: int = 0,
    from_labels: bool = False,
    model: Model | PathLike | None = None,
    progress: Progress = ignore,
    **files: Unpack[Files],
) -> pd.DataFrame:
    """`foa.measure_both_ways` for every meeting, as one table.

    Args:
        meetings: Results folders, meetings to decode, or a manifest.
        out: A CSV file, or a folder for measures.csv.
        from_labels: Use the meetings' labels, and no model. Giving `labels` implies it.
        model: Decode afresh with this one.
        files: Those that are not in the folder, as for `read_meeting`.
    """
    path, files = None if out is None else table_file(out, "measures"), absolute(files)
    from_labels |= bool(files.get("labels"))
    focuses = open_focuses(entries_of(meetings, files), files, model, from_labels, progress)
    tables = [measure_both_ways(focus, windows, samples=samples, seed=seed) for focus in focuses]
    table = pd.concat(tables, ignore_index=True).round(4)
    if path:
        replace_table(table, path)
    return table
