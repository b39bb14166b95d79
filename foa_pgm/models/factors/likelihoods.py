"""Evidence that some other classifier has already worked out."""

from typing import ClassVar

import numpy as np
import xarray as xr
from jax import Array
from numpy.typing import NDArray

from ..graph.factor import Observation
from ..graph.room import Room


class Likelihoods(Observation):
    """The meeting's `likelihood` of each target, taken as it is. Zero rules a target out."""

    observes: ClassVar = ("likelihood",)
    history: ClassVar = 0
    density: ClassVar = False

    def features(self, meeting: xr.Dataset) -> NDArray:
        with np.errstate(divide="ignore"):
            return np.log(meeting["likelihood"].fillna(1).values)

    def log_potential(self, log_likelihood: Array, room: Room) -> Array:
        return log_likelihood
