"""Focus from who spoke lately (Stiefelhagen, 7.3). Its only targets are the other people."""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
import xarray as xr
from jax import Array
from numpy.typing import NDArray
from pydantic import Field

from foa_pgm.data.pan_peaks import partners
from foa_pgm.errors import InputError

from ..graph.factor import Observation
from ..graph.room import Room
from ..network import Examples, Network
from .meeting_arrays import MeetingArrays
from .mixture import RULED_OUT

_SPACING = 0.4  # Seconds between the speech vectors of a history.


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
        network = self.network.for_inputs(self._input_names())
        people = [
            network.log_probabilities(np.moveaxis(inputs, -1, 0), allowed)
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
            Examples.pooled(examples),
            names=self._input_names(),
            hidden=self.hidden,
            steps=1500,
            decay=0.3,
            start=self.network,
        )
        return self.replace(network=network)

    def _lags(self) -> NDArray:
        return np.arange(0, self.seconds + 1e-6, _SPACING)

    def _input_names(self) -> tuple[str, ...]:
        spoke = (f"{who} spoke {lag:g} s ago" for who in ("target", "self") for lag in self._lags())
        return *spoke, "target is ahead"

    def _examples(self, meeting: xr.Dataset) -> list[Examples]:
        arrays = MeetingArrays.of(meeting)
        lags = self._lags() / arrays.step
        frames = np.arange(len(arrays.speech))[:, None] - lags.round().astype(int)
        history = (arrays.speech[frames.clip(0)] * (frames >= 0)[..., None]).swapaxes(1, 2)
        examples = []
        for person, own in enumerate(arrays.own):
            facing = np.cos(np.radians(arrays.direction[:, person, :, :1]))
            parts = [history, history[:, [own]], facing]
            inputs = [np.broadcast_to(a, (*history.shape[:2], a.shape[2])) for a in parts]
            allowed = np.zeros(history.shape[:2], bool)
            allowed[:, partners(meeting, person)] = True
            joined = np.concatenate(inputs, axis=-1, dtype=np.float16)
            examples.append(Examples(joined, allowed, arrays.label[:, person]))
        return examples
