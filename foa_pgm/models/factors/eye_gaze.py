"""Eye direction, where a tracker gives it."""

from typing import Annotated, ClassVar

import xarray as xr
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, PositiveFloat

from foa_pgm.data.meeting import angles_named

from ..graph.parameters import Learned
from .head_pose import HeadPose


class EyeGaze(HeadPose):
    """HeadPose's model for `gaze_pan` and `gaze_tilt`, which go all the way to the target."""

    observes: ClassVar = ("gaze_pan",)
    optional: ClassVar = ("gaze_tilt",)
    angles: ClassVar = ("gaze_pan", "gaze_tilt")

    interval: PositiveFloat = 0.6
    share: Annotated[tuple[float, float], Learned(0.3, "positive")] = (1.0, 1.0)
    shift_prior: NonNegativeFloat = 0.0

    def _angles(self, meeting: xr.Dataset) -> NDArray:
        return angles_named(meeting, self.angles)
