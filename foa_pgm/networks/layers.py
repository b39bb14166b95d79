"""A network is a list of layers, and a function that applies them."""

from collections.abc import Callable, Sequence

import jax
import numpy as np
from jax import Array
from numpy.random import Generator
from numpy.typing import NDArray

type Values = NDArray | Array
type Layers = list[tuple[Values, Values]]  # The weights and biases of each layer.
type Shapes = Sequence[tuple[int, ...]]
type Tap = Callable[[Array], Array]  # May alter a hidden layer before its bias is added.


def untrained(shapes: Shapes, random: Generator) -> Layers:
    """Weights of these shapes that keep the size of their inputs, and biases of zero."""
    return [
        (random.normal(0, np.prod(s[:-1]) ** -0.5, s).astype("f4"), np.zeros(s[-1], "f4"))
        for s in shapes
    ]


def with_biases(shapes: Shapes) -> Shapes:
    return [shape for weights in shapes for shape in (weights, weights[-1:])]


def paired(arrays: Sequence[Values]) -> Layers:
    return list(zip(arrays[::2], arrays[1::2]))


def dense(layers: Layers, x: Array, tap: Tap) -> Array:
    """A hidden layer and an output layer."""
    (hidden, hidden_bias), (out, out_bias) = layers
    return jax.nn.relu(tap(x @ hidden) + hidden_bias) @ out + out_bias
