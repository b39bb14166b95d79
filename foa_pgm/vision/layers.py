"""The pieces that the small networks share."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from .stored import Shapes

PIXELS = 48  # The side of the convolutions' input.
_CONVOLUTIONS = ((4, 2, 16), (3, 2, 32), (3, 1, 32), (3, 2, 64), (3, 1, 64), (3, 2, 96))

Layers = list[tuple[Any, Any]]  # The weights and biases of each layer.
Tap = Callable[[Array], Array]  # May alter a hidden layer before its bias is added.


def with_biases(shapes: Shapes) -> Shapes:
    return [shape for weights in shapes for shape in (weights, weights[-1:])]


def paired(arrays: Sequence[NDArray]) -> Layers:
    return list(zip(arrays[::2], arrays[1::2]))


def convolution_shapes(hidden: int, outputs: int) -> Shapes:
    shapes: list[tuple[int, ...]] = []
    channels, side = 1, PIXELS
    for kernel, stride, width in _CONVOLUTIONS:
        shapes.append((kernel, kernel, channels, width))
        channels, side = width, side // stride
    return [*shapes, (side * side * channels, hidden), (hidden, outputs)]


def convolved(layers: Layers, grey: NDArray, tap: Tap = lambda x: x) -> Array:
    """(N, outputs), from pictures (N, PIXELS, PIXELS)."""
    x = _local_contrast(grey)[..., None]
    for (weights, bias), (_, stride, _) in zip(layers, _CONVOLUTIONS):
        x = jax.lax.conv_general_dilated(
            x, weights, (stride, stride), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
        )
        x = jax.nn.relu(tap(x) + bias)
    return dense(layers[len(_CONVOLUTIONS) :], x.reshape(len(x), -1), tap)


def dense(layers: Layers, x: Array, tap: Tap) -> Array:
    (hidden, hidden_bias), (out, out_bias) = layers
    return jax.nn.relu(tap(x @ hidden) + hidden_bias) @ out + out_bias


def in_batches(function: Callable[[NDArray], Any], rows: NDArray, size: int) -> NDArray:
    """Always `size` rows at a time, so that it is compiled once. There must be a row."""
    picks = np.arange(-(-len(rows) // size) * size).clip(max=len(rows) - 1).reshape(-1, size)
    return np.concatenate([function(rows[pick]) for pick in picks])[: len(rows)]


def _local_contrast(grey: NDArray) -> Array:
    """Broad shading says more about the lamps than about the head, so it is taken out."""
    blur = np.exp(-((np.subtract.outer(np.arange(PIXELS), np.arange(PIXELS)) / 4) ** 2) / 2)
    blur = (blur / blur.sum(1, keepdims=True)).astype(np.float32)
    level = jnp.log(grey.astype(jnp.float32) + 16)
    detail = level - blur @ level @ blur.T
    return detail / (blur @ jnp.abs(detail) @ blur.T + 0.03)
