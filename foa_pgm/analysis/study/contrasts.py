"""Differences between two conditions, over units that may be in one of them or in both."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import chdtri, stdtr, stdtrit

from ..measures.catalogue import POOR

LEVEL = 0.95
CORRECTED = "corrected"  # The trust in a measure that a coded sample has corrected.
_UPPER = 0.5 + LEVEL / 2
_BESIDE = ["difference", "low", "high", "g", "p"]


def contrast(baseline: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """A row for each column: `other` less `baseline`. Both are indexed by unit, and may have NaN.

    The test is the partially overlapping samples t-test with unequal variances (Derrick et al.
    2017). It is the paired test when all units are in both, and Welch's when none is. `g` is the
    difference over the root of the mean of the two variances, corrected for its bias.
    """
    one, two = baseline.align(other)
    both = one.notna() & two.notna()
    n1, n2, pairs = one.count(), two.count(), both.sum()
    v1, v2, difference = one.var(), two.var(), two.mean() - one.mean()
    with np.errstate(divide="ignore", invalid="ignore"):
        x, y = (side[both] - side[both].mean() for side in (one, two))
        r = ((x * y).sum() / np.sqrt((x**2).sum() * (y**2).sum())).fillna(0)
        e1, e2 = v1 / n1, v2 / n2
        variance = e1 + e2 - 2 * r * np.sqrt(v1 * v2) * pairs / (n1 * n2)
        error = np.sqrt(variance.where(variance > 1e-12 * (e1 + e2)))
        welch = (e1 + e2) ** 2 / (e1**2 / (n1 - 1) + e2**2 / (n2 - 1))
        df = pairs - 1 + (welch - pairs + 1) * (n1 + n2 - 2 * pairs) / (n1 + n2)
        reach, t = half_width(error, df), difference / error

        spread = np.sqrt((v1 + v2) / 2)
        shared = r**2 * v1 * v2 * (pairs - 1).clip(0) / ((n1 - 1) * (n2 - 1))
        spread_df = (v1 + v2) ** 2 / (v1**2 / (n1 - 1) + v2**2 / (n2 - 1) + 2 * shared)
        shrink, d = (1 - 3 / (4 * spread_df - 1)).where(error.notna()), difference / spread
        g_low, g_high = (side * _least(side * d, reach / spread, spread_df) for side in (1, -1))
    columns = {"n_baseline": n1, "n": n2, "n_paired": pairs}
    columns |= {
        "mean_baseline": one.mean(),
        "sd_baseline": v1**0.5,
        "mean": two.mean(),
        "sd": v2**0.5,
    }
    columns |= {"difference": difference, "low": difference - reach, "high": difference + reach}
    columns |= {"g": shrink * d, "g_low": g_low, "g_high": g_high}
    return pd.DataFrame(columns | {"t": t, "df": df, "p": 2 * stdtr(df, -t.abs())})


def _least(d: pd.Series, reach: pd.Series, df: pd.Series) -> pd.Series:
    """The lower limit of a standardised difference, which is 0 just when that of the difference is.

    At the limit, its distance from `d` is the root sum of squares of two errors: the difference's
    own `reach`, and what the standard deviation's limit on that side would add.
    """
    excess, is_positive = d**2 - reach**2, d > reach
    slack = np.sqrt(df / chdtri(df, np.where(is_positive, _UPPER, 1 - _UPPER))) - 1
    root = np.sqrt(reach**2 + slack**2 * excess)
    return (excess / (d + root)).where(is_positive, (d - root) / (1 - slack**2))


def half_width(error: pd.Series, df: ArrayLike) -> pd.Series:
    return error * stdtrit(df, _UPPER)


def holm(p: ArrayLike) -> NDArray:
    """Adjusted so that the chance of any false finding is the level. NaN is no test."""
    p = np.asarray(p, float)
    order, adjusted = np.argsort(p), np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * (np.isfinite(p).sum() - np.arange(len(p))))
    return adjusted.clip(max=1)


def contrasts(
    versions: Mapping[str, pd.DataFrame], trust: pd.Series, levels: Sequence[str]
) -> pd.DataFrame:
    """Every outcome, between every two conditions.

    Args:
        versions: Indexed by condition and unit, with a column for each outcome. `value` is tested,
            and the others are set beside it under their names.
        trust: Of each outcome. The untrusted are a family apart, and cost the others no power.
    """
    parts = []
    for baseline, condition in itertools.combinations(levels, 2):
        tests = {
            name: contrast(one.loc[baseline], one.loc[condition]) for name, one in versions.items()
        }
        table = tests.pop("value").assign(p_holm=np.nan)
        beside = [one[_BESIDE].add_suffix(f"_{name}") for name, one in tests.items()]
        table = pd.concat([trust.rename("trust"), table, *beside], axis=1)
        parts.append(pd.concat({(baseline, condition): table}, names=["baseline", "condition"]))
    if not parts:
        return pd.DataFrame(columns=["baseline", "condition", *trust.index.names, "trust", "p"])
    table = pd.concat(parts).reset_index()
    return table.assign(p_holm=table.groupby(table["trust"] == POOR)["p"].transform(holm))
