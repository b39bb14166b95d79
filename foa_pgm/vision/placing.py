"""From what a camera sees to places and directions in the room."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial.transform import Rotation

from ..geometry import angles_of, unit_vectors
from ..scene import Camera, Scene
from .lens import Lens
from .pose.estimator import estimates
from .seats import Seat

FACE_HEIGHT = 0.2  # Metres, of the detector's box.
_IN_FRONT = 1.0  # Metres from a person to a camera that has no position.
_FURTHEST_MISS = 25  # Degrees between a face and its seat in the scene.
_DEGREES_PER_DOUBLING = 10  # What it counts as if a face is at twice its seat's distance.
_TURNED_AWAY = 15  # And if the seat has its back to the camera.


@dataclass(frozen=True)
class Viewpoint:
    """A camera in the room."""

    lens: Lens
    position: NDArray
    rotation: Rotation
    mirrored: bool

    @classmethod
    def of(cls, camera: Camera, lens: Lens, scene: Scene | None = None) -> "Viewpoint":
        position, facing = np.array(camera.position), camera.facing
        if facing is None:
            assert scene and camera.sees
            person = scene.participants[camera.sees[0]]
            position = person.position + _IN_FRONT * unit_vectors(np.array([person.facing, 0]))
            facing = person.facing + 180
        return cls(lens, position, _aimed(np.array([facing, camera.tilt])), camera.mirrored)

    def places(self, boxes: NDArray) -> NDArray:
        """(N, xyz), with the distance from each face's size."""
        distance = FACE_HEIGHT / self.lens.angular_heights(boxes)
        return self.position + distance[:, None] * self.rotation.apply(self._rays(boxes))

    def posteriors(self, sightings: NDArray) -> NDArray:
        """The network's posteriors, as if the picture were not mirrored."""
        posteriors = sightings["posterior"].astype(np.float32)
        if self.mirrored:
            posteriors[:, 0] = posteriors[:, 0, ::-1]
        return posteriors

    def heads(self, sightings: NDArray) -> NDArray:
        """(N, xyz): where each head points. A face off centre is seen along a slanted line."""
        to_lens = _aimed(angles_of(-self._rays(sightings["box"].astype(float))))
        return (self.rotation * to_lens).apply(unit_vectors(estimates(self.posteriors(sightings))))

    def _rays(self, boxes: NDArray) -> NDArray:
        return self.lens.rays(boxes[:, :2]) * [1, -1 if self.mirrored else 1, 1]


def name_seats(
    seats: list[Seat], view: Viewpoint, scene: Scene, people: list[str]
) -> dict[str, Seat]:
    """Give each of `people` the seat that lies in their direction, if there is one."""
    if not seats:
        return {}
    found = view.places(np.array([seat.box for seat in seats])) - view.position
    declared = np.array([scene.participants[name].position for name in people]) - view.position
    facing = unit_vectors(np.array([[scene.participants[name].facing, 0] for name in people]))
    far, seen_far = np.linalg.norm(declared, axis=1)[:, None] + 1e-9, np.linalg.norm(found, axis=1)
    miss = np.degrees(np.arccos((declared @ found.T / far / seen_far).clip(-1, 1)))
    away = (facing * declared).sum(1, keepdims=True) / far > 0.5
    depth = _DEGREES_PER_DOUBLING * np.log2(seen_far / far)
    # Squares keep a row in order when the camera's direction is a little off.
    cost = np.minimum(miss, 2 * _FURTHEST_MISS) ** 2 + depth**2 + away * _TURNED_AWAY**2
    pairs = zip(*linear_sum_assignment(cost))
    return {people[p]: seats[s] for p, s in pairs if miss[p, s] < _FURTHEST_MISS}


def _aimed(angles: NDArray) -> Rotation:
    """Takes the forward axis to a pan and tilt, without roll."""
    return Rotation.from_euler("ZY", angles * [1, -1], degrees=True)
