"""Two people who look at each other, or at the same thing."""

from typing import ClassVar

import jax.numpy as jnp
from jax import Array

from foa_pgm.scene.scene import UNFOCUSED

from ..graph.factor import Pairwise
from ..graph.parameters import Real
from ..graph.room import Room


class MutualGaze(Pairwise):
    """Nats for each pair whose gaze is `mutual`, and for a look that is `shared` by all."""

    history: ClassVar = 0

    mutual: Real = 0.2
    shared: Real = 0.2

    def log_potential(self, x: None, room: Room) -> Array:
        is_own = jnp.eye(len(room.roles))[room.own]
        at_each_other = is_own[None, :, :, None] * is_own[:, None, None, :]
        at_the_same = jnp.diag(~room.has_role(UNFOCUSED))
        return self.mutual * at_each_other + self.shared / max(1, len(room.own) - 1) * at_the_same
