"""Fitting the skin detector's colour model and its face check."""

from collections.abc import Sequence

import cv2
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from numpy.random import Generator
from numpy.typing import NDArray

from ..detectors import Detector
from ..detectors.skin import CHECK_SHAPES, SkinDetector, check_input
from ..layers import Layers, convolved
from ..lens import VIEW
from ..skin_colour import SkinColour, cheeks
from .augment import Portrait, clutter
from .descent import batches, descend, folded, standardised, untrained
from .examples import sightings

_ON_FACE = 0.22  # The largest miss, in face heights or log height, that still counts as a face.


def train(
    portraits: Sequence[Portrait], copies: int, steps: int, teacher: Detector
) -> SkinDetector:
    """The `teacher` says where each face is."""
    random, colours, rows = np.random.default_rng(0), [], []
    for views, faces, _ in sightings(portraits, copies, 1, teacher, random):
        for view, box in zip(views, faces.box):
            colours.append(_more_saturated(cheeks(view, box)[::20], random))
            for spread in (0.05, 0.25):
                miss = random.normal(0, spread, 3).clip(-0.55, 0.55)
                height = box[2] / np.exp(miss[2])
                tried = np.array([*(box[:2] - height * miss[:2]), height])
                rows.append((check_input(view, tried), np.abs(miss).max() < _ON_FACE, miss, True))
            rows.append((_no_face(view, box, random), False, np.zeros(3), False))
    grey, *labels = map(np.array, zip(*rows))

    def loss(layers: Layers, grey: NDArray, face: NDArray, miss: NDArray, near: NDArray) -> Array:
        outputs = convolved(layers, grey, standardised)
        placing = jnp.abs(outputs[:, 1:] - miss).sum(1) * near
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
    """Part of a person, a face on its side, or things with the outline or texture of one."""
    kind = random.integers(4)
    if kind == 0:
        part = np.array([*random.uniform(12, VIEW - 12, 2), random.uniform(10, 24)])
        return check_input(view, part)
    if kind == 1:
        return np.rot90(check_input(view, box), int(random.integers(1, 4)))
    things = (255 * clutter(random).clip(0, 1)).astype(np.uint8)
    shade, turn = random.uniform(60, 230), random.uniform(0, 180)
    cv2.ellipse(
        things, (box[:2].tolist(), random.uniform(20, 60, 2).tolist(), turn), [shade] * 3, -1
    )
    for _ in range(random.integers(7)):  # Fingers, or print.
        start = box[:2] + random.normal(0, 12, 2)
        end = start + random.uniform(4, 30) * np.array([np.cos(turn), np.sin(turn)])
        ink = [shade * random.uniform(0.2, 1.2)] * 3
        if kind == 2:
            cv2.line(
                things,
                start.astype(int).tolist(),
                end.astype(int).tolist(),
                ink,
                int(random.integers(1, 8)),
            )
        else:
            word = "".join(map(chr, random.integers(48, 123, 4)))
            cv2.putText(
                things, word, (start - 10).astype(int).tolist(), 0, random.uniform(0.2, 0.7), ink
            )
    return check_input(cv2.GaussianBlur(things, (0, 0), random.uniform(0.5, 1.8)), box)
