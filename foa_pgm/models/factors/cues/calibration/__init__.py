"""Where each person's head and eyes point for each target, found from the meeting itself."""

from .mixture import Looks, Targets
from .sampling import Calibrated

__all__ = ["Calibrated", "Looks", "Targets"]
