"""A Gaussian over chromatic colours (Stiefelhagen, 3.3)."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

_FLOOR = 0.006**2 * np.eye(2)  # One face's colour varies at least this much as it turns.
_DARK = 45  # Below this sum of channels, colour is noise.


def chromatic(image: NDArray) -> NDArray:
    """(..., r and g): red and green as shares of the brightness."""
    channels = image.astype(np.float32) + 1
    return channels[..., :0:-1] / (channels @ np.ones(3, "f4"))[..., None]


def cheeks(image: NDArray, box: NDArray) -> NDArray:
    """(N, 3): the pixels in the middle of a face."""
    side = max(2, round(box[2] * 0.36))
    return cv2.getRectSubPix(image, (side, side), (float(box[0]), float(box[1]))).reshape(-1, 3)


class SkinColour(NamedTuple):
    mean: NDArray
    covariance: NDArray

    @classmethod
    def of(cls, pixels: NDArray) -> SkinColour:
        """Eqs. 3.1 to 3.3."""
        colours = chromatic(pixels)
        return cls(colours.mean(0), np.cov(colours.T) + _FLOOR)

    def towards(self, other: SkinColour, share: float) -> SkinColour:
        """The moments of a mixture of the two."""
        gap = other.mean - self.mean
        spread = (1 - share) * (self.covariance + share * np.outer(gap, gap))
        return SkinColour(self.mean + share * gap, spread + share * other.covariance)

    def distances(self, image: NDArray) -> NDArray:
        """Each pixel's Mahalanobis distance."""
        whiten = np.linalg.cholesky(np.linalg.inv(self.covariance)).astype(np.float32)
        z = (chromatic(image) - self.mean.astype(np.float32)) @ whiten
        return np.where(image @ np.ones(3, "f4") < _DARK, np.inf, np.hypot(z[..., 0], z[..., 1]))
