"""`Cues` for live use: the same cues, from the past and at most a second ahead."""

import math
from collections.abc import Sequence
from functools import partial
from operator import itemgetter
from typing import ClassVar, Self

import jax
import jax.numpy as jnp
import numpy as np
import xarray as xr
from jax import Array
from numpy.typing import NDArray
from pydantic import Field, field_validator

from foa_pgm.errors import InputError
from foa_pgm.models.graph.factor import Observation
from foa_pgm.models.graph.room import Room
from foa_pgm.models.network import Examples, Network, log_probabilities
from foa_pgm.networks.layers import Layers

from ..meeting_arrays import MeetingArrays
from .frame import Frame, advance, frames_of, frames_within_reach, recent_input_names
from .migration import migrated
from .signals import Signals
from .training import train_passes
from .windows import Memory

_LEAST = math.log(1e-6)
_CHUNK = 500  # Frames. Training pads every meeting to these, so that it compiles once.


class RecentCues(Observation):
    """P(focus | pose, speech, slides and the others' focus, up to `ahead` seconds from now).

    Each head's offset, gain and habits are learned as the meeting goes on. The networks are trained
    on every lookahead up to a second, and are told which one they have.
    """

    density: ClassVar = False
    history: ClassVar = 0.2
    trained: ClassVar = ("networks",)

    ahead: float = Field(default=1.0, ge=0, le=1)
    passes: int = Field(default=3, ge=1, le=4)
    rehearsals: int = Field(default=48, ge=0, le=1000)
    networks: tuple[Network, ...] = ()

    @field_validator("networks")
    @classmethod
    def _migrate(cls, networks: tuple[Network, ...]) -> tuple[Network, ...]:
        return tuple(
            network if network.names else migrated(network, guesses)
            for guesses, network in enumerate(networks, 1)
        )

    @property
    def lookahead(self) -> float:  # type: ignore[override]
        return self.ahead

    def limited(self, seconds: float) -> Self:
        return self.replace(ahead=min(self.ahead, seconds))

    def features(self, meeting: xr.Dataset) -> Frame:
        if len(self.networks) != self.passes:
            raise InputError(f"{self.key} is not trained; fit it on meetings with labels")
        arrays = MeetingArrays.of(meeting)
        return frames_of(
            Signals.of(arrays), arrays.step, frames_within_reach(arrays.step, self.ahead)
        )

    def recall(self, memory: Memory, x: Frame, room: Room) -> tuple[Memory, Array]:
        named = map(Network.for_inputs, self.networks, self._input_names())
        *earlier, last = (network.layers() for network in named)
        memory, inputs = advance(memory, x, earlier, room.step)
        return memory, log_probabilities(last, inputs, x.signals.allowed[0]).clip(_LEAST)

    def log_potential(self, log_probability: Array, room: Room) -> Array:
        return log_probability

    def learn(self, meetings: Sequence[xr.Dataset]) -> Self:
        people, candidates = (max(m.sizes[d] for m in meetings) for d in ("person", "candidate"))
        examples, names = partial(_examples, people, candidates), self._input_names()
        networks = train_passes(
            meetings, examples, names, self.rehearsals, self.networks, hidden=32, steps=2000
        )
        return self.replace(networks=networks) if networks else self

    def _input_names(self) -> list[tuple[str, ...]]:
        return [recent_input_names(guesses) for guesses in range(1, self.passes + 1)]


def _examples(
    people: int,
    candidates: int,
    arrays: MeetingArrays,
    networks: Sequence[Network],
    frames: list[NDArray],
    random: np.random.Generator,
) -> list[Examples]:
    """Live use mostly waits for the whole second or not at all, so training favours those."""
    most = frames_within_reach(arrays.step)
    ahead = int(random.choice([0, random.integers(most + 1), most], p=[0.2, 0.3, 0.5]))
    every = frames_of(Signals.of(arrays).padded(people, candidates), arrays.step, ahead)
    layers, step = [network.layers() for network in networks], round(arrays.step, 6)
    memory: Memory = {}
    parts = []
    for start in range(0, len(arrays.pose), _CHUNK):
        rows = np.arange(start, start + _CHUNK).clip(max=len(arrays.pose) - 1)
        chunk = jax.tree.map(itemgetter(rows), every)
        memory, inputs = _inputs(memory or _blank(chunk, layers, step), chunk, layers, step)
        parts.append(inputs)
    inputs, allowed = np.concatenate(parts), np.asarray(every.signals.allowed[:, 0])
    return [
        Examples(inputs[rows, person], allowed[rows, person], arrays.label[rows, person])
        for person, rows in enumerate(frames)
    ]


@partial(jax.jit, static_argnames="step")
def _blank(frames: Frame, networks: list[Layers], step: float) -> Memory:
    memory, _ = advance({}, jax.tree.map(itemgetter(0), frames), networks, step)
    return jax.tree.map(jnp.zeros_like, memory)


@partial(jax.jit, static_argnames="step")
def _inputs(
    memory: Memory, frames: Frame, networks: list[Layers], step: float
) -> tuple[Memory, Array]:
    def one(memory: Memory, frame: Frame) -> tuple[Memory, Array]:
        memory, inputs = advance(memory, frame, networks, step)
        return memory, inputs.astype(jnp.float16)

    return jax.lax.scan(one, memory, frames)
