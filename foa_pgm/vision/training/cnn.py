"""Training and adapting the default estimator."""

from collections.abc import Callable

import jax
import numpy as np
from jax import Array
from numpy.random import Generator
from numpy.typing import NDArray

from foa_pgm.networks.batches import BATCH, batches
from foa_pgm.networks.descent import descend
from foa_pgm.networks.layers import Layers, paired, untrained
from foa_pgm.networks.normalisation import folded, standardised

from ..convolutions import convolved
from ..pose.cnn import HINT_SHAPES, PIXEL_SHAPES, Cnn, from_hints, logits
from ..pose.estimator import Trainable
from .examples import Examples
from .loss import bin_loss


def train(examples: Examples, steps: int) -> Cnn:
    assert examples.hints is not None
    random = np.random.default_rng(0)
    draw = batches((examples.grey, examples.angles), random)
    pixels = descend(_loss_of(convolved), untrained(PIXEL_SHAPES, random), draw, steps, 6e-3)
    pixels = folded(convolved, pixels, batches((examples.grey,), random, 2048)()[0])
    hints = _hint_branch(examples.hints, examples.angles, steps, random)
    return Cnn("cnn", jax.tree.leaves([pixels, hints]))


def adapt(start: Trainable, examples: Examples, validation: Examples, biases_only: bool) -> Cnn:
    def loss(layers: Layers, grey: NDArray, hints: NDArray | None, angles: NDArray) -> Array:
        return bin_loss(logits(layers, grey, hints), angles)

    draw, rate = batches(examples, np.random.default_rng(0)), 3e-3 if biases_only else 1e-4
    layers = descend(loss, paired(start.arrays), draw, 200, rate, 0, validation, biases_only)
    return Cnn("cnn", jax.tree.leaves(layers))


def _hint_branch(hints: NDArray, angles: NDArray, steps: int, random: Generator) -> Layers:
    sample = hints[random.integers(len(hints), size=4096)].astype(np.float32)
    mean, scale = sample.mean(0), sample.std(0) + 0.3 * sample.std(0).mean()
    # Dropping half of the hints makes the answer an average of many weak cues.
    masks = (2 * random.integers(2, size=(1024, len(mean))) / scale).astype(np.float32)
    plain = batches((hints, angles), random)

    def draw() -> tuple:
        inputs, labels = plain()
        return (inputs - mean) * masks[random.integers(len(masks), size=BATCH)], labels

    layers = descend(_loss_of(from_hints), untrained(HINT_SHAPES, random), draw, steps, 3e-3)
    (weights, bias), *rest = folded(from_hints, layers, (sample - mean) / scale)
    return [(weights / scale[:, None], bias - (mean / scale) @ weights), *rest]


def _loss_of(branch: Callable) -> Callable[..., Array]:
    return lambda layers, inputs, angles: bin_loss(branch(layers, inputs, standardised), angles)
