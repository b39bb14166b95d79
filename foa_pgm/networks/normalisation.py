"""Batch normalisation while training, folded into the weights afterwards."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array
from numpy.typing import NDArray

from .layers import Layers, Tap


def standardised(x: Array) -> Array:
    """Batch normalisation, as a `Tap`."""
    mean, deviation = _moments(x)
    return (x - mean) / deviation


def folded(
    branch: Callable[[Layers, NDArray, Tap], Array], layers: Layers, inputs: NDArray
) -> Layers:
    """Layers that need no batch normalisation, and give what these do with it."""
    moments = []

    def tap(x: Array) -> Array:
        moments.append(_moments(x))
        return standardised(x)

    branch(layers, inputs, tap)
    plain = [(w / scale, b - mean / scale) for (w, b), (mean, scale) in zip(layers, moments)]
    return [*plain, layers[-1]]


def _moments(x: Array) -> tuple[Array, Array]:
    rows = x.reshape(-1, x.shape[-1])
    even = jnp.full(len(rows), 1 / len(rows))  # As a product, XLA sums far faster.
    mean = even @ rows
    return mean, jnp.sqrt(jnp.abs(even @ rows**2 - mean**2) + 1e-5)
