"""A camera that looks straight at a parabolic mirror (Stiefelhagen, 3.5)."""

import functools
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from foa_pgm.errors import InputError
from foa_pgm.scene.scene import Camera

_WIDEST = 3072  # Pixels of a panorama.


class Mirror(NamedTuple):
    """A ray at θ from the mirror's axis lands at `horizon` × tan(θ / 2) from its centre."""

    centre: tuple[float, float]
    horizon: float
    hanging: bool

    @classmethod
    def of(cls, camera: Camera, width: int, height: int) -> Mirror:
        x, y = centre = camera.centre or ((width - 1) / 2, (height - 1) / 2)
        horizon = camera.horizon or min(width, height) / 2
        if not (0 < x < width and 0 < y < height and 20 <= horizon <= max(width, height)):
            raise InputError(
                f"{camera.video}: give the mirror's `centre` and `horizon` in pixels of the "
                f"{width} × {height} picture"
            )
        return cls(centre, horizon, camera.hanging)

    def unwarp(self, image: NDArray) -> NDArray:
        """Equirectangular, to 60° either side of level, with the picture's top in its middle."""
        return cv2.remap(image, _places(self), None, cv2.INTER_LINEAR)


@functools.lru_cache(maxsize=8)
def _places(mirror: Mirror) -> NDArray:
    width = 6 * round(min(_WIDEST, 2 * np.pi * mirror.horizon) / 6)
    pan, tilt = (((n - 1) / 2 - np.arange(n)) * 2 * np.pi / width for n in (width, width // 3))
    # Seen from above the mirror is a floor plan; seen from below, the plan's mirror image.
    side = -1 if mirror.hanging else 1
    radius = mirror.horizon * np.tan((np.pi / 2 - side * tilt) / 2)[:, None]
    offsets = np.dstack([-side * radius * np.sin(pan), -radius * np.cos(pan)])
    return (offsets + mirror.centre).astype(np.float32)
