"""All that a cue may ask about other frames than the present one.

Every array has time first. Offline, that axis is the whole meeting. Live, it is the present frame,
followed for a measured signal by the frames ahead; what a window returns is only the present one.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Protocol

from foa_pgm.networks.layers import Values

from ..calibration import Calibrated, Looks, Targets

WHOLE = 1800  # Seconds either side that stand for the whole meeting.
RARE_POSE = 0.3  # Seconds of zeros that shrink a mean over a pose that is seldom taken.


class Means(Protocol):
    def __call__(self, first: float, last: float, doubt: float = 1e-6) -> Values:
        """The mean from `first` to `last` seconds after each frame, or 0 if none of it is known.

        `doubt` adds so many seconds of zeros, which shrinks a mean of few values.
        """


class Window(ABC):
    xp: ModuleType  # NumPy or jax.numpy, whichever the arrays need.
    step: float  # Seconds in a frame.
    age: Values  # Seconds of the meeting that it has seen.
    reach: Values  # Live, the share of the next second that is known; offline, 2.

    @abstractmethod
    def now(self, signal: Values) -> Values:
        """A measured signal without the frames ahead."""

    @abstractmethod
    def previous(self, signal: Values) -> Values:
        """The signal one frame earlier, starting with 0."""

    @abstractmethod
    def means(self, values: Values, weights: Values | None = None) -> Means:
        """Weighted means over spans of time."""

    @abstractmethod
    def total(self, values: Values) -> Values:
        """(1, ...): the sum over the meeting's frames."""

    @abstractmethod
    def amid(self, happens: Values) -> Values:
        """Whether it has happened by this frame, and may happen again."""

    @abstractmethod
    def means_at_pose(
        self, values: Values, pose: Values, seen: Values, spans: Sequence[float]
    ) -> list[Values]:
        """For each span, the mean of (T, K, C) over frames in which the head points as it does now.

        `pose` and `seen` are (T, K, 2). A span is the standard deviation of a kernel over time.
        """

    @abstractmethod
    def alternate[Fit](
        self, start: Fit, believe: Callable[[Fit], Values], refit: Callable[[Values, bool], Fit]
    ) -> Values:
        """The belief that EM comes to. `refit` is told whether the fit has had time to settle."""

    @abstractmethod
    def calibrated(self, looks: Looks, targets: Targets, labelled: Values) -> Calibrated:
        """Each person calibrated on the frames within reach. `labelled` is (T, K)."""
