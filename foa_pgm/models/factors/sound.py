"""Focus from who speaks (Stiefelhagen, chapter 7). Its only targets are the other people."""

import math
from collections.abc import Sequence
from typing import Annotated, ClassVar, Self

import jax
import jax.numpy as jnp
import numpy as np
import xarray as xr
from jax import Array
from numpy.typing import NDArray
from pydantic import Field

from foa_pgm.data.pan_peaks import partners
from foa_pgm.errors import InputError

from ..graph.factor import HeadObservation, Observation, Unary
from ..graph.parameters import Learned, Real
from ..graph.room import Room
from ..network import Examples, Network
from .mixture import RULED_OUT, PanMixture
from .streams import Streams

_SPACING = 0.4  # Seconds between the speech vectors of a history.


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


class SpeakerHistory(Observation):
    """P(focus | who spoke in the last `seconds`), from a network (7.3)."""

    observes: ClassVar[tuple[str, ...]] = ("speaking",)
    density: ClassVar = False
    history: ClassVar = 60
    trained: ClassVar = ("network",)

    seconds: float = Field(default=8.0, ge=0, le=60)
    hidden: int = Field(default=8, ge=1, le=256)
    network: Network | None = None

    def features(self, meeting: xr.Dataset) -> NDArray:
        if self.network is None:
            raise InputError(
                f"{self.key} is not trained; fit it on meetings with labels and speech"
            )
        people = [
            self.network.log_probabilities(np.moveaxis(inputs, -1, 0), allowed)
            for inputs, allowed, _ in self._examples(meeting)
        ]
        return np.stack(people, axis=1).clip(RULED_OUT)

    def log_potential(self, log_probability: Array, room: Room) -> Array:
        return log_probability

    def learn(self, meetings: Sequence[xr.Dataset]) -> Self:
        examples = []
        for inputs, allowed, label in (e for m in meetings for e in self._examples(m)):
            known = (label >= 0) & allowed[0, label]
            examples.append(Examples(inputs[known], allowed[known], label[known]))
        if not any(len(part.label) for part in examples):
            return self
        network = Network.trained(
            Examples.pooled(examples), hidden=self.hidden, steps=1500, decay=0.3, start=self.network
        )
        return self.replace(network=network)

    def _examples(self, meeting: xr.Dataset) -> list[Examples]:
        streams = Streams.of(meeting)
        lags = np.arange(0, self.seconds + 1e-6, _SPACING) / streams.step
        frames = np.arange(len(streams.speech))[:, None] - lags.round().astype(int)
        history = (streams.speech[frames.clip(0)] * (frames >= 0)[..., None]).swapaxes(1, 2)
        examples = []
        for person, own in enumerate(streams.own):
            facing = np.cos(np.radians(streams.direction[:, person, :, :1]))
            parts = [history, history[:, [own]], facing]
            inputs = [np.broadcast_to(a, (*history.shape[:2], a.shape[2])) for a in parts]
            allowed = np.zeros(history.shape[:2], bool)
            allowed[:, partners(meeting, person)] = True
            joined = np.concatenate(inputs, axis=-1, dtype=np.float16)
            examples.append(Examples(joined, allowed, streams.label[:, person]))
        return examples


class WeightedSum(SpeakerHistory, HeadObservation):
    """(1 - weight) P(focus | pan) + weight P(focus | speech) (7.2; with a history, 7.3.2)."""

    observes: ClassVar = ("pan", "speaking")
    lookahead: ClassVar = math.inf

    weight: float = Field(default=0.6, ge=0, le=1)

    def features(self, meeting: xr.Dataset) -> NDArray:
        pose, sound = np.exp(PanMixture().features(meeting)), np.exp(super().features(meeting))
        return np.log((1 - self.weight) * pose + self.weight * sound)
