from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from foa_pgm.analysis.query import query as query_focus
from foa_pgm.io.files import PathLike, Paths

from ..meetings import entries_of, open_focuses
from ..outputs import replace_table, table_file
from ..progress import Progress, ignore

if TYPE_CHECKING:
    from foa_pgm.models import Model


def query(
    meetings: Paths,
    out: PathLike | None = None,
    *,
    speaker: str | None = None,
    to: str | None = None,
    about: str | None = None,
    looking: Mapping[str, str] | None = None,
    min_seconds: float = 0,
    from_labels: bool = False,
    model: Model | PathLike | None = None,
    progress: Progress = ignore,
) -> pd.DataFrame:
    """`foa.query` for every meeting, as one table. The other arguments are as for `measures`."""
    path = None if out is None else table_file(out, "query")
    found = [
        query_focus(
            focus, speaker=speaker, to=to, about=about, looking=looking, min_seconds=min_seconds
        )
        for focus in open_focuses(entries_of(meetings), {}, model, from_labels, progress)
    ]
    table = pd.concat(found, ignore_index=True).round(3)
    if path:
        replace_table(table, path)
    return table
