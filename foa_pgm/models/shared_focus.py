"""The shared-focus prior (Ba & Odobez, Eq. 8)."""

from typing import Annotated

import jax.numpy as jnp
import numpy as np
from jax import Array
from pydantic import Field

from .factor import Count
from .parameters import Learned
from .room import Room


class SharedFocus(Count):
    """d_n / c_n, for a largest group of n people on one target.

    c_n is how often that would happen by chance in the scene at hand.

    Attributes:
        frequency: d_1, d_2, ..., up to a common factor. For another number of people, it is read
            as a histogram over the group's share of them and binned again.
    """

    frequency: Annotated[tuple[float, ...], Field(min_length=1), Learned(kind="positive")] = (
        0.3,
        0.55,
        0.14,
        0.01,
    )

    def log_potential(self, x: None, room: Room) -> Array:
        people = len(room.own)
        wanted = _overlap(people, len(self.frequency)) @ jnp.array(self.frequency)
        chance = jnp.bincount(room.group_sizes().ravel(), length=people + 1)[1:]
        return jnp.log(wanted / wanted.sum()) - jnp.log(chance.clip(1) / chance.sum())


def _overlap(rows: int, columns: int) -> np.ndarray:
    """How much each of `rows` equal parts of [0, 1] shares with each of `columns` parts."""
    new, old = np.linspace(0, 1, rows + 1)[:, None], np.linspace(0, 1, columns + 1)
    return (np.minimum(new[1:], old[1:]) - np.maximum(new[:-1], old[:-1])).clip(0)
