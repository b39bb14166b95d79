"""`Cues` for live use: the same cues, from the past and at most a second ahead."""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar, Self

import jax
import jax.numpy as jnp
import numpy as np
import xarray as xr
from jax import Array
from numpy.typing import NDArray
from pydantic import Field

from foa_pgm.errors import InputError
from foa_pgm.models.graph.factor import Observation
from foa_pgm.models.graph.room import Room
from foa_pgm.models.network import Examples, Network

from ..streams import Streams
from .running import AHEAD, ROLES, Memory, Moment, advance
from .training import train_passes

_CHUNK = 500  # Frames. Training pads every meeting to these, so that it compiles once.


class RecentCues(Observation):
    """P(focus | pose, speech, slides and the others' focus, up to `ahead` seconds from now).

    Each head's offset, gain and habits are learned as the meeting goes on. The networks are trained
    on every lookahead up to five frames, and are told which one they have.
    """

    density: ClassVar = False
    history: ClassVar = 0.2
    trained: ClassVar = ("networks",)

    ahead: float = Field(default=1.0, ge=0, le=1)
    passes: int = Field(default=3, ge=1, le=4)
    rehearsals: int = Field(default=48, ge=0, le=1000)
    networks: tuple[Network, ...] = ()

    @property
    def lookahead(self) -> float:  # type: ignore[override]
        return self.ahead

    def limited(self, seconds: float) -> Self:
        return self.replace(ahead=min(self.ahead, seconds))

    def features(self, meeting: xr.Dataset) -> Moment:
        if len(self.networks) != self.passes:
            raise InputError(f"{self.key} is not trained; fit it on meetings with labels")
        streams = Streams.of(meeting)
        return _moments(streams, int(self.ahead / streams.step + 1e-3))

    def recall(self, memory: Memory, x: Moment, room: Room) -> tuple[Memory, Array]:
        memory, belief, _ = advance(memory, x, _weights(self.networks), room.step)
        return memory, jnp.log(belief.clip(1e-6))

    def log_potential(self, log_probability: Array, room: Room) -> Array:
        return log_probability

    def learn(self, meetings: Sequence[xr.Dataset]) -> Self:
        shape = (max(m.sizes[dim] for m in meetings) for dim in ("person", "candidate"))
        examples = partial(_examples, shape=tuple(shape))
        networks = train_passes(
            meetings, examples, self.passes, self.rehearsals, self.networks, hidden=32, steps=2000
        )
        return self.replace(networks=networks) if networks else self


def _weights(networks: Sequence[Network]) -> list[list[NDArray]]:
    return [network.weights(network.inputs) for network in networks]


def _moments(streams: Streams, ahead: int) -> Moment:
    frames, (people, candidates) = len(streams.pose), streams.allowed.shape[1:]
    coming = np.arange(frames)[:, None] + np.arange(AHEAD + 1)
    within = np.arange(AHEAD + 1) <= ahead

    def stacked(values: NDArray) -> NDArray:
        blank = np.zeros_like(values[:1])
        return np.concatenate([values, blank])[np.where(within, coming.clip(max=frames), frames)]

    def always(values: NDArray, *shape: int) -> NDArray:
        return np.broadcast_to(values.astype(np.float32, copy=False), (frames, *shape))

    slides = np.zeros(frames, np.float32) if streams.slides is None else streams.slides
    return Moment(
        known=always(within, AHEAD + 1),
        pose=stacked(streams.pose),
        seen=stacked(streams.seen),
        speech=stacked(streams.speech),
        slides=stacked(slides),
        allowed=always(streams.allowed, people, candidates),
        direction=always(streams.direction, people, candidates, 2),
        extent=always(streams.extent, people, candidates, 2),
        roles=always(np.array(ROLES)[:, None] == streams.roles, len(ROLES), candidates),
        own=always(np.eye(candidates)[streams.own], people, candidates),
    )


@partial(jax.jit, static_argnums=3)
def _inputs(memory: Memory, moments: Moment, weights: Any, step: float) -> tuple[Memory, Array]:
    def one(memory: Memory, now: Moment) -> tuple[Memory, Array]:
        memory, _, inputs = advance(memory, now, weights, step)
        return memory, inputs.astype(jnp.float16)

    if not memory:
        blank = jax.eval_shape(one, {}, jax.tree.map(lambda a: a[0], moments))[0]
        return jax.tree.map(jnp.zeros_like, blank), jnp.zeros(())
    return jax.lax.scan(one, memory, moments)


def _examples(
    streams: Streams,
    networks: Sequence[Network],
    frames: list[NDArray],
    random: np.random.Generator,
    shape: tuple[int, ...],
) -> list[Examples]:
    ahead = random.choice(AHEAD + 1, p=[0.25, 0.05, 0.05, 0.05, 0.05, 0.55])
    moments, length = _moments(streams, ahead), len(streams.pose)
    k, c = (wanted - own for wanted, own in zip(shape, streams.allowed.shape[1:]))
    extra = Moment(
        [0], [0, k, 0], [0, k, 0], [0, c], [0], [k, c], [k, c, 0], [k, c, 0], [0, c], [k, c]
    )
    padded = [
        np.pad(a, [(0, n) for n in (-length % _CHUNK, *more)]) for a, more in zip(moments, extra)
    ]
    chunks = [Moment(*(a[t : t + _CHUNK] for a in padded)) for t in range(0, length, _CHUNK)]
    weights, step, parts = _weights(networks), round(streams.step, 6), []
    memory = _inputs({}, chunks[0], weights, step)[0]
    for chunk in chunks:
        memory, inputs = _inputs(memory, chunk, weights, step)
        parts.append(inputs)
    inputs, allowed = np.concatenate(parts), Moment(*padded).allowed > 0
    return [
        Examples(inputs[rows, person], allowed[rows, person], streams.label[rows, person])
        for person, rows in enumerate(frames)
    ]
