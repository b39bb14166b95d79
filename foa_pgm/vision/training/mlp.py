"""Training the thesis's perceptrons (4.3), and adapting them to another room (8.2.2)."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from foa_pgm.networks.batches import batches
from foa_pgm.networks.descent import descend
from foa_pgm.networks.layers import Layers, paired, untrained

from ..pose.estimator import Trainable
from ..pose.mlp import Mlp, activations, degrees, layer_shapes, retina
from .examples import Examples
from .loss import bin_loss

_DROPPED = 0.3  # Of the inputs, in each step, so that no one person is learned by heart.


def train(kind: str, examples: Examples, validation: Examples) -> Mlp:
    layers = untrained(layer_shapes(kind), np.random.default_rng(0))
    steps = int(np.clip(len(examples.angles) // 4, 300, 5000))
    return _fitted(kind, layers, examples, validation, steps, 2e-3, 0.05, False)


def adapt(start: Trainable, examples: Examples, validation: Examples, biases_only: bool) -> Mlp:
    rate = 1e-2 if biases_only else 3e-4
    return _fitted(
        start.kind, paired(start.arrays), examples, validation, 400, rate, 0, biases_only
    )


def _fitted(
    kind: str,
    layers: Layers,
    examples: Examples,
    validation: Examples,
    steps: int,
    rate: float,
    decay: float,
    biases_only: bool,
) -> Mlp:
    def loss(layers: Layers, inputs: NDArray, angles: NDArray) -> Array:
        outputs = activations(layers, inputs)
        if kind.endswith("classes"):
            return bin_loss(outputs, angles)
        return jnp.hypot((degrees(outputs) - angles) / 30, 0.17).mean()  # Labels have outliers.

    given, held = ((retina(part.grey, kind), part.angles) for part in (examples, validation))
    random = np.random.default_rng(0)
    plain, kept = batches(given, random), random.random((1024, given[0].shape[1])) > _DROPPED

    def draw() -> tuple:
        inputs, angles = plain()
        scale = kept[random.integers(len(kept), size=len(inputs))] / np.float32(1 - _DROPPED)
        return (inputs - np.float32(127.5)) * scale + 127.5, angles

    return Mlp(
        kind, jax.tree.leaves(descend(loss, layers, draw, steps, rate, decay, held, biases_only))
    )
