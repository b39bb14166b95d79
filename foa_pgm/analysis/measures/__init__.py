"""Gaze measures as tidy tables. catalogue.yaml defines each, and says how far to trust it."""

from .frames import Rules
from .lags import cross_recurrence, time_courses
from .listings import episodes, transitions
from .table import Windows, both_ways, described, measure, measure_both_ways, stacked

__all__ = [
    "Rules",
    "Windows",
    "both_ways",
    "cross_recurrence",
    "described",
    "episodes",
    "measure",
    "measure_both_ways",
    "stacked",
    "time_courses",
    "transitions",
]
