"""What the particle filter sees of a head: texture and skin colour, on a grid of places."""

import cv2
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from foa_pgm.networks.layers import Values

from ..detectors.base import MIDDLE
from ..lens import FACE, VIEW
from ..skin_colour import SkinColour

_SHRINK = 2  # The filters' outputs are smooth, so they are kept at half size.
_GRID = FACE * np.dstack(np.meshgrid(np.linspace(-0.48, 0.48, 9), np.linspace(-0.52, 0.52, 10)))
_GABORS = [
    [
        (kernel := cv2.getGaborKernel((size, size), 0.4 * wave, turn, wave, 1, phase, cv2.CV_32F))
        - kernel.mean()
        for phase in (0, np.pi / 2)
    ]
    for size, wave in ((7, 4), (11, 8))
    for turn in np.arange(4) * np.pi / 4
]
FEATURES = _GRID[..., 0].size * (len(_GABORS) + 2)


def filtered(view: NDArray, skin: SkinColour) -> NDArray:
    """(rows, columns, channels): a Gaussian filter, skin, and each Gabor filter's share."""
    grey: NDArray = cv2.cvtColor(view, cv2.COLOR_BGR2GRAY)
    middle = slice((VIEW - FACE) // 2, (VIEW + FACE) // 2)
    ranks = np.bincount(grey[middle, middle].ravel(), minlength=256).cumsum() / FACE**2
    level = ranks.astype(np.float32)[grey]
    small = _shrunk(level)
    fine, coarse = _GABORS[:4], _GABORS[4:]
    energies = [_shrunk(_energy(level, pair)) for pair in fine]
    energies += [_energy(small, pair) / 4 for pair in coarse]
    energy = cv2.GaussianBlur(np.dstack(energies), (0, 0), 1)
    shares = energy / (energy.mean(-1, keepdims=True) + 0.15)
    is_skin = _shrunk((skin.distances(view) < 2.5).astype(np.float32))
    return np.dstack([cv2.GaussianBlur(np.dstack([2 * small, is_skin]), (0, 0), 0.8), shares])


def state_of(box: NDArray) -> NDArray:
    """The upright state that fits a box in a view."""
    return np.array([*(box[:2] - MIDDLE[:2]) / FACE, *[np.log(box[2] / FACE)] * 2, 0])


def sampled(channels: Values, states: Values) -> Array:
    """(N, FEATURES), for states (N, x and y in face heights, log width, log height, roll)."""
    x, y, width, height, roll = (states[:, index, None] for index in range(5))
    across, down = _GRID[..., 0].ravel() * jnp.exp(width), _GRID[..., 1].ravel() * jnp.exp(height)
    column = MIDDLE[0] + FACE * x + jnp.cos(roll) * across - jnp.sin(roll) * down
    row = MIDDLE[1] + FACE * y + jnp.sin(roll) * across + jnp.cos(roll) * down
    row, column = (
        ((a + 0.5) / _SHRINK - 0.5).clip(0, len(channels) - 1.001) for a in (row, column)
    )
    top, left, maps = row.astype(int), column.astype(int), jnp.asarray(channels)
    lower, right = (row - top)[..., None], (column - left)[..., None]
    above, below = (maps[r, left] * (1 - right) + maps[r, left + 1] * right for r in (top, top + 1))
    return (above * (1 - lower) + below * lower).reshape(len(states), -1)


def _energy(image: NDArray, pair: list[NDArray]) -> NDArray:
    return np.hypot(*(cv2.filter2D(image, -1, kernel) for kernel in pair))


def _shrunk(image: NDArray) -> NDArray:
    return cv2.resize(image, (VIEW // _SHRINK,) * 2, interpolation=cv2.INTER_AREA)
