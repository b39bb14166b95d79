"""Every cue at once, weighed by networks."""

import math
from collections.abc import Sequence
from typing import ClassVar, Self

import jax.numpy as jnp
import numpy as np
import xarray as xr
from jax import Array
from pydantic import Field, field_validator

from foa_pgm.errors import InputError, warn
from foa_pgm.models.graph.factor import Features, Observation
from foa_pgm.models.graph.room import Room
from foa_pgm.models.network import Network, log_probabilities
from foa_pgm.networks.layers import Values

from ..meeting_arrays import MeetingArrays
from . import migration, offline
from .contrast import as_evidence
from .cue import Kind
from .frame import Frame, advance, frames_of, frames_within_reach
from .inputs import input_names
from .signals import Signals
from .windows import Memory, RecentWindow

_SUSPECT, _OFFSET_LIMIT = 35, 45  # Degrees.
_OLD_LIMIT = 5  # People.


class Cues(Observation):
    """P(focus | head, gaze, speech, slides and the others' focus, before and after now).

    A first guess comes from calibrating each person without labels. In each pass a network improves
    on the guess, as far as the calibration leaves room for doubt.

    Attributes:
        rehearsals: Simulated re-enactments of the training meetings, for each pass.
        studies: Invented studies to train on besides, for each pass.
        contrast: How much of the belief around each frame is taken out of its evidence.
        without: Kinds of cue to hide from the networks, for ablations.
    """

    density: ClassVar = False
    lookahead: ClassVar = math.inf
    trained: ClassVar = ("networks",)
    live_share: ClassVar[float] = 0.3  # Of the meetings, that training sees as a live tracker does.

    passes: int = Field(default=2, ge=1, le=4)
    rehearsals: int = Field(default=48, ge=0, le=5000)
    studies: int = Field(default=0, ge=0, le=5000)
    contrast: float = Field(default=0, ge=0, le=1)
    without: tuple[Kind, ...] = ()
    networks: tuple[Network, ...] = ()

    def features(self, meeting: xr.Dataset) -> Features:
        networks = self._networks()
        if meeting.sizes["person"] > _OLD_LIMIT and not self._knows_every_use:
            warn(
                f"{self.key} was fitted by release 0.1.0, whose networks mislead beyond "
                f"{_OLD_LIMIT} people; use `default`, or fit it again from there"
            )
        everyone = offline.each_person(MeetingArrays.of(meeting, labels="clamped"))
        first, *_, belief = offline.beliefs(everyone, networks, self.without)
        for head, person in zip((one.heads for one in everyone), meeting["person"].values):
            # The last guess explains some of an offset away, and the first may imagine one.
            rough, fitted = (
                np.abs(head.fit(guess[:, head.people], with_drift=False).offset).max()
                for guess in (first, belief)
            )
            if (offset := max(fitted, rough * (fitted > _SUSPECT))) > _OFFSET_LIMIT:
                warn(
                    f"{meeting.attrs.get('name')}: {person}'s pose is {offset:.0f}° off the scene; "
                    "check the positions, `facing` and the signs of the angles"
                )
        return as_evidence(everyone[0].heads.window, belief, self.contrast)

    def log_potential(self, log_probability: Array, room: Room) -> Array:
        return log_probability

    def limited(self, seconds: float) -> Cues:
        """Networks that were trained only on whole meetings cannot be limited."""
        if not self._knows_every_use:
            return self
        return RecentCues.model_validate(dict(self) | {"ahead": min(seconds, 1)})

    def learn(self, meetings: Sequence[xr.Dataset]) -> Self:
        from .training import train_passes  # What rehearsals need is slow to import.

        networks = train_passes(self, meetings, self._networks() if self.networks else [])
        return self.replace(networks=networks) if networks else self

    @property
    def _knows_every_use(self) -> bool:
        return all("lookahead" in network.names for network in self.networks)

    def _networks(self) -> list[Network]:
        if len(self.networks) != self.passes:
            raise InputError(f"{self.key} is not trained; fit it on meetings with labels")
        return [
            migration.named(network, guesses).for_inputs(input_names(guesses))
            for guesses, network in enumerate(self.networks, 1)
        ]


class RecentCues(Cues):
    """`Cues` from the past and at most `ahead` seconds of the future, as live use has them."""

    history: ClassVar = 0.2
    live_share: ClassVar = 1.0

    ahead: float = Field(default=1.0, ge=0, le=1)

    @field_validator("networks")
    @classmethod
    def _migrate(cls, networks: tuple[Network, ...]) -> tuple[Network, ...]:
        return tuple(
            network if network.names else migration.of_live(network, guesses)
            for guesses, network in enumerate(networks, 1)
        )

    @property
    def lookahead(self) -> float:  # type: ignore[override]
        return self.ahead

    def limited(self, seconds: float) -> Self:
        return self.replace(ahead=min(self.ahead, seconds))

    def features(self, meeting: xr.Dataset) -> Frame:
        arrays = MeetingArrays.of(meeting)
        ahead = frames_within_reach(arrays.step, self.ahead)
        return frames_of(Signals.of(arrays), arrays.step, ahead)

    def recall(
        self, memory: dict[str, Memory], x: Frame, room: Room
    ) -> tuple[dict[str, Memory], Values]:
        *earlier, last = (network.layers() for network in self._networks())
        of_cues, inputs = advance(memory.get("cues", {}), x, earlier, room.step, self.without)
        belief = jnp.exp(log_probabilities(last, inputs, x.signals.allowed[0]))
        window = RecentWindow(memory.get("beliefs", {}), x.known, room.step)
        evidence = as_evidence(window, belief[None], self.contrast)[0]
        return {"cues": of_cues, "beliefs": window.after}, evidence
