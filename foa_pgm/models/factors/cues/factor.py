"""Every cue at once, weighed by networks."""

import math
from collections.abc import Sequence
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
from foa_pgm.workers import here, threads

from ..streams import Streams
from .describe import Cue, Description
from .training import train_passes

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
    without: tuple[Cue, ...] = ()
    most_people: int = Field(default=5, ge=1)
    networks: tuple[Network, ...] = ()

    def features(self, meeting: xr.Dataset) -> NDArray:
        if len(self.networks) != self.passes:
            raise InputError(f"{self.key} is not trained; fit it on meetings with labels")
        description = Description(Streams.of(meeting, labels="clamped"), self.without)
        belief = _beliefs(description, self.networks)[-1]
        for head, person, own in zip(
            description.heads, meeting["person"].values, belief.swapaxes(0, 1)
        ):
            if (offset := np.abs(head.fit(own).offset).max()) > _OFFSET_LIMIT:
                warn(
                    f"{meeting.attrs.get('name')}: {person}'s pose is {offset:.0f}° off the scene; "
                    "check the positions, `facing` and the signs of the angles"
                )
        return np.log(belief.clip(1e-6))

    def log_potential(self, log_probability: Array, room: Room) -> Array:
        return log_probability

    def learn(self, meetings: Sequence[xr.Dataset]) -> Self:
        networks = train_passes(
            meetings, self._examples, self.passes, self.rehearsals, self.networks
        )
        return self.replace(networks=networks) if networks else self

    def _examples(
        self, streams: Streams, networks: Sequence[Network], frames: list[NDArray], _: object
    ) -> list[Examples]:
        description = Description(streams._replace(label=streams.label * 0 - 1), self.without)
        beliefs, examples = _beliefs(description, networks), []
        for person, rows in enumerate(frames):
            inputs = np.stack(
                [one[rows] for one in description.inputs(person, beliefs)], -1, dtype=np.float16
            )
            examples.append(
                Examples(inputs, streams.allowed[rows, person], streams.label[rows, person])
            )
        return examples


def _beliefs(description: Description, networks: Sequence[Network]) -> list[NDArray]:
    """The first guess, and the belief after each network."""
    beliefs = [description.first_belief()]

    def improved(network: Network, person: int) -> NDArray:
        inputs, head = description.inputs(person, beliefs), description.heads[person]
        return head.with_labels(np.exp(network.log_probabilities(inputs, head.allowed)))

    with threads(2) if beliefs[0][:, 0].size < _THREADED_CELLS else nullcontext(here) as submit:
        for network in networks:
            people = [submit(improved, network, person) for person in range(len(description.heads))]
            beliefs.append(np.stack([one.result() for one in people], axis=1))
    return beliefs
