"""The speaker prior (Ba & Odobez, Eq. 11)."""

from typing import Annotated, ClassVar

import jax
import jax.numpy as jnp
import xarray as xr
from jax import Array
from numpy.typing import NDArray

from ..graph.factor import Unary
from ..graph.parameters import Learned, Real
from ..graph.room import Room


class Speaker(Unary):
    """P(focus | which others are speaking), as a softmax that fits any number of people.

    Attributes:
        pull: The log-odds that speaking adds to a target.
        quiet: Each role's log-odds while nobody else speaks.
        listening: The same while someone does.
    """

    observes: ClassVar = ("speaking",)
    history: ClassVar = 0

    pull: Real = 0.5
    quiet: Annotated[dict[str, float], Learned()] = {"object": 0.0}
    listening: Annotated[dict[str, float], Learned()] = {"object": 0.0}

    def features(self, meeting: xr.Dataset) -> NDArray:
        return meeting.variables["speaking"].values >= 0.5

    def log_potential(self, speaking: Array, room: Room) -> Array:
        heard = speaking & (jnp.arange(len(speaking)) != room.own[:, None])
        base = jnp.where(
            heard.any(1, keepdims=True), room.by_role(self.listening), room.by_role(self.quiet)
        )
        return jax.nn.log_softmax(base + self.pull * heard, where=room.allowed)
