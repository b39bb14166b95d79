"""Running a factor's `recall` over a whole meeting."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from foa_pgm.inference import pad_to_bucket

from .factor import Factor
from .room import Room


def blank_memory(factor: Factor, x: Any, room: Room) -> Any:
    """Zeros, in the shape that `recall` gives from an empty dict."""
    shapes = jax.eval_shape(lambda x: factor.recall({}, x, room)[0], x)
    return jax.tree.map(lambda one: jnp.zeros(one.shape, one.dtype), shapes)


def fading(step: float, seconds: float, age: Any) -> Any:
    """What a step leaves of a running sum. Early guesses are the worst, and so fade faster."""
    return jnp.exp(-step / jnp.minimum(seconds, 2 * age + 20))


def recalled(factor: Factor, features: Any, room: Room) -> Any:
    if type(factor).recall is Factor.recall:
        return features
    length = len(jax.tree.leaves(features)[0])
    result = _scan(factor, jax.tree.map(pad_to_bucket, features), room)
    return jax.tree.map(lambda array: np.asarray(array)[:length], result)


@jax.jit
def _scan(factor: Factor, features: Any, room: Room) -> Any:
    memory = blank_memory(factor, jax.tree.map(lambda array: array[0], features), room)
    return jax.lax.scan(partial(factor.recall, room=room), memory, features)[1]
