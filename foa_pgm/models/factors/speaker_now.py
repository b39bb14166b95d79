"""Focus from who speaks now (Stiefelhagen, 7.1). Its only targets are the other people."""

from typing import Annotated, ClassVar

import jax
import jax.numpy as jnp
import xarray as xr
from jax import Array
from numpy.typing import NDArray

from ..graph.factor import Unary
from ..graph.parameters import Learned, Real
from ..graph.room import Room
from .mixture import RULED_OUT


class SpeakerNow(Unary):
    """P(focus | who speaks now) (7.1): the thesis's table, in a form for any number of people.

    Attributes:
        listening: The log-odds of a speaker among 1, 2, or more other speakers.
        talking: The same while the person speaks too.
        ahead: The log-odds of someone straight ahead, against someone at the side.
    """

    observes: ClassVar = ("speaking",)
    history: ClassVar = 0

    listening: Annotated[tuple[float, float, float], Learned(2)] = (0.0, 0.0, 0.0)
    talking: Annotated[tuple[float, float, float], Learned(2)] = (0.0, 0.0, 0.0)
    ahead: Real = 0.0

    def features(self, meeting: xr.Dataset) -> NDArray:
        return meeting["speaking"].values >= 0.5

    def log_potential(self, speaking: Array, room: Room) -> Array:
        people = room.allowed & room.has_role("person")
        heard = speaking & people
        table = jnp.array([self.listening, self.talking])
        pull = table[speaking[room.own].astype(int), (heard.sum(1) - 1).clip(0, 2)]
        facing = jnp.cos(jnp.radians(room.fixed["direction"][..., 0]))
        odds = pull[:, None] * heard + self.ahead * facing
        among = people | ~people.any(1, keepdims=True)
        return jnp.where(people, jax.nn.log_softmax(odds, where=among), RULED_OUT)
