"""The poses that a person keeps coming back to, before anything is known of their meaning."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

_CLUSTERS, _PROBES = 8, 64
_NEAR = 4  # Degrees over which density is taken.
_LEAST_REACH, _REACH = 6, 3  # Of a cluster: in degrees, and in typical misses.


class Clusters(NamedTuple):
    """J of them, the densest first."""

    centre: Array  # (J, 2)
    claim: Array  # (J, N): how far each frame belongs to it


def find_clusters(pose: Array, weight: Array, steadiness: Array) -> Clusters:
    """From poses (2, N). A miss in pan or tilt counts as much as its `steadiness` (2, N)."""

    def squared_gaps(centres: Array) -> Array:
        gaps = (pose - centres[..., None]) * steadiness
        return gaps[..., 0, :] ** 2 + gaps[..., 1, :] ** 2

    # Probes are spread by weight, so that a few labelled frames get their share.
    probes = jnp.searchsorted(weight.cumsum(), (np.arange(_PROBES) + 0.5) / _PROBES * weight.sum())
    places = pose.T.at[probes].get(mode="clip")
    nearness = jnp.exp(-squared_gaps(places) / (2 * _NEAR**2))

    def next_cluster(left: Array, _: object) -> tuple[Array, Clusters]:
        centre, variance = places[(nearness @ (left * weight)).argmax()], jnp.array(_NEAR**2)
        for _ in range(3):
            gaps = squared_gaps(centre)
            near = left * weight * jnp.exp(-gaps / (4 * variance)) + 1e-12
            centre = pose @ near / near.sum()
            variance = (0.75 * gaps @ near / near.sum()).clip(1, 12**2)
        reach = jnp.maximum(_REACH**2 * variance, _LEAST_REACH**2)
        claim = left / (1 + (squared_gaps(centre) / reach) ** 4)
        return left - claim, Clusters(centre, claim)

    return lax.scan(next_cluster, jnp.ones_like(weight), length=_CLUSTERS)[1]
