"""Every cue at once, weighed by networks."""

import math
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import ClassVar, Self

import numpy as np
import xarray as xr
from jax import Array
from numpy.typing import NDArray
from pydantic import Field

from foa_pgm.errors import InputError, warn
from foa_pgm.models.graph.factor import Observation
from foa_pgm.models.graph.room import Room
from foa_pgm.models.network import Examples, Network
from foa_pgm.networks.layers import Values
from foa_pgm.workers import here, threads

from ..meeting_arrays import MeetingArrays
from .cue import Kind
from .head import Heads, away
from .inputs import input_names, inputs
from .of_guess import Guess
from .signals import Signals
from .training import train_passes
from .windows import WholeWindow

_OFFSET_LIMIT = 45
_THREADED_CELLS = 500_000  # Frames by candidates. Beyond these, memory matters more than time.


class Cues(Observation):
    """P(focus | pose, speech, slides and the others' focus, before and after now).

    A first guess comes from each head's offset and gain, fitted without labels. In each pass a
    network improves on the guess, and the heads are fitted again.

    Attributes:
        rehearsals: Simulated re-enactments of the training meetings, for each pass.
        without: Kinds of cue to hide from the networks, for ablations.
        most_people: The shipped networks saw up to four, and mislead in much larger groups.
            Beyond this many, the factors of `iohmm` stand in.
    """

    density: ClassVar = False
    lookahead: ClassVar = math.inf
    trained: ClassVar = ("networks",)

    passes: int = Field(default=3, ge=1, le=4)
    rehearsals: int = Field(default=48, ge=0, le=1000)
    without: tuple[Kind, ...] = ()
    most_people: int = Field(default=5, ge=1)
    networks: tuple[Network, ...] = ()

    def features(self, meeting: xr.Dataset) -> NDArray:
        if len(self.networks) != self.passes:
            raise InputError(f"{self.key} is not trained; fit it on meetings with labels")
        networks = list(map(Network.for_inputs, self.networks, self._input_names()))
        everyone = _each_head(MeetingArrays.of(meeting, labels="clamped"))
        belief = self._beliefs(everyone, networks)[-1]
        for head, person in zip(everyone, meeting["person"].values):
            fit = head.fit(belief[:, head.people], with_drift=False)
            if (offset := np.abs(fit.offset).max()) > _OFFSET_LIMIT:
                warn(
                    f"{meeting.attrs.get('name')}: {person}'s pose is {offset:.0f}° off the scene; "
                    "check the positions, `facing` and the signs of the angles"
                )
        return np.log(belief.clip(1e-6))

    def log_potential(self, log_probability: Array, room: Room) -> Array:
        return log_probability

    def learn(self, meetings: Sequence[xr.Dataset]) -> Self:
        networks = train_passes(
            meetings, self._examples, self._input_names(), self.rehearsals, self.networks
        )
        return self.replace(networks=networks) if networks else self

    def _input_names(self) -> list[tuple[str, ...]]:
        return [input_names(guesses) for guesses in range(1, self.passes + 1)]

    def _inputs(self, head: Heads, beliefs: Sequence[NDArray]) -> Iterator[NDArray]:
        """Each input (T, C) in turn, since a long meeting's would not fit in memory together."""
        for kind, _, values in inputs(head, [Guess(head, belief) for belief in beliefs]):
            yield np.broadcast_to(0 if kind in self.without else values, head.allowed.shape)[:, 0]

    def _beliefs(self, everyone: Sequence[Heads], networks: Sequence[Network]) -> list[NDArray]:
        """(T, K, C): the first guess, and the belief after each network."""
        beliefs = [np.hstack([head.first_belief() for head in everyone])]

        def improved(network: Network, head: Heads) -> Values:
            allowed = np.asarray(head.allowed[:, 0])
            log_probs = network.log_probabilities(self._inputs(head, beliefs), allowed)
            return head.with_labels(np.exp(log_probs[:, None]))

        small = beliefs[0][:, 0].size < _THREADED_CELLS
        with threads(2) if small else nullcontext(here) as submit:
            for network in networks:
                people = [submit(improved, network, head) for head in everyone]
                beliefs.append(np.hstack([one.result() for one in people]))
        return beliefs

    def _examples(
        self, arrays: MeetingArrays, networks: Sequence[Network], frames: list[NDArray], _: object
    ) -> list[Examples]:
        everyone = _each_head(arrays._replace(label=np.full_like(arrays.label, -1)))
        beliefs, examples = self._beliefs(everyone, networks), []
        for person, rows in enumerate(frames):
            chosen = [values[rows] for values in self._inputs(everyone[person], beliefs)]
            stacked = np.stack(chosen, -1, dtype=np.float16)
            examples.append(
                Examples(stacked, arrays.allowed[rows, person], arrays.label[rows, person])
            )
        return examples


def _each_head(arrays: MeetingArrays) -> list[Heads]:
    window, signals = WholeWindow(arrays.step), Signals.of(arrays)
    absent = away(window, signals)
    return [Heads(window, signals, absent, slice(k, k + 1)) for k in range(len(arrays.own))]
