"""Which readings of the eyes to believe, given those before them."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

MEMORY = 20.0  # Seconds of someone's sightings that are looked back on.
_SHUT = 0.4  # Of how plainly that person's irises show when they are open.
_BLINK_SECONDS, _BLINK_DROP = 0.35, 12  # And degrees by which the gaze falls, against the head.


def believed_gaze(sightings: NDArray) -> NDArray:
    """(N, pan and tilt), for one person's sightings in order; NaN for shut eyes and blinks.

    A blink looks like a sudden look down, so such a look counts only once it has outlasted one.
    """
    times, gaze = sightings["time"], sightings["gaze"]
    irises = pd.Series(sightings["iris"], pd.to_timedelta(times, "s"))
    usual = irises.rolling(pd.Timedelta(MEMORY, "s")).quantile(0.8).to_numpy()
    raised = pd.Series(gaze[:, 1] - sightings["head"][:, 1], irises.index)
    lately = raised.rolling(pd.Timedelta(_BLINK_SECONDS, "s"), closed="left").max()
    shut = (sightings["iris"] < _SHUT * usual) | (lately - raised > _BLINK_DROP).to_numpy()
    return np.where(shut[:, None], np.nan, gaze)
