"""What a factor may know of the scene."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import xarray as xr
from jax import Array
from numpy.typing import NDArray

from foa_pgm.scene.scene import UNFOCUSED

FALLBACK_ROLE = "object"


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Room:
    """K people and the C candidates for their focus, by role and never by name.

    Attributes:
        allowed: (K, C): who can look at what.
        own: (K,): each person's own index among the candidates.
        slots: (K, M): the candidate in each of a person's slots, which inference works on.
        filled: (K, M): the slots that are not padding.
        fixed: The meeting's numbers that do not vary with time, such as `direction`.
        roles: Each candidate's role.
        step: Seconds in a frame.
    """

    allowed: NDArray
    own: NDArray
    slots: NDArray
    filled: NDArray
    fixed: dict[str, NDArray]
    roles: tuple[str, ...] = field(metadata={"static": True})
    step: float = field(metadata={"static": True})

    @classmethod
    def of(cls, meeting: xr.Dataset, step: float) -> Room:
        allowed = meeting["allowed"].values
        slots = np.argsort(~allowed, axis=1, kind="stable")[:, : allowed.sum(1).max()]
        own = meeting.indexes["candidate"].get_indexer(meeting["person"].values)
        roles = tuple(map(str, meeting["role"].values))
        fixed = {
            str(name): variable.values
            for name, variable in meeting.variables.items()
            if "time" not in variable.dims and variable.dtype.kind in "fiub"
        }
        return cls(allowed, own, slots, np.take_along_axis(allowed, slots, 1), fixed, roles, step)

    def has_role(self, role: str) -> NDArray:
        """(C,): which candidates have this role."""
        return np.array(self.roles) == role

    def by_role(self, values: Mapping[str, Any]) -> Array:
        """(C, ...): each candidate's entry. A role without one takes that of `object`."""
        return jnp.array([values.get(role, values[FALLBACK_ROLE]) for role in self.roles])

    def shared_targets(self) -> Array:
        """(K, M): each slot's candidate, or -1. Being unfocused together is not sharing a focus."""
        named = jnp.where(self.has_role(UNFOCUSED), -1, jnp.arange(len(self.roles)))
        return jnp.where(self.filled, named[self.slots], -1)


def group_sizes(targets: Any, filled: Any, numpy: Any) -> Any:
    """(M,) * K: the size of the largest group on one target; 0 where a slot is padding."""
    targets, sizes = numpy.meshgrid(*targets, indexing="ij", sparse=True), 1
    for one in targets:
        sizes = numpy.maximum(sizes, sum((one == other) & (one >= 0) for other in targets))
    for own in numpy.meshgrid(*filled, indexing="ij", sparse=True):
        sizes = sizes * own
    return sizes
