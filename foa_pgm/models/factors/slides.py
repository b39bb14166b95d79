"""The slide prior (Ba & Odobez, Eq. 10)."""

from typing import ClassVar

import jax.numpy as jnp
import numpy as np
import xarray as xr
from jax import Array
from numpy.typing import NDArray

from ..graph.factor import Unary
from ..graph.parameters import Positive, Probability
from ..graph.room import Room

_FORGOTTEN = 1023  # Seconds; also stands for the time before the first slide.


class Slides(Unary):
    """P(screen) falls from `fresh` at a slide change to `stale`, with time constant `seconds`.

    Screens share that probability, and the other targets share the rest.
    """

    observes: ClassVar = ("since_slide",)
    history: ClassVar = 0

    fresh: Probability = 0.25
    stale: Probability = 0.15
    seconds: Positive = 30.0

    def features(self, meeting: xr.Dataset) -> NDArray:
        # Half-octave steps: few distinct inputs keep the table of normalisers small.
        age = np.minimum(meeting.variables["since_slide"].values, _FORGOTTEN)
        return 2 ** (np.round(2 * np.log2(1 + age)) / 2) - 1

    def log_potential(self, age: Array, room: Room) -> Array:
        share = self.stale + (self.fresh - self.stale) * jnp.exp(-age / self.seconds)
        is_screen = room.allowed & room.has_role("screen")
        screens = is_screen.sum(1, keepdims=True)
        others = room.allowed.sum(1, keepdims=True) - screens
        rest = jnp.where(screens > 0, 1 - share, 1)
        return jnp.log(jnp.where(is_screen, share / screens.clip(1), rest / others))
