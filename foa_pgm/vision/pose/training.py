"""Training the pose network with optax, on portraits that the detector has looked at."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from numpy.random import Generator
from numpy.typing import NDArray

from ..closeup import Crops
from ..detector import Detector
from .augment import Portrait, augmented, dress
from .hints import HINTS, Hinter
from .network import BINS, CONVOLUTIONS, PIXELS, Inputs, Layers, Weights, from_hints, from_pixels

_BATCH = 64
_HIDDEN, _SUMMARIES, _HINTS_HIDDEN = 160, 8, 64
_LABEL_SPREAD = 7.0  # Degrees.


class Examples(NamedTuple):
    grey: NDArray
    hints: NDArray
    angles: NDArray  # (N, pan and tilt)

    @classmethod
    def drawn(cls, portraits: Sequence[Portrait], copies: int, seed: int) -> "Examples":
        """Boxes and landmarks come from the detector, so that they err as they will in use."""
        random, detector, parts = np.random.default_rng(seed), Detector(), []
        hinter, pans = Hinter(detector.model), np.array([one.angles[0] for one in portraits])
        for portrait in portraits:
            others = random.choice(np.flatnonzero(np.abs(pans - portrait.angles[0]) <= 15), copies)
            views, angles = zip(*(augmented(portrait, portraits[i], random) for i in others))
            faces = detector.in_views(list(views))
            for view, box, landmarks in zip(views, faces.box, faces.landmarks):
                if landmarks.any() and random.random() < 0.7:
                    dress(view, box[:2] + box[2] * landmarks, random)
            faces.box[:] += random.normal(0, [0.7, 0.7, 1], faces.box.shape)
            grey, hints = Inputs.of(Crops.of(list(views), faces), hinter)
            both = np.vstack([angles, np.multiply(angles, [-1, 1])]).astype(np.float32)
            parts.append(cls(grey, np.asarray(hints), both))
        return cls.pooled(parts)

    @classmethod
    def pooled(cls, parts: Sequence["Examples"]) -> "Examples":
        return cls(*map(np.concatenate, zip(*parts)))


def train(examples: Examples, steps: int, seed: int = 0) -> Weights:
    random = np.random.default_rng(seed)
    return Weights(_pixel_branch(examples, steps, random), _hint_branch(examples, steps, random))


def _pixel_branch(examples: Examples, steps: int, random: Generator) -> Layers:
    shapes: list[tuple[int, ...]] = []
    channels, side = 1, PIXELS
    for kernel, stride, width in CONVOLUTIONS:
        shapes.append((kernel, kernel, channels, width))
        channels, side = width, side // stride
    shapes += [(side * side * channels, _HIDDEN), (_HIDDEN, 2 * len(BINS))]

    def batch(rows: NDArray) -> NDArray:
        return examples.grey[rows]

    layers = _fitted(from_pixels, shapes, batch, examples.angles, steps, 6e-3, random)
    return _folded(from_pixels, layers, batch(random.integers(len(examples.angles), size=2048)))


def _hint_branch(examples: Examples, steps: int, random: Generator) -> Layers:
    sample = examples.hints[random.integers(len(examples.angles), size=4096)].astype(np.float32)
    mean, scale = sample.mean(0), sample.std(0) + 0.3 * sample.std(0).mean()
    # Dropping half of the hints makes the answer an average of many weak cues.
    masks = (2 * random.integers(2, size=(1024, HINTS)) / scale).astype(np.float32)

    def batch(rows: NDArray) -> NDArray:
        return (examples.hints[rows] - mean) * masks[random.integers(len(masks), size=len(rows))]

    shapes = [(HINTS, _SUMMARIES), (_SUMMARIES, _HINTS_HIDDEN), (_HINTS_HIDDEN, 2 * len(BINS))]
    layers = _fitted(from_hints, shapes, batch, examples.angles, steps, 3e-3, random)
    (weights, bias), *rest = _folded(from_hints, layers, (sample - mean) / scale)
    return [(weights / scale[:, None], bias - (mean / scale) @ weights), *rest]


def _fitted(
    branch: Callable,
    shapes: Sequence[tuple[int, ...]],
    batch: Callable[[NDArray], NDArray],
    angles: NDArray,
    steps: int,
    learning_rate: float,
    random: Generator,
) -> Layers:
    schedule = optax.warmup_cosine_decay_schedule(0, learning_rate, steps // 20, steps)
    optimiser = optax.adamw(schedule, weight_decay=0.08)

    def loss(layers: Layers, inputs: NDArray, angles: NDArray) -> Array:
        wanted = jax.nn.softmax(-(((angles[..., None] - BINS) / _LABEL_SPREAD) ** 2) / 2)
        predicted = branch(layers, inputs, _standardised)
        # Cross-entropy alone does not know that neighbouring bins are alike.
        moved = jnp.abs(jnp.cumsum(jax.nn.softmax(predicted) - wanted, axis=-1)).sum(-1)
        return (optax.softmax_cross_entropy(predicted, wanted) + moved).mean()

    @jax.jit
    def step(layers: Layers, state: Any, inputs: NDArray, angles: NDArray) -> tuple[Any, Any]:
        updates, state = optimiser.update(jax.grad(loss)(layers, inputs, angles), state, layers)
        return optax.apply_updates(layers, updates), state

    layers = [
        (random.normal(0, np.prod(s[:-1]) ** -0.5, s).astype("f4"), np.zeros(s[-1], "f4"))
        for s in shapes
    ]
    state = optimiser.init(layers)
    for rows in random.integers(len(angles), size=(steps, _BATCH)):
        layers, state = step(layers, state, batch(rows), angles[rows])
    return layers


def _moments(x: Array) -> tuple[Array, Array]:
    rows = x.reshape(-1, x.shape[-1])
    even = jnp.full(len(rows), 1 / len(rows))  # As a product, XLA sums far faster.
    mean = even @ rows
    return mean, jnp.sqrt(jnp.abs(even @ rows**2 - mean**2) + 1e-5)


def _standardised(x: Array) -> Array:
    mean, deviation = _moments(x)
    return (x - mean) / deviation


def _folded(branch: Callable, layers: Layers, inputs: NDArray) -> Layers:
    """Layers that need no batch normalisation, and give what these do with it."""
    moments = []

    def tap(x: Array) -> Array:
        moments.append(_moments(x))
        return _standardised(x)

    branch(layers, inputs, tap)
    folded = [(w / scale, b - mean / scale) for (w, b), (mean, scale) in zip(layers, moments)]
    return [*folded, layers[-1]]
