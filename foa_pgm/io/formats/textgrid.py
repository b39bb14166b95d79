"""Praat's TextGrid, long or short."""

from pathlib import Path

import pandas as pd
import xarray as xr
from praatio import textgrid
from praatio.utilities.errors import PraatioException

from foa_pgm.data.meeting import edges_of
from foa_pgm.errors import InputError

from ..files import check_size
from .tiers import COLUMNS, tier_names, tiers_of


def read_textgrid(path: Path) -> pd.DataFrame:
    """A table of tiers."""
    check_size(path)
    try:
        grid = textgrid.openTextgrid(str(path), True, "silence")
    except (PraatioException, ValueError, IndexError, AttributeError) as error:
        raise InputError(f"{path} is not a whole TextGrid ({error}); save it from Praat") from None
    rows = []
    for tier in (tier for tier in grid.tiers if isinstance(tier, textgrid.IntervalTier)):
        entries = tier.entries
        # Praat fills a tier to its end, with blanks if need be.
        if any(not one.label for one in entries) and entries[-1].end < tier.maxTimestamp - 1e-3:
            raise InputError(f"{path} is cut off in the tier {tier.name!r}; save it again")
        rows += [(tier.name, "", *entry) for entry in entries]
    return pd.DataFrame(rows, columns=COLUMNS).query("text != ''")


def write_textgrid(focus: xr.Dataset, path: Path) -> None:
    tiers, end = tiers_of(focus), float(edges_of(focus)[-1].round(3))
    # Praat counts a sound's time from zero, so negative times cannot be shown beside it.
    tiers = tiers.assign(start=tiers["start"].clip(0)).query("end > start")
    grid = textgrid.Textgrid(0, max(end, 1e-3))
    for name in dict.fromkeys([*tier_names(focus), *tiers["tier"]]):
        entries = tiers.loc[tiers["tier"] == name, ["start", "end", "text"]].to_numpy().tolist()
        grid.addTier(textgrid.IntervalTier(name, entries, 0, grid.maxTimestamp))
    grid.save(str(path), "long_textgrid", includeBlankSpaces=True)
