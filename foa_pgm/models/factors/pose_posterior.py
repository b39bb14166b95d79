"""A whole distribution over head poses as the observation (Ba & Odobez, Eqs. 5, 6, 12, 13)."""

from typing import Annotated, Any, ClassVar, Literal

import jax.numpy as jnp
import numpy as np
import xarray as xr
from jax import Array
from jax.scipy.special import ndtr
from pydantic import PositiveFloat

from foa_pgm.data.meeting import has_angles, head_angles
from foa_pgm.data.posteriors import BINS, PAN_BINS, TILT_BINS, with_posterior
from foa_pgm.scene.scene import UNFOCUSED

from ..graph.parameters import Learned
from ..graph.room import Room
from .head_pose import HeadPose

_FLOOR = 1e-3  # Spread evenly over every distribution, so that no divergence is infinite.


class PosePosterior(HeadPose):
    """Compares the meeting's `pose_posterior` with a template for each target.

    Templates are HeadPose's normals on the posterior's grid, as seen from the seats.

    Attributes:
        distance: ρ in λ exp(-λ ρ²); or `expected`, the template's mean under the posterior.
        rate: λ.
        flat: Give a wide target a flat top, as wide as it is, instead of a wider normal.
        point_spread: Degrees of pan and tilt with which point poses become posteriors, in a
            meeting that has none.
    """

    observes: ClassVar = ("pose_posterior",)
    density: ClassVar = False

    distance: Literal["l2", "bhattacharyya", "kl", "expected"] = "expected"
    rate: Annotated[float, Learned(3, "positive")] = 1.0
    flat: bool = True
    point_spread: tuple[PositiveFloat, PositiveFloat] = (10.0, 10.0)

    def applies_to(self, meeting: xr.Dataset) -> bool:
        return "pose_posterior" in meeting or has_angles(meeting)

    def features(self, meeting: xr.Dataset) -> Any:
        if "pose_posterior" not in meeting:
            spread = self.point_spread
            if "pan" not in meeting:
                spread = spread[0] * self.share[0], spread[1] * self.share[1]
                pan, tilt = np.moveaxis(head_angles(meeting, self.share), -1, 0)
                dims = "time", "person"
                meeting = meeting.assign(pan=(dims, pan), tilt=(dims, tilt))
            meeting = with_posterior(meeting, spread)
        given = meeting["pose_posterior"].transpose("time", "person", *BINS, missing_dims="ignore")
        posterior = given.values
        posterior = posterior.reshape(*posterior.shape[:2], -1).astype(np.float32)
        seen = ~np.isnan(posterior[..., 0])
        p = (1 - _FLOOR) * np.nan_to_num(posterior) + _FLOOR / posterior.shape[-1]
        # Each comparison is linear in these, which keeps the costly part out of every M-step.
        if self.distance == "kl":
            return seen, np.concatenate([p, np.log(p)], -1), (p * np.log(p)).sum(-1)
        return seen, np.sqrt(p) if self.distance == "bhattacharyya" else p, (p * p).sum(-1)

    def templates(self, room: Room, bins: int) -> Array:
        """(K, C, bins): Eq. 6."""
        extent = room.fixed["extent"]
        mean, deviation = self.normal(room.fixed["direction"], extent * (not self.flat), room)
        half_width = 3**0.5 * jnp.array(self.share) * extent * self.flat + 0.1
        grids = [room.fixed[name] for name in BINS if name in room.fixed] or [PAN_BINS, TILT_BINS]
        template = jnp.ones((*room.allowed.shape, 1))
        for angle, grid in enumerate(grids[: 1 if len(grids[0]) == bins else 2]):
            centre, scale, half = (a[..., angle, None] for a in (mean, deviation, half_width))
            gap = jnp.abs(grid - centre)
            density = ndtr((half - gap) / scale) - ndtr((-half - gap) / scale) + 1e-12
            density /= density.sum(-1, keepdims=True)
            template = (template[..., None] * density[..., None, :]).reshape(*extent.shape[:2], -1)
        template = (1 - _FLOOR) * template + _FLOOR / bins
        return jnp.where(room.has_role(UNFOCUSED)[:, None], 1 / bins, template)

    def log_potential(self, x: Any, room: Room) -> Array:
        seen, p, own = x
        q = self.templates(room, p.shape[-1] // (2 if self.distance == "kl" else 1))

        def dot(other: Array) -> Array:
            return jnp.einsum("kg,kcg->kc", p, other)

        if self.distance == "expected":
            return seen[:, None] * jnp.log(dot(q) * q.shape[-1])
        if self.distance == "l2":
            squared = own[:, None] - 2 * dot(q) + (q * q).sum(-1)
        elif self.distance == "bhattacharyya":
            squared = 1 - dot(jnp.sqrt(q))
        else:
            cross = dot(jnp.concatenate([jnp.log(q), q], -1))
            squared = (own[:, None] - cross + (q * jnp.log(q)).sum(-1)) ** 2
        return seen[:, None] * (jnp.log(self.rate) - self.rate * squared)
