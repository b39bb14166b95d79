"""How long looks last, beyond their mean."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Annotated, ClassVar, Self

import jax.numpy as jnp
import xarray as xr
from jax import Array
from pydantic import Field, PositiveFloat

from foa_pgm.data.focus import glances

from ..graph.factor import Staged
from ..graph.parameters import Learned, Positive, Probability
from ..graph.room import Room

_MOST_CERTAIN = 0.99  # That a stage ends after one frame.
_DOUBT = 10  # Looks that a mean length is worth before it is fitted.


class Durations(Staged):
    """A look passes through `stages` in turn, and may end after each (a Coxian distribution).

    It then moves to any other target alike. Use it in place of `Dwell`, which is its one stage.

    Attributes:
        seconds: A look's mean length, by role.
        ending: The chance that it ends after a stage that is not the last. Near 0, few are short.
        growth: How many times longer each stage lasts than the one before. Above 1, many looks are
            short and a few very long.
    """

    seconds: Annotated[dict[str, float], Learned(kind="positive")] = {"object": 2.5}
    ending: Probability = 0.3
    growth: Positive = 2.0

    def log_potential(self, x: None, room: Room) -> Array:
        stage = jnp.arange(self.stages)
        reached, length = (1 - self.ending) ** stage, self.growth**stage
        seconds = room.by_role(self.seconds)[:, None] * length / (reached @ length)  # (C, S)
        leaves = jnp.minimum(room.step / seconds, _MOST_CERTAIN)[:, :, None, None]
        ends = jnp.where(stage < self.stages - 1, self.ending, 1)[:, None, None]

        is_same = jnp.eye(len(room.roles), dtype=bool)[:, None, :, None]
        onward = (stage - stage[:, None])[:, None]
        others = room.allowed.sum(1)[:, None, None, None, None] - 1
        within = jnp.where(onward == 0, 1 - leaves, leaves * (1 - ends))
        chance = jnp.where(is_same, within, leaves * ends / others)
        is_move = jnp.where(is_same, (onward == 0) | (onward == 1), stage == 0)
        return jnp.where(is_move, jnp.log(jnp.where(is_move, chance, 1)), -jnp.inf)


class WeakDurations(Durations):
    """`Durations` at a fraction of its `weight`, for evidence that has weighed neighbouring frames.

    EM would undo the weight, so `seconds` is the mean length of the labelled looks.
    """

    trained: ClassVar = ("seconds",)

    stages: int = Field(default=2, ge=1, le=32)
    seconds: dict[str, PositiveFloat] = {"object": 2.5}
    ending: float = Field(default=0.7, gt=0, lt=1)
    growth: PositiveFloat = 5.0
    weight: PositiveFloat = 0.04

    def log_potential(self, x: None, room: Room) -> Array:
        return self.weight * super().log_potential(x, room)

    def learn(self, meetings: Sequence[xr.Dataset]) -> Self:
        lengths = defaultdict(list)
        for meeting in (one for one in meetings if "label" in one):
            looks, roles = glances(meeting["label"]), meeting["role"].to_pandas()
            for role, seconds in zip(looks["target"].map(roles), looks["end"] - looks["start"]):
                lengths[role].append(seconds)
        usual = {role: [self.seconds.get(role, self.seconds["object"])] for role in lengths}
        means = {role: round(fmean(own + usual[role] * _DOUBT), 2) for role, own in lengths.items()}
        return self.replace(seconds=self.seconds | means) if means else self
