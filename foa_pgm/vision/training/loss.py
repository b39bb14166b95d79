"""How far a posterior over bins of pan and tilt is from a label."""

import jax
import jax.numpy as jnp
import optax
from jax import Array
from numpy.typing import NDArray

from ..pose.estimator import BINS

_LABEL_SPREAD = 7.0  # Degrees.


def bin_loss(logits: Array, angles: NDArray) -> Array:
    """Against a Gaussian around each label."""
    logits = logits.reshape(len(logits), 2, -1)
    wanted = jax.nn.softmax(-(((angles[..., None] - BINS) / _LABEL_SPREAD) ** 2) / 2)
    # Cross-entropy alone does not know that neighbouring bins are alike.
    moved = jnp.abs(jnp.cumsum(jax.nn.softmax(logits) - wanted, axis=-1)).sum(-1)
    return (optax.softmax_cross_entropy(logits, wanted) + moved).mean()
