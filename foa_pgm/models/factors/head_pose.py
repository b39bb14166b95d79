"""The cognitive head model (Ba & Odobez, Eq. 4)."""

from typing import Annotated, ClassVar, NamedTuple

import jax.numpy as jnp
import numpy as np
import xarray as xr
from jax import Array
from jax.scipy.stats import norm
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, PositiveFloat

from foa_pgm.data.meeting import angles_named, has_angles, head_angles, sight_lines_of
from foa_pgm.scene.geometry import wrap
from foa_pgm.scene.scene import UNFOCUSED

from ..graph.factor import HeadObservation
from ..graph.parameters import Learned, PerMeeting
from ..graph.room import Room
from .cues.anchors import plain_looks

WANDER = (90.0, 45.0)


def log_uniform(reach: tuple[float, float]) -> NDArray:
    return -np.log(2 * np.array(reach))


class Seen(NamedTuple):
    """One frame. The last axis is pan and tilt."""

    pose: NDArray  # (K, 2)
    weight: NDArray  # (K, 2): confidence, or 0 where the angle is missing
    direction: NDArray  # (K, C, 2)
    extent: NDArray  # (K, C, 2)


class HeadPose(HeadObservation):
    """The head turns a `share` of the way to its target. Unfocused, it wanders.

    Pan and tilt are normal around that pose, so pan alone works too. A target's own extent
    widens them. Each meeting adapts the means, within these standard deviations:

    Attributes:
        share: κ, for pan and tilt.
        spread: Degrees of pan and tilt, by role, for a target that is a point.
        offset_prior: Degrees that all of a person's poses move together, as a camera's bias does.
        shift_prior: Degrees that a person's pose for one target moves besides.
        wander: Degrees of pan and tilt, either way, within which an unfocused head points. The rare
            pose beyond them gets the same density, so that it is never forced onto a target.
        anchored: Hold plain looks to their targets while adapting. Otherwise a long, steady look
            drags the offset until it falls on whichever target the priors favour.
        beside_gaze: The weight of the head's evidence while the eyes are seen too.
    """

    observes: ClassVar = ("pan",)
    optional: ClassVar = ("tilt",)
    history: ClassVar = 0
    angles: ClassVar[tuple[str, str]] = ("pan", "tilt")

    share: Annotated[tuple[float, float], Learned(0.5, "positive")] = (0.6, 0.4)
    spread: Annotated[dict[str, tuple[float, float]], Learned(0.5, "positive", above=1.0)] = {
        "object": (12.0, 12.0)
    }
    offset_prior: NonNegativeFloat = 15.0
    shift_prior: NonNegativeFloat = 1.0
    wander: tuple[PositiveFloat, PositiveFloat] = WANDER
    anchored: bool = False
    beside_gaze: NonNegativeFloat = 1.0

    def adapts(self) -> dict[str, PerMeeting]:
        return {
            "offset": PerMeeting(("person", "angle"), self.offset_prior, limit=45),
            "shift": PerMeeting(("person", "candidate", "angle"), self.shift_prior, limit=20),
        }

    def anchors(self, meeting: xr.Dataset) -> NDArray | None:
        return plain_looks(meeting) if self.anchored and has_angles(meeting) else None

    def features(self, meeting: xr.Dataset) -> Seen:
        pose = self._angles(meeting)
        weight = np.isfinite(pose) * np.fmin(angles_named(meeting, ["confidence"]), 1)
        if self.beside_gaze != 1 and "pan" in meeting.variables:
            weight *= np.where(np.isnan(angles_named(meeting, ["gaze_pan"])), 1, self.beside_gaze)
        return Seen(np.where(weight > 0, pose, 0), weight, *sight_lines_of(meeting))

    def _angles(self, meeting: xr.Dataset) -> NDArray:
        return head_angles(meeting, self.share)

    def normal(self, direction: NDArray, extent: NDArray, room: Room) -> tuple[Array, Array]:
        """The mean and standard deviation (K, C, 2) of the head's pose for each target."""
        share = jnp.array(self.share)
        mean = share * direction
        if self.local:
            mean += self.local["offset"][:, None] + self.local["shift"]
        return mean, jnp.sqrt(room.by_role(self.spread) ** 2 + (share * extent) ** 2)

    def draw(self, target: NDArray, room: Room, random: np.random.Generator) -> dict[str, NDArray]:
        from scipy.signal import lfilter  # Slow to import, and decoding does not need it.

        normal = self.normal(room.fixed["direction"], room.fixed["extent"], room)
        mean, deviation = (np.asarray(a)[np.arange(target.shape[1]), target] for a in normal)
        # Noise that is as informative as one independent sample in each interval.
        memory = max(0, (self.interval - room.step) / (self.interval + room.step))
        noise = lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=mean.shape), 0)
        wandering = np.array(self.wander) * random.uniform(-1, 1, mean.shape)
        is_unfocused = room.has_role(UNFOCUSED)[target, None]
        angles = np.where(is_unfocused, wandering, mean + deviation * noise)
        return dict(zip(self.angles, np.moveaxis(angles, -1, 0)))

    def log_potential(self, x: Seen, room: Room) -> Array:
        mean, deviation = self.normal(x.direction, x.extent, room)
        density = norm.logpdf(wrap(x.pose[:, None] - mean), scale=deviation)
        density = jnp.where(room.has_role(UNFOCUSED)[:, None], log_uniform(self.wander), density)
        return (x.weight[:, None] * density).sum(-1)
