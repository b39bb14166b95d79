"""The shared-focus prior (Ba & Odobez, Eq. 8)."""

import functools
from typing import Annotated, ClassVar

import jax.numpy as jnp
import numpy as np
import xarray as xr
from jax import Array
from numpy.typing import NDArray
from pydantic import Field

from foa_pgm.inference.approximate.crowds import at_least_one
from foa_pgm.scene.scene import UNFOCUSED

from ..graph.factor import Count
from ..graph.parameters import Learned
from ..graph.room import Room
from ..graph.states import largest_group

_COUNTED = 2e6  # Joint states.


class SharedFocus(Count):
    """d_n / c_n, for a largest group of n people on one target.

    c_n is how often that would happen by chance in the scene at hand.

    Attributes:
        frequency: d_1, d_2, ..., up to a common factor. For another number of people, it is read
            as a histogram over the group's share of them and binned again.
    """

    history: ClassVar = 0

    frequency: Annotated[tuple[float, ...], Field(min_length=1), Learned(kind="positive")] = (
        0.3,
        0.55,
        0.14,
        0.01,
    )

    def features(self, meeting: xr.Dataset) -> NDArray:
        allowed, roles = (meeting.variables[name].values for name in ("allowed", "role"))
        chance = _log_chance(allowed.tobytes(), tuple(roles == UNFOCUSED))
        return np.broadcast_to(chance, (len(meeting.variables["time"]), len(chance)))

    def log_potential(self, log_chance: Array, room: Room) -> Array:
        wanted = _overlap(len(room.own), len(self.frequency)) @ jnp.array(self.frequency)
        return jnp.log(wanted / wanted.sum()) - log_chance


@functools.lru_cache(64)
def _log_chance(allowed_bytes: bytes, unfocused: tuple[bool, ...]) -> NDArray:
    """log c_n: counted while the joint states are few, and else as `Coupling` reckons it."""
    allowed = np.frombuffer(allowed_bytes, bool).reshape(-1, len(unfocused))
    people, states = len(allowed), np.prod(allowed.sum(1), dtype=float)
    if states <= _COUNTED:
        targets = [np.where(unfocused, -1, np.arange(len(own)))[own] for own in allowed]
        sizes = largest_group(np.ix_(*targets), np)
        chance = np.bincount(np.ravel(sizes), minlength=people + 1)[1:] / states
    else:
        at_least = np.zeros((len(unfocused), people))
        for own in allowed * ~np.array(unfocused) / allowed.sum(1, keepdims=True):
            at_least += own[:, None] * (np.insert(at_least[:, :-1], 0, 1, axis=1) - at_least)
        tail = at_least_one(at_least, np.arange(1, people + 1) <= people / 2)
        chance = -np.diff([1, *tail[1:], 0])
    return np.log(chance.clip(max(1 / states, 1e-300))).astype(np.float32)


def _overlap(rows: int, columns: int) -> np.ndarray:
    """How much each of `rows` equal parts of [0, 1] shares with each of `columns` parts."""
    new, old = np.linspace(0, 1, rows + 1)[:, None], np.linspace(0, 1, columns + 1)
    return (np.minimum(new[1:], old[1:]) - np.maximum(new[:-1], old[:-1])).clip(0)
