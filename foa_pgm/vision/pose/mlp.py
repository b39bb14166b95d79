"""Perceptrons on histogram-normalised and edge images (Stiefelhagen, chapter 4).

A kind is "mlp INPUTS OUTPUTS", with a key of each table below.
"""

from functools import partial

import cv2
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray
from scipy.special import softmax

from foa_pgm.networks.batches import in_batches
from foa_pgm.networks.layers import Layers, Shapes, Values, paired, with_biases

from ..closeup import grey_of, with_mirror_images
from ..detectors import Detector
from .estimator import BINS, Trainable, logits_around

KINDS = {"mlp": "mlp both separate", "mlp-classes": "mlp both classes"}
_INPUTS = {"histogram": 600, "edges": 1200, "both": 1800, "large": 36 * 54}
_OUTPUTS = {"separate": (1, 1), "joint": (2,), "classes": (len(BINS), len(BINS))}  # By network.
_HIDDEN = 80
_EDGE = 140  # Sobel's response, on the normalised image.


class Mlp(Trainable):
    @staticmethod
    def shapes(kind: str) -> Shapes:
        return with_biases(layer_shapes(kind))

    def posteriors(self, evidence: NDArray, detector: Detector) -> NDArray:
        return self.from_grey(grey_of(with_mirror_images(evidence)))

    def from_grey(self, grey: NDArray) -> NDArray:
        """Pooled over each face and, in the second half of `grey`, its mirror image."""
        layers = jax.device_put(paired(self.arrays))
        answers = in_batches(partial(_compiled, layers), retina(grey, self.kind), size=16)
        logits = answers.reshape(len(answers), 2, -1)
        if not self.kind.endswith("classes"):
            logits = logits_around(np.asarray(degrees(logits))[..., 0])
        plain, mirrored = np.split(logits, 2)
        return softmax((plain + np.stack([mirrored[:, 0, ::-1], mirrored[:, 1]], 1)) / 2, axis=-1)


def layer_shapes(kind: str) -> Shapes:
    _, inputs, outputs = kind.split()
    return [
        s for count in _OUTPUTS[outputs] for s in ((_INPUTS[inputs], _HIDDEN), (_HIDDEN, count))
    ]


def retina(grey: NDArray, kind: str) -> NDArray:
    """(N, inputs), from 0 to 255."""
    inputs, rows = kind.split()[1], []
    for picture in grey:
        face = cv2.equalizeHist(np.ascontiguousarray(picture[1:-1, 6:-6]))
        images = [] if inputs == "edges" else [face]
        if inputs in ("edges", "both"):
            slopes = (cv2.Sobel(face, cv2.CV_16S, *order) for order in ((0, 1), (1, 0)))
            images += [255 * (np.abs(slope) > _EDGE).astype(np.uint8) for slope in slopes]
        size = (36, 54) if inputs == "large" else (20, 30)
        rows.append(np.ravel([cv2.resize(a, size, interpolation=cv2.INTER_AREA) for a in images]))
    return np.array(rows)


def activations(layers: Layers, inputs: NDArray) -> Array:
    """Of every network's output units, before their sigmoid."""
    x = inputs.astype(jnp.float32) / 255 - 0.5
    pairs = zip(layers[::2], layers[1::2])
    return jnp.hstack([jax.nn.sigmoid(x @ w + b) @ out + bias for (w, b), (out, bias) in pairs])


def degrees(activation: Values) -> Array:
    """The sigmoid reaches a little beyond ±90°, so that a profile does not saturate it."""
    return 210 * (jax.nn.sigmoid(activation) - 0.5)


_compiled = jax.jit(activations)
