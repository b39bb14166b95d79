"""Files that cover several recordings."""

import pandas as pd

from foa_pgm.data.tables import source
from foa_pgm.errors import InputError


def one_recording(
    table: pd.DataFrame, recordings: pd.Series, wanted: str | None, kind: str
) -> pd.DataFrame:
    """The rows of the `wanted` one, or all if there is only one."""
    if len(names := list(recordings.unique())) <= 1:
        return table
    if wanted not in names:
        raise InputError(
            f"{source(table)} covers several recordings ({', '.join(names[:5])}); "
            f"keep one, or name it, as in --set {kind}.recording=NAME"
        )
    return table[recordings == wanted]
