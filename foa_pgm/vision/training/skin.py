"""Fitting the skin detector's colour model and its face check."""

from collections.abc import Sequence

import cv2
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from numpy.random import Generator
from numpy.typing import NDArray

from foa_pgm.networks.batches import batches
from foa_pgm.networks.descent import descend
from foa_pgm.networks.layers import Layers, untrained
from foa_pgm.networks.normalisation import folded, standardised

from ..convolutions import convolved
from ..detectors import Detector
from ..detectors.skin import CHECK_SHAPES, SkinDetector, check_input
from ..lens import VIEW
from ..skin_colour import SkinColour, cheeks
from .augment import Portrait, clutter
from .examples import sightings


def train(
    portraits: Sequence[Portrait], copies: int, steps: int, teacher: Detector
) -> SkinDetector:
    """The `teacher` says where each face is."""
    random, colours, rows = np.random.default_rng(0), [], []
    for views, faces, _ in sightings(portraits, copies, 1, teacher, random):
        for view, box in zip(views, faces.box):
            colours.append(_more_saturated(cheeks(view, box)[::20], random))
            for spread in (0.05, 0.22):
                miss = random.normal(0, spread, 3).clip(-0.55, 0.55)
                height = box[2] / np.exp(miss[2])
                tried = np.array([*(box[:2] - height * miss[:2]), height])
                rows.append((check_input(view, tried), True, miss))
            rows += [(_no_face(view, box, random), False, np.zeros(3)) for _ in range(2)]
    grey, *labels = map(np.array, zip(*rows))

    def loss(layers: Layers, grey: NDArray, face: NDArray, miss: NDArray) -> Array:
        outputs = convolved(layers, grey, standardised)
        placing = jnp.abs(outputs[:, 1:] - miss).sum(1) * face
        return (optax.sigmoid_binary_cross_entropy(outputs[:, 0], face) + 3 * placing).mean()

    draw = batches((grey, *(label.astype(np.float32) for label in labels)), random)
    layers = descend(loss, untrained(CHECK_SHAPES, random), draw, steps, 6e-3)
    layers = folded(convolved, layers, batches((grey,), random, 2048)()[0])
    return SkinDetector(SkinColour.of(np.vstack(colours)), layers)


def _more_saturated(pixels: NDArray, random: Generator) -> NDArray:
    """Cameras differ most in how strong they make colours, and a studio's may be pale."""
    grey = pixels.mean(1, keepdims=True)
    return (grey + (pixels - grey) * random.uniform(1, 2.2)).clip(0, 255)


def _no_face(view: NDArray, box: NDArray, random: Generator) -> NDArray:
    """Part of a person, a face on its side, or a heap of things."""
    kind = random.integers(5)
    if kind == 0:
        part = np.array([*random.uniform(12, VIEW - 12, 2), random.uniform(10, 24)])
        return check_input(view, part)
    if kind == 1:
        return np.rot90(check_input(view, box), int(random.integers(1, 4)))
    return check_input(_heap(view, random), box)


def _heap(view: NDArray, random: Generator) -> NDArray:
    """Shapes of all sizes lying over one another, as in real pictures, with folds and print."""
    heap = (255 * clutter(random).clip(0, 1)).astype(np.uint8)
    for size in np.sort(70 * random.random(random.integers(3, 25)) ** 2)[::-1] + 3:
        place, ink = random.normal(VIEW / 2, 16, 2), [random.uniform(10, 240)] * 3
        if random.random() < 0.1:
            word = "".join(map(chr, random.integers(48, 123, 4)))
            cv2.putText(heap, word, (place - 10).astype(int).tolist(), 0, size / 70 + 0.2, ink)
        else:
            shape = place.tolist(), (size, size * random.uniform(0.1, 1)), random.uniform(0, 180)
            cv2.ellipse(heap, shape, ink, -1)
    heap = cv2.GaussianBlur(heap, (0, 0), random.uniform(0.5, 2.5))
    texture, share = np.ascontiguousarray(np.rot90(view, random.choice([1, 3]))), random.random()
    noise = random.normal(0, random.uniform(0, 8), (VIEW, VIEW, 1))
    return (heap * (1 - share / 2) + texture * share / 2 + noise).clip(0, 255).astype(np.uint8)
