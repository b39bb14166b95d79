"""Which way each pixel looks. A camera's axes are forward, left and up, as a person's are."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from foa_pgm.scene.geometry import angles_of, unit_vectors
from foa_pgm.scene.scene import Projection

VIEW, FACE = 96, 48  # The side of a view of one face, and the face's height in it, in pixels.
_MOST_OVERSAMPLING = 4


@dataclass(frozen=True)
class Lens:
    """`fov` is in degrees along the longer side of a perspective picture."""

    width: int
    height: int
    projection: Projection = "perspective"
    fov: float = 70.0

    @property
    def wraps(self) -> bool:
        return self.projection != "perspective"

    def rays(self, pixels: NDArray, motions: NDArray | None = None) -> NDArray:
        """Unit vectors (..., 3) for pixels (..., x and y), after any homographies (..., 3, 3)."""
        points = np.insert(np.asarray(pixels, float), 2, 1, axis=-1)
        if motions is not None:
            points = np.matvec(motions, points)
        weight = points[..., 2:]
        left_up = weight * np.array([self.width - 1, self.height - 1]) / 2 - points[..., :2]
        if self.wraps:
            return unit_vectors(left_up / weight * 360 / self.width)
        focal = max(self.width, self.height) / 2 / np.tan(np.radians(self.fov / 2))
        rays = np.concatenate([focal * weight, left_up], axis=-1)
        return rays / np.linalg.norm(rays, axis=-1, keepdims=True)

    def stretch(self, pixels: NDArray) -> NDArray:
        """(N, 2, 2): pixels moved for each radian to the right and down, as columns."""
        rays = self.rays(pixels[:, None] + np.array([[0, 0], [0.01, 0], [0, 0.01]]))
        pan = np.radians(angles_of(rays[:, 0])[:, 0])
        right = np.column_stack([np.sin(pan), -np.cos(pan), 0 * pan])
        axes = np.stack([right, np.cross(rays[:, 0], right)], axis=1)
        return np.linalg.inv(axes @ (rays[:, 1:] - rays[:, :1]).swapaxes(1, 2) / 0.01)

    def view_maps(self, boxes: NDArray) -> NDArray:
        """(N, 2, 3): from an upright, undistorted view of each box to the picture."""
        linear = self.stretch(boxes[:, :2])
        linear *= (boxes[:, 2] / FACE / np.linalg.norm(linear[..., 1], axis=-1))[:, None, None]
        return np.dstack([linear, boxes[:, :2] - linear.sum(-1) * (VIEW - 1) / 2])

    def view(self, image: NDArray, view_map: NDArray, side: int = VIEW) -> NDArray:
        # Sampling finely and then averaging keeps a large face from aliasing.
        fine = int(np.clip(np.round(np.linalg.norm(view_map[:, 1]) + 0.2), 1, _MOST_OVERSAMPLING))
        finer = view_map @ np.array([[1, 0, (1 - fine) / 2], [0, 1, (1 - fine) / 2], [0, 0, fine]])
        sampled = cv2.warpAffine(
            image,
            finer / fine,
            (side * fine, side * fine),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_WRAP if self.wraps else cv2.BORDER_REPLICATE,
        )
        return cv2.resize(sampled, (side, side), interpolation=cv2.INTER_AREA)

    def gaps(self, boxes: NDArray, others: NDArray) -> NDArray:
        """(N, M): distances between the middles of boxes, in their mean height."""
        offset = np.abs(boxes[:, None, :2] - others[:, :2])
        if self.wraps:
            offset[..., 0] = np.abs((offset[..., 0] + self.width / 2) % self.width - self.width / 2)
        return np.hypot(offset[..., 0], offset[..., 1]) / ((boxes[:, None, 2] + others[:, 2]) / 2)
