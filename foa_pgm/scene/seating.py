"""Which of the spots where faces rest are one person, who leans."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def seats_of_spots(
    times: Sequence[NDArray], distances: NDArray, reach: float, overlap: float, chain: bool = False
) -> NDArray:
    """For each spot, the first spot of its seat. It joins the nearest seat that is empty meanwhile.

    Args:
        times: When each spot is taken. The most used spots come first.
        distances: (spot, spot). Beyond `reach`, a spot is another seat.
        overlap: The share of a spot's times at which a seat may be taken and still count as empty.
        chain: Measure the reach from any spot of a seat, and not only from its first.
    """
    seats, taken = np.arange(len(times)), list(times)
    for spot, own in enumerate(times):
        near = distances[spot, :spot] < reach
        if not chain:
            near &= seats[:spot] == np.arange(spot)
        for seat in seats[:spot][near][np.argsort(distances[spot, :spot][near])]:
            if np.isin(own, taken[seat]).mean() < overlap:
                seats[spot], taken[seat] = seat, np.union1d(taken[seat], own)
                break
    return seats
