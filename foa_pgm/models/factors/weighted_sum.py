"""Focus from head pose and from speech, mixed by a fixed weight (Stiefelhagen, 7.2)."""

import math
from typing import ClassVar

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from pydantic import Field

from ..graph.factor import HeadObservation
from .mixture import PanMixture
from .speaker_history import SpeakerHistory


class WeightedSum(SpeakerHistory, HeadObservation):
    """(1 - weight) P(focus | pan) + weight P(focus | speech) (7.2; with a history, 7.3.2)."""

    observes: ClassVar = ("pan", "speaking")
    lookahead: ClassVar = math.inf

    weight: float = Field(default=0.6, ge=0, le=1)

    def features(self, meeting: xr.Dataset) -> NDArray:
        pose, sound = np.exp(PanMixture().features(meeting)), np.exp(super().features(meeting))
        return np.log((1 - self.weight) * pose + self.weight * sound)
