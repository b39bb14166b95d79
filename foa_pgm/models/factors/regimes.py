"""What kind of conversation the group is having."""

from typing import Annotated, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
import xarray as xr
from jax import Array
from numpy.typing import NDArray

from foa_pgm.data.meeting import edges_of

from ..graph.factor import GroupChain
from ..graph.parameters import Learned, Positive
from ..graph.room import Room

_LATELY = 2.0  # Seconds.


class Regimes(GroupChain):
    """One speaker addresses all, a pair are in dialogue, or attention is scattered.

    The speaker is whoever spoke most in the last 2 s, and their partner whoever else did in 10 s.

    Attributes:
        seconds: How long each regime lasts, where the looks say nothing about it.
        address: The log-odds by which everyone is drawn to the speaker, in an `address`.
        dialogue: Those by which the speaker and the partner are drawn together, in a `dialogue`.
    """

    states: ClassVar = ("address", "dialogue", "scattered")
    observes: ClassVar = ("speaking",)
    history: ClassVar = 10.0

    seconds: Annotated[tuple[float, float, float], Learned(kind="positive")] = (20.0, 20.0, 20.0)
    address: Positive = 1.0
    dialogue: Positive = 1.0

    def features(self, meeting: xr.Dataset) -> NDArray:
        """(T, 2): the speaker and the partner among the candidates, or -1."""
        speaking, step = meeting["speaking"].values >= 0.5, np.diff(edges_of(meeting))[0]
        lately, longer = (_recent(speaking, seconds / step) for seconds in (_LATELY, self.history))
        speaker = _most((lately + longer / (longer.max() + 1)) * (lately > 0))
        partner = _most(longer * (np.arange(speaking.shape[1]) != speaker[:, None]))
        return np.column_stack([speaker, np.where(speaker < 0, -1, partner)])

    def log_transition(self, room: Room) -> Array:
        stay = -room.step / jnp.array(self.seconds)[:, None]
        return jnp.where(jnp.eye(3), stay, jnp.log(-jnp.expm1(stay) / 2))

    def log_potential(self, pair: Array, room: Room) -> Array:
        speaker, partner = jax.nn.one_hot(pair, len(room.roles))
        each_other = jnp.outer(speaker[room.own], partner) + jnp.outer(partner[room.own], speaker)
        pulls = jnp.broadcast_arrays(self.address * speaker, self.dialogue * each_other, 0.0)
        return jax.nn.log_softmax(jnp.stack(pulls), where=room.allowed)


def _recent(speaking: NDArray, frames: float) -> NDArray:
    """How many of the last `frames`, this one included, each candidate spoke in."""
    total, reach = speaking.cumsum(0), max(1, round(frames))
    return total - np.pad(total, [(reach, 0), (0, 0)])[: len(total)]


def _most(amounts: NDArray) -> NDArray:
    return np.where(amounts.any(1), amounts.argmax(1), -1)
