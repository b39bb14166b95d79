"""Sticky transitions (Ba & Odobez, Eq. 9)."""

import jax.numpy as jnp
from jax import Array

from .factor import Transition
from .parameters import Positive
from .room import Room


class Dwell(Transition):
    """A look lasts `seconds` on average, and then moves to any other target alike."""

    seconds: Positive = 2.5

    def log_potential(self, x: None, room: Room) -> Array:
        stay = -room.step / self.seconds
        others = room.allowed.sum(1)[:, None, None] - 1
        return jnp.where(jnp.eye(len(room.roles)), stay, jnp.log(-jnp.expm1(stay) / others))
