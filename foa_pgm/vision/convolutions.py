"""The convolutional network that the pose estimator and the face check share."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from foa_pgm.networks.layers import Layers, Shapes, Tap, dense

PIXELS = 48  # The side of the convolutions' input.
_CONVOLUTIONS = ((4, 2, 16), (3, 2, 32), (3, 1, 32), (3, 2, 64), (3, 1, 64), (3, 2, 96))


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
            x,
            jnp.asarray(weights),
            (stride, stride),
            "SAME",
            dimension_numbers=("NHWC", "HWIO", "NHWC"),
        )
        x = jax.nn.relu(tap(x) + bias)
    return dense(layers[len(_CONVOLUTIONS) :], x.reshape(len(x), -1), tap)


def _local_contrast(grey: NDArray) -> Array:
    """Broad shading says more about the lamps than about the head, so it is taken out."""
    blur = np.exp(-((np.subtract.outer(np.arange(PIXELS), np.arange(PIXELS)) / 4) ** 2) / 2)
    blur = (blur / blur.sum(1, keepdims=True)).astype(np.float32)
    level = jnp.log(grey.astype(jnp.float32) + 16)
    detail = level - blur @ level @ blur.T
    return detail / (blur @ jnp.abs(detail) @ blur.T + 0.03)
