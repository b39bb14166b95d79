"""Means over meetings and differences between conditions, with the error of coding a sample."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from foa_pgm.errors import InputError, suggest

from .needs import PRECISION, are_shares, with_needs
from .powered import LEVEL

ALL = "all"
_ABOUT = ["measure", "person", "target"]
_SIZES = ["meetings", "seconds", "coded_seconds"]
_FEWEST_MEETINGS = 3


def contrast(
    estimates: pd.DataFrame, by: str = ALL, *, precision: float = PRECISION
) -> pd.DataFrame:
    """The mean of all meetings, that of each condition, and each difference between two of those.

    The intervals say what coding these meetings in full would give, and nothing of other people.

    Args:
        estimates: From `estimate`, without windows.
        by: The column that holds the conditions.

    Returns:
        Rows whose `value` is the mean of their `condition`, less that of `minus` if there is one.
    """
    columns = list(estimates.columns[: estimates.columns.get_loc("start")])
    if by not in (known := [ALL, *columns[1:]]):
        raise InputError(f"the meetings have no condition {by!r}; {suggest(by, known)}")
    if estimates.duplicated(["meeting", *_ABOUT]).any():
        raise InputError("a contrast needs one row for each meeting; leave out --window")
    rows = []
    for about, own in estimates.query("seconds > 0").groupby(_ABOUT, sort=False):
        means = {} if by == ALL else {name: _mean(one) for name, one in own.groupby(by, sort=False)}
        rows += [(*about, name, "", *mean) for name, mean in [(ALL, _mean(own)), *means.items()]]
        for (first, base), (second, other) in combinations(means.items(), 2):
            rows.append((*about, second, first, other[0] - base[0], *(other + base)[1:]))
    numbers = ["value", "variance", "looseness", *_SIZES]
    table = pd.DataFrame(rows, columns=[*_ABOUT, "condition", "minus", *numbers])
    variance, looseness = table.pop("variance"), table.pop("looseness")
    freedom = (variance**2 / looseness).fillna(np.inf)  # Welch and Satterthwaite.
    reach = stdtrit(freedom, (1 + LEVEL) / 2) * variance**0.5
    low, high = table["value"] - reach, table["value"] + reach
    is_mean, is_share = table["minus"] == "", are_shares(table)
    table = table.drop(columns=_SIZES).assign(
        low=low.mask(is_mean, low.clip(0)),
        high=high.mask(is_mean & is_share, high.clip(upper=1)),
        standard_error=variance**0.5,
        **table[_SIZES].astype({"meetings": int}),
    )
    return with_needs(table, precision)


def _mean(rows: pd.DataFrame) -> np.ndarray:
    """Its value, its variance, the estimated part of that squared over its freedom, its sizes.

    Meetings that nobody coded are predicted from the others, with the meeting as the unit.
    """
    coded, total = rows.dropna(subset=["value", "predicted"]), len(rows)
    sizes = [total, *rows[_SIZES[1:]].sum()]
    if (count := len(coded)) < min(total, _FEWEST_MEETINGS):
        return np.array([np.nan, np.nan, np.nan, *sizes])
    value, predicted = coded["value"].to_numpy(), coded["predicted"].to_numpy()
    varying = predicted - predicted.mean()
    trust = np.clip(varying @ value / (varying @ varying + 1e-9), 0, 2)
    errors = value - trust * predicted
    between = errors.var(ddof=2) if count >= _FEWEST_MEETINGS else np.nan
    # The spread between meetings holds that within them, so it serves where that is not known.
    within = (coded["standard_error"] ** 2).fillna(between).to_numpy().sum() / (count * total)
    uncoded = (1 - count / total) * between / count if count < total else 0
    mean = errors.mean() + trust * rows["predicted"].mean()
    return np.array([mean, within + uncoded, uncoded**2 / max(1, count - 2), *sizes])
