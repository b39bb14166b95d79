"""Samples as they arrive, averaged over each frame as `timeline` does for a whole meeting.

The sums are kept in plain Python: for a frame's few samples, NumPy is many times slower.
"""

import cmath
import math
from collections.abc import Sequence

from foa_pgm.data.alignment import STEP
from foa_pgm.data.timeline import SLIVER, longest_hold


class Pose:
    """One person's four angles and confidence. A sample holds until the next, or until stale."""

    def __init__(self) -> None:
        self._values: list[complex | None] = []
        self._time = self._since = self._until = -math.inf
        self._intervals = math.inf, math.inf
        self._totals, self._seconds = [0j] * 5, [0.0] * 5

    def push(self, time: float, angles: Sequence[float | None], confidence: float | None) -> None:
        if time < self._time:
            return
        self._add_until(time)
        if time > self._time:
            self._intervals = self._intervals[1], time - self._time
        usual = min(self._intervals)
        self._time, self._until = time, time + longest_hold(usual if usual < 1 else 0)
        self._values = [None if a is None else cmath.rect(1, math.radians(a)) for a in angles]
        self._values.append(confidence)

    def is_open(self, start: float) -> bool:
        """Whether a sample has come since a frame's start."""
        return self._time + SLIVER >= start

    def close(self, end: float) -> list[float]:
        """The frame's means; NaN where it has none."""
        self._add_until(end)
        means = [
            math.degrees(cmath.phase(t)) if s else math.nan
            for t, s in zip(self._totals, self._seconds)
        ]
        means[4] = self._totals[4].real / self._seconds[4] if self._seconds[4] else math.nan
        self._totals, self._seconds = [0j] * 5, [0.0] * 5
        return means

    def _add_until(self, time: float) -> None:
        seconds = min(time, self._until) - self._since
        self._since = max(time, self._since)
        if seconds > SLIVER:
            for index, value in enumerate(self._values):
                if value is not None:
                    self._totals[index] += seconds * value
                    self._seconds[index] += seconds


class Voice:
    """Whether someone speaks, which holds until it is changed."""

    def __init__(self) -> None:
        self.speaking, self._since, self._seconds = False, 0.0, 0.0

    def push(self, into_frame: float, speaking: bool) -> None:
        # A meeting's speech is taken at the middles of its finest frames.
        into_frame = max(self._since, STEP * math.ceil((into_frame - SLIVER) / STEP - 0.5))
        self._seconds += self.speaking * (into_frame - self._since)
        self.speaking, self._since = speaking, into_frame

    def close(self, step: float) -> float:
        """The share of the frame."""
        seconds = self._seconds + self.speaking * max(0, step - self._since)
        self._since = self._seconds = 0.0
        return min(1.0, round(seconds / step, 6))
