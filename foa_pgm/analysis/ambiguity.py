"""Where someone's looks could as well be named another way, and what would settle it."""

import itertools

import numpy as np
import pandas as pd
import xarray as xr

from foa_pgm.data.focus import indices_of
from foa_pgm.data.meeting import edges_of, observed
from foa_pgm.data.timeline import runs_of

_LEAST_SHARE = 0.15  # Of the time in which someone is seen.
_LEAST_ODDS = 0.25  # On the other name, against the one that was chosen.


def ambiguities(focus: xr.Dataset) -> pd.DataFrame:
    """person, target, other, share, probability, start, end.

    Nearly all of a person's looks at `target`, which take a `share` of their time, may be at
    `other`, whose mean `probability` is given. Labelling the look from `start` to `end` settles it.
    """
    path, edges, names = indices_of(focus), edges_of(focus), focus["candidate"].values
    path, rows = np.where(observed(focus), path, -1), []
    for (index, person), target in itertools.product(
        enumerate(focus["person"].values), range(len(names))
    ):
        looks = path[:, index] == target
        share = looks.sum() / max(1, (path[:, index] >= 0).sum())
        if share < _LEAST_SHARE:
            continue
        chances = focus["probability"].values[looks, index]
        # Noise leaves some frames in doubt, and another naming leaves them all in the same doubt.
        odds = np.quantile(chances / chances[:, [target]].clip(1e-6), 0.25, axis=0)
        odds[target] = 0
        if odds[other := odds.argmax()] >= _LEAST_ODDS:
            runs = runs_of(looks)
            longest = edges[runs[np.diff(runs).argmax()]]
            rows.append(
                (person, *names[[target, other]], share, chances[:, other].mean(), *longest)
            )
    columns = ["person", "target", "other", "share", "probability", "start", "end"]
    return pd.DataFrame(rows, columns=columns)
