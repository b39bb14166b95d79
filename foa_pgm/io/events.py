"""The user's own events, around which gaze is averaged."""

from collections.abc import Sequence

import pandas as pd
import xarray as xr

from foa_pgm.data.tables import spelled_alike, with_columns, with_known_names
from foa_pgm.errors import InputError

from .files import PathLike
from .formats.csv_file import read_table

_NAMES = ["event", "person", "meeting"]


class Events:
    """A table with `time`, and any of `event`, `person` and `meeting`.

    Args:
        meetings: The names that it may use. For one meeting alone, others' rows are passed over.
    """

    def __init__(self, path: PathLike | None, meetings: Sequence[str]) -> None:
        self._table, self._is_alone = None, len(meetings) == 1
        if path is not None:
            table = read_table(path, ["time"], _NAMES, text=_NAMES, every_row=True)
            if table.empty:
                raise InputError(f"{path} lists no events; add a row for each")
            self._table = with_columns(table, "events", table.columns.difference(["person"]))
            if "event" in table:
                self._table["event"] = spelled_alike(table["event"])
            if "meeting" in table and not self._is_alone:
                self._table = with_known_names(self._table, "meeting", list(meetings), "the study")

    def of(self, focus: xr.Dataset) -> pd.DataFrame | None:
        """Without a column `meeting`, each meeting has them all."""
        if self._table is None or "meeting" not in self._table:
            return self._table
        own = self._table[self._table["meeting"] == focus.attrs["name"]]
        if own.empty and self._is_alone:
            raise InputError(f"{own.attrs['source']} has no event of {focus.attrs['name']}")
        return own
