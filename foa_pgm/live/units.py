"""Signs that a stream is in the wrong units. A file is refused for these; a stream must go on."""

import math

from foa_pgm.data.tables import SLOWEST_SAMPLING, looks_like_radians
from foa_pgm.errors import warn

_FIRST_POSES, _SLOW_RUN = 250, 3


class UnitCheck:
    """Looks at one person's first poses, and warns once."""

    def __init__(self, person: str) -> None:
        self._person, self._pans = person, list[float]()
        self._time, self._slow = math.inf, 0

    def see(self, time: float, pan: float) -> None:
        if len(self._pans) == _FIRST_POSES:
            return
        self._pans.append(pan)
        interval, self._time = time - self._time, time
        self._slow += interval > SLOWEST_SAMPLING
        if self._slow == _SLOW_RUN == len(self._pans) - 1:
            warn(f"{self._person}'s poses are {interval:g} s apart; give time in seconds")
        if len(self._pans) == _FIRST_POSES and looks_like_radians(self._pans):
            warn(f"{self._person}'s pan has not passed 3.2°; if it is in radians, give degrees")
