"""Transitions that favour staying on a target."""

import jax.numpy as jnp
from jax import Array
from pydantic import NonNegativeFloat

from ..graph.factor import Transition
from ..graph.parameters import Positive
from ..graph.room import Room


class Dwell(Transition):
    """A look lasts `seconds` on average, and then moves to any other target alike (Eq. 9)."""

    seconds: Positive = 2.5

    def log_potential(self, x: None, room: Room) -> Array:
        stay = -room.step / self.seconds
        others = room.allowed.sum(1)[:, None, None] - 1
        return jnp.where(jnp.eye(len(room.roles)), stay, jnp.log(-jnp.expm1(stay) / others))


class Smooth(Transition):
    """A fixed `cost`, in nats, for each change of target.

    It suits evidence that has already weighed the neighbouring frames, which `Dwell` counts twice.
    """

    cost: NonNegativeFloat = 0.3

    def log_potential(self, x: None, room: Room) -> Array:
        return self.cost * (jnp.eye(len(room.roles)) - 1)
