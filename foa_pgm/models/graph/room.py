"""What a factor may know of the scene."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import jax
import jax.numpy as jnp
import numpy as np
import xarray as xr
from jax import Array
from numpy.typing import NDArray

FALLBACK_ROLE = "object"


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Room:
    """K people and the C candidates for their focus, by role and never by name.

    Attributes:
        allowed: (K, C): who can look at what.
        own: (K,): each person's own index among the candidates.
        fixed: The meeting's numbers that do not vary with time, such as `direction`.
        roles: Each candidate's role.
        step: Seconds in a frame.
    """

    allowed: NDArray
    own: NDArray
    fixed: dict[str, NDArray]
    roles: tuple[str, ...] = field(metadata={"static": True})
    step: float = field(metadata={"static": True})

    @classmethod
    def of(cls, meeting: xr.Dataset, step: float) -> Room:
        own = meeting.indexes["candidate"].get_indexer(meeting["person"].values)
        roles = tuple(map(str, meeting["role"].values))
        fixed = {
            str(name): variable.values
            for name, variable in meeting.variables.items()
            if "time" not in variable.dims and variable.dtype.kind in "fiub"
        }
        return cls(meeting["allowed"].values, own, fixed, roles, step)

    def has_role(self, role: str) -> NDArray:
        """(C,): which candidates have this role."""
        return np.array(self.roles) == role

    def by_role(self, values: Mapping[str, object]) -> Array:
        """(C, ...): each candidate's entry. A role without one takes that of `object`."""
        return jnp.array([values.get(role, values[FALLBACK_ROLE]) for role in self.roles])
