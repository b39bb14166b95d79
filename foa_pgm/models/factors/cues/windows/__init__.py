"""How a cue sees time: the whole meeting at once, or one frame after another."""

from .recent import Memory, RecentWindow
from .whole import WholeWindow
from .window import WHOLE, Means, Window

__all__ = ["WHOLE", "Means", "Memory", "RecentWindow", "WholeWindow", "Window"]
