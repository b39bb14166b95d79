"""The `Cues` factor of the default model, and its parts."""

from .factor import Cues
from .recent import RecentCues

__all__ = ["Cues", "RecentCues"]
