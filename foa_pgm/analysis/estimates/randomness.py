"""Signs that coded time was not drawn at random. None of them can show that it was."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.data.focus import doubtful_stretches
from foa_pgm.data.meeting import edges_of, in_room
from foa_pgm.data.timeline import covered
from foa_pgm.errors import InputError, warn

from .dependence import stretch_starts
from .powered import FEWEST_STRETCHES

_ODD, _IMPOSSIBLE = 2.6, 4.5  # Standard deviations.
_NOTABLE = 0.1  # Of the ranks of doubt, from 0 to 1.
_UNLIKELY = 1e-4
_REMEDY = (
    "Code the stretches of `foa sample` instead. Give these to `foa decode --clamp --labels`, and "
    "they will count for their own time"
)


class Doubt(NamedTuple):
    """How much higher the model's doubt ranks in a sample than overall, with its chance spread."""

    excess: float
    variance: float

    @classmethod
    def of(cls, focus: xr.Dataset, is_coded: NDArray) -> Doubt:
        """`is_coded` is (time, person)."""
        doubt = pd.DataFrame(1 - focus["probability"].max("candidate").values).round(6)
        ranks = (doubt.rank() / (doubt.count() + 1) - 0.5).fillna(0).to_numpy()
        starts = stretch_starts(is_coded.any(1))
        sizes = np.add.reduceat(is_coded.any(1), starts, dtype=int)
        length = round((sizes**2).sum() / sizes.sum())
        sums = np.cumulative_sum(ranks, axis=0, include_initial=True)
        means = (sums[length:] - sums[:-length]) / length
        # People count as one, which errs towards believing in the sample.
        variance = (means**2).mean() * length / sizes.sum()
        return cls(ranks[is_coded].mean(), variance * (1 - is_coded.sum() / in_room(focus).sum()))

    def beyond(self, deviations: float) -> bool:
        return abs(self.excess) > max(_NOTABLE, deviations * self.variance**0.5)


def check_doubt(focus: xr.Dataset, is_coded: NDArray) -> Doubt:
    name, edges, coded = focus.attrs.get("name"), edges_of(focus), is_coded.any(1)
    doubt, flagged = Doubt.of(focus, is_coded), doubtful_stretches(focus)
    is_flagged = covered(flagged["start"].to_numpy(), flagged["end"].to_numpy(), edges)
    # A short meeting has too few stretches for their doubt to tell, but these are our own choice.
    if (is_flagged & coded).sum() > 0.9 * (is_flagged | coded).sum() and len(flagged) > 1:
        raise InputError(f"{name}: the tier `check first` is no random sample. {_REMEDY}")
    _refuse(doubt, str(name))
    return doubt


def check_spread(focus: xr.Dataset, is_coded: NDArray) -> None:
    """A plan that was coded only up to some point says nothing of the rest."""
    name, edges, coded = focus.attrs.get("name"), edges_of(focus), is_coded.any(1)
    present, stretches = in_room(focus).any(1), len(stretch_starts(coded))
    places = np.concatenate([[0], np.flatnonzero(coded[present]), [present.sum()]])
    widest = np.diff(places).argmax()
    gap = (np.diff(places)[widest] - 1) / max(1, (present & ~coded).sum())
    if stretches >= FEWEST_STRETCHES and (stretches + 1) * (1 - gap) ** stretches < _UNLIKELY:
        start, end = np.append(edges[:-1][present], edges[-1])[places[widest : widest + 2]]
        if end - start > (edges[-1] - edges[0]) / 4:
            warn(
                f"{name}: nothing is coded from {start:.0f} to {end:.0f} s. The intervals hold "
                "only if that time is like the rest; finish the sample, or give --window"
            )


def check_corpus(doubts: Sequence[Doubt]) -> None:
    """A leaning that is slight in each meeting shows in all together."""
    excess, variance = np.mean(doubts, 0)
    _refuse(doubt := Doubt(excess, variance / len(doubts)), "the sample")
    if doubt.beyond(_ODD):
        warn(
            f"the model is {'less' if excess > 0 else 'more'} sure of the coded time than of the "
            "rest, by more than chance usually gives. The estimates hold only if it was drawn at "
            "random, and no stretch was chosen or skipped for being doubtful"
        )


def _refuse(doubt: Doubt, name: str) -> None:
    if doubt.excess > 0 and doubt.beyond(_IMPOSSIBLE):
        raise InputError(
            f"{name}: the coded time is where the model is most in doubt, so it is not a random "
            f"sample, and would bias the estimates. {_REMEDY}"
        )
