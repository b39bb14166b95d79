"""The `Cues` factor of the default model, and its parts."""

from .factor import Cues

__all__ = ["Cues"]
