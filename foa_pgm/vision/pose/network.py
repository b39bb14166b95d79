"""From a face to a posterior over pan and tilt.

Two branches are trained apart and pooled: convolutions on the pixels, and a narrow network on the
detector's hints. Trained together, the pixels win in the studio and fail outside it.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from ..closeup import SIDE, Crops
from ..detector import Detector
from .hints import Hinter

BINS = np.arange(-90, 91, 15.0)  # For pan and for tilt.
PIXELS = 48
CONVOLUTIONS = ((4, 2, 16), (3, 2, 32), (3, 1, 32), (3, 2, 64), (3, 1, 64), (3, 2, 96))
SHIPPED = Path(__file__).with_name("weights.npz")
_HINTS_WEIGHT, _BATCH = 0.6, 16

Layers = list[tuple[Any, Any]]  # The weights and biases of each layer.
Tap = Callable[[Array], Array]  # May alter a hidden layer before its bias is added.


class Inputs(NamedTuple):
    """Each face, and after them all each mirror image."""

    grey: NDArray  # (2 N, PIXELS, PIXELS)
    hints: NDArray | None  # (2 N, HINTS)

    @classmethod
    def of(cls, crops: Crops, hinter: Hinter | None) -> "Inputs":
        both = Crops(*map(np.concatenate, zip(crops, crops.mirrored())))
        middle = slice((SIDE - PIXELS) // 2, (SIDE + PIXELS) // 2)
        grey = both.images[:, middle, middle] @ np.array([0.114, 0.587, 0.299], "f4")
        return cls(grey.astype(np.uint8), hinter(both) if hinter else None)


class Weights(NamedTuple):
    pixels: Layers
    hints: Layers

    @classmethod
    def load(cls, path: Path) -> "Weights":
        with np.load(path) as file:
            arrays = [file[f"arr_{i}"].astype(np.float32) for i in range(len(file) - 1)]
        layers = list(zip(arrays[::2], arrays[1::2]))
        return cls(layers[: len(CONVOLUTIONS) + 2], layers[len(CONVOLUTIONS) + 2 :])

    def save(self, path: Path, credit: str) -> None:
        np.savez_compressed(
            path, *(np.asarray(a, "f2") for a in jax.tree.leaves(self)), credit=credit
        )


class PoseNetwork:
    """Angles are relative to the line from the face to the lens."""

    def __init__(self, detector: Detector, weights: Path = SHIPPED) -> None:
        self._weights = jax.device_put(Weights.load(weights))
        self._hinter = Hinter(detector.model) if detector.is_known else None

    def posteriors(self, crops: Crops) -> NDArray:
        """(N, pan and tilt, BINS)."""
        count = len(crops.images)
        size = 1 if count == 1 else _BATCH
        rows = np.arange(-(-count // size) * size).clip(max=count - 1).reshape(-1, size)
        batches = [_posteriors(self._weights, Inputs.of(crops.take(r), self._hinter)) for r in rows]
        return np.concatenate([np.zeros((0, 2, len(BINS)), "f4"), *batches])[:count]


def estimates(posteriors: NDArray) -> NDArray:
    """The posterior's mean near its median, so that a far, faint second mode does not pull it."""
    median = BINS[(posteriors.cumsum(-1) >= 0.5).argmax(-1)]
    near = posteriors * (np.abs(BINS - median[..., None]) <= 30)
    return near @ BINS / near.sum(-1)


def from_pixels(layers: Layers, grey: NDArray, tap: Tap = lambda x: x) -> Array:
    """Logits (N, pan and tilt, BINS)."""
    x = _local_contrast(grey)[..., None]
    for (weights, bias), (_, stride, _) in zip(layers, CONVOLUTIONS):
        x = jax.lax.conv_general_dilated(
            x, weights, (stride, stride), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
        )
        x = jax.nn.relu(tap(x) + bias)
    return _head(layers[len(CONVOLUTIONS) :], x.reshape(len(x), -1), tap)


def from_hints(layers: Layers, hints: NDArray, tap: Tap = lambda x: x) -> Array:
    """The same, through a few linear summaries: too few to tell the training people apart."""
    weights, bias = layers[0]
    return _head(layers[1:], tap(jnp.asarray(hints, jnp.float32) @ weights) + bias, tap)


def _head(layers: Layers, x: Array, tap: Tap) -> Array:
    (hidden, hidden_bias), (out, out_bias) = layers
    return (jax.nn.relu(tap(x @ hidden) + hidden_bias) @ out + out_bias).reshape(len(x), 2, -1)


def _local_contrast(grey: NDArray) -> Array:
    """Broad shading says more about the lamps than about the head, so it is taken out."""
    blur = np.exp(-((np.subtract.outer(np.arange(PIXELS), np.arange(PIXELS)) / 4) ** 2) / 2)
    blur = (blur / blur.sum(1, keepdims=True)).astype(np.float32)
    level = jnp.log(grey.astype(jnp.float32) + 16)
    detail = level - blur @ level @ blur.T
    return detail / (blur @ jnp.abs(detail) @ blur.T + 0.03)


@jax.jit
def _posteriors(weights: Weights, inputs: Inputs) -> Array:
    logits = from_pixels(weights.pixels, inputs.grey)
    if inputs.hints is not None:
        logits += _HINTS_WEIGHT * (from_hints(weights.hints, inputs.hints) - logits)
    plain, mirrored = jnp.split(logits, 2)
    return jax.nn.softmax((plain + mirrored.at[:, 0].set(mirrored[:, 0, ::-1])) / 2)
