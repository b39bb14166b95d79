"""The built-in estimator, for when the pretrained one cannot be had.

Two branches are trained apart and pooled: convolutions on the pixels, and a narrow network on the
detector's hints. Given both at once, a network learns only the pixels, which fail in real rooms.
"""

import jax
import jax.numpy as jnp
from jax import Array
from numpy.typing import NDArray

from foa_pgm.networks.batches import in_batches
from foa_pgm.networks.layers import Layers, Shapes, Tap, dense, paired, with_biases

from ..closeup import grey_of, with_mirror_images
from ..convolutions import convolution_shapes, convolved
from ..detectors import Detector
from ..detectors.hints import HINTS
from .estimator import BINS, Trainable

PIXEL_SHAPES = convolution_shapes(160, 2 * len(BINS))
HINT_SHAPES = [(HINTS, 8), (8, 64), (64, 2 * len(BINS))]
_HINTS_WEIGHT = 0.6


class Cnn(Trainable):
    @staticmethod
    def shapes(kind: str) -> Shapes:
        return with_biases([*PIXEL_SHAPES, *HINT_SHAPES])

    def posteriors(self, evidence: NDArray, detector: Detector) -> NDArray:
        layers = jax.device_put(paired(self.arrays))

        def batch(crops: NDArray) -> Array:
            both = with_mirror_images(crops)
            return _posteriors(
                layers, grey_of(both), detector.hinter(both) if detector.hinter else None
            )

        return in_batches(batch, evidence, size=1 if len(evidence) == 1 else 16)


def from_hints(layers: Layers, hints: NDArray, tap: Tap = lambda x: x) -> Array:
    """Through a few linear summaries: too few to tell the training people apart."""
    weights, bias = layers[0]
    return dense(layers[1:], tap(jnp.asarray(hints, jnp.float32) @ weights) + bias, tap)


def logits(layers: Layers, grey: NDArray, hints: NDArray | None) -> Array:
    """(N, pan and tilt, BINS)."""
    pooled = convolved(layers[: len(PIXEL_SHAPES)], grey)
    if hints is not None:
        pooled += _HINTS_WEIGHT * (from_hints(layers[len(PIXEL_SHAPES) :], hints) - pooled)
    return pooled.reshape(len(grey), 2, -1)


@jax.jit
def _posteriors(layers: Layers, grey: NDArray, hints: NDArray | None) -> Array:
    plain, mirrored = jnp.split(logits(layers, grey, hints), 2)
    return jax.nn.softmax((plain + mirrored.at[:, 0].set(mirrored[:, 0, ::-1])) / 2)
