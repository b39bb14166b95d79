"""A camera's place in the room. A camera's own axes are forward, left and up."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .geometry import unit_vectors
from .scene import Camera, Scene

# SciPy is slow to import, and a plain pose table needs none of this.
if TYPE_CHECKING:
    from scipy.spatial.transform import Rotation

FACE_HEIGHT = 0.2  # Metres, of a detector's box.
_IN_FRONT = 1.0  # Metres from a person to a camera that has no position.
_FURTHEST_MISS = 25  # Degrees between a face and its seat in the scene.
_DEGREES_PER_DOUBLING = 10  # The cost of a face at twice its seat's distance.
_TURNED_AWAY = 15  # The cost, in degrees, of a seat with its back to the camera.


@dataclass(frozen=True)
class CameraPose:
    """Where a camera stands, and the rotation from its own axes to the room's."""

    position: NDArray
    rotation: Rotation

    @classmethod
    def of(cls, camera: Camera, scene: Scene | None = None) -> CameraPose:
        position, facing = np.array(camera.position), camera.facing
        if facing is None:
            assert scene and camera.sees
            person = scene.participants[camera.sees[0]]
            position = person.position + _IN_FRONT * unit_vectors(np.array([person.facing, 0]))
            facing = person.facing + 180
        return cls(position, aimed(np.array([facing, camera.tilt])))

    def in_room(self, places: NDArray) -> NDArray:
        return self.position + self.rotation.apply(places)

    def name_seats(self, places: NDArray, scene: Scene, people: list[str]) -> dict[str, int]:
        """Give each of `people` the one of the room's `places` that lies in their direction."""
        from scipy.optimize import linear_sum_assignment

        found, seated = places - self.position, [scene.participants[name] for name in people]
        declared = np.array([person.position for person in seated]) - self.position
        facing = unit_vectors(np.array([[person.facing, 0] for person in seated]))
        far = np.linalg.norm(declared, axis=1)[:, None] + 1e-9
        seen_far = np.linalg.norm(found, axis=1)
        miss = np.degrees(np.arccos((declared @ found.T / far / seen_far).clip(-1, 1)))
        away = (facing * declared).sum(1, keepdims=True) / far > 0.5
        depth = _DEGREES_PER_DOUBLING * np.log2(seen_far / far)
        # Squares keep a row in order when the camera's direction is a little off.
        cost = np.minimum(miss, 2 * _FURTHEST_MISS) ** 2 + depth**2 + away * _TURNED_AWAY**2
        pairs = zip(*linear_sum_assignment(cost))
        return {people[p]: s for p, s in pairs if miss[p, s] < _FURTHEST_MISS}


def aimed(angles: NDArray) -> Rotation:
    """Takes the forward axis to a pan and tilt, without roll."""
    from scipy.spatial.transform import Rotation

    return Rotation.from_euler("ZY", angles * [1, -1], degrees=True)
