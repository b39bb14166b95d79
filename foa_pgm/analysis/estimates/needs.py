"""How much coding a precision needs."""

from typing import NamedTuple

import pandas as pd

from foa_pgm.errors import InputError

from ..measures.catalogue import CATALOGUE

PRECISION = 0.05
_MOST = 0.9


class Needs(NamedTuple):
    """What holds for nine intervals of `looks_at` in ten.

    Attributes:
        reach: From an interval's middle to its ends, with the `coded_share` of the time.
        share_needed: For the precision that was asked for.
    """

    reach: float
    coded_share: float
    share_needed: float


def with_needs(table: pd.DataFrame, precision: float) -> pd.DataFrame:
    """With `share_needed`. The variance goes with the odds against a moment being coded."""
    if not 0 < precision < 1:
        raise InputError(f"the precision is {precision:g}; give a share, as 0.05 for ±5 points")
    share = table["coded_seconds"] / table["seconds"]
    needed = share / (share + (1 - share) * (precision / _reach(table)) ** 2)
    return table.assign(
        share_needed=needed.fillna(0).where(are_shares(table) & table["standard_error"].notna())
    )


def needs(table: pd.DataFrame) -> Needs | None:
    """Of a table from `estimate` or `contrast`; None if too little is coded to tell."""
    rows = table[(table["measure"] == "looks_at") & table["share_needed"].notna()]
    if rows.empty:
        return None
    share = rows["coded_seconds"].sum() / rows["seconds"].sum()
    return Needs(_reach(rows).quantile(_MOST), share, rows["share_needed"].quantile(_MOST))


def are_shares(table: pd.DataFrame) -> pd.Series:
    return table["measure"].map(lambda name: CATALOGUE[name].unit) == "share"


def _reach(table: pd.DataFrame) -> pd.Series:
    return (table["high"] - table["low"]) / 2
