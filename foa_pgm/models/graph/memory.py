"""Running a factor's `recall` over a whole meeting."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from foa_pgm.inference import pad_to_bucket

from .factor import Factor, Features, Recalling
from .room import Room


def recall(factor: Factor, memory: Features, x: Features, room: Room) -> tuple[Features, Features]:
    return factor.recall(memory, x, room) if isinstance(factor, Recalling) else (memory, x)


def blank_memory(factor: Factor, x: Features, room: Room) -> Features:
    """Zeros, in the shape that `recall` gives from an empty dict."""
    shapes = jax.eval_shape(lambda x: recall(factor, {}, x, room)[0], x)
    return jax.tree.map(lambda one: jnp.zeros(one.shape, one.dtype), shapes)


def fading(step: float, seconds: float, age: Array) -> Array:
    """What a step leaves of a running sum. Early guesses are the worst, and so fade faster."""
    return jnp.exp(-step / jnp.minimum(seconds, 2 * age + 20))


def recalled(factor: Factor, features: Features, room: Room) -> Features:
    if not isinstance(factor, Recalling):
        return features
    length = len(jax.tree.leaves(features)[0])
    result = _scan(factor, jax.tree.map(pad_to_bucket, features), room)
    return jax.tree.map(lambda array: np.asarray(array)[:length], result)


@jax.jit
def _scan(factor: Factor, features: Features, room: Room) -> Features:
    memory = blank_memory(factor, jax.tree.map(lambda array: array[0], features), room)
    return jax.lax.scan(partial(recall, factor, room=room), memory, features)[1]
