"""The `Cues` factor of the default model, and its parts."""

from .factor import Cues, RecentCues

__all__ = ["Cues", "RecentCues"]
