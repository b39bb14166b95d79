"""From what a camera sees to places and directions in the room."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from foa_pgm.scene.cameras import FACE_HEIGHT, CameraPose, aimed
from foa_pgm.scene.geometry import angles_of, unit_vectors
from foa_pgm.scene.inferred import Sitter
from foa_pgm.scene.scene import Camera, Scene

from .lens import Lens
from .pose.estimator import estimates
from .seats import Seat


@dataclass(frozen=True)
class Viewpoint:
    """A camera in the room."""

    lens: Lens
    camera_pose: CameraPose
    mirrored: bool

    @classmethod
    def of(cls, camera: Camera, lens: Lens, scene: Scene | None = None) -> Viewpoint:
        return cls(lens, CameraPose.of(camera, scene), camera.mirrored)

    def places(self, boxes: NDArray) -> NDArray:
        """(N, xyz), with the distance from each face's size."""
        distance = FACE_HEIGHT / self.lens.angular_heights(boxes)
        return self.camera_pose.in_room(distance[:, None] * self._rays(boxes))

    def posteriors(self, sightings: NDArray) -> NDArray:
        """The network's posteriors, as if the picture were not mirrored."""
        posteriors = sightings["posterior"].astype(np.float32)
        if self.mirrored:
            posteriors[:, 0] = posteriors[:, 0, ::-1]
        return posteriors

    def heads(self, sightings: NDArray) -> NDArray:
        """(N, xyz): where each head points. A face off centre is seen along a slanted line."""
        to_lens = aimed(angles_of(-self._rays(sightings["box"].astype(float))))
        own = unit_vectors(estimates(self.posteriors(sightings)))
        return (self.camera_pose.rotation * to_lens).apply(own)

    def name_seats(self, seats: list[Seat], scene: Scene, people: list[str]) -> dict[str, Seat]:
        places = self.places(np.array([seat.box for seat in seats]))
        return {
            name: seats[s] for name, s in self.camera_pose.name_seats(places, scene, people).items()
        }

    def _rays(self, boxes: NDArray) -> NDArray:
        return self.lens.rays(boxes[:, :2]) * [1, -1 if self.mirrored else 1, 1]


def sitters(seats: list[Seat], sightings: NDArray, lens: Lens, mirrored: bool) -> list[Sitter]:
    view = Viewpoint(lens, CameraPose(np.zeros(3), Rotation.identity()), mirrored)
    places = view.places(np.array([seat.box for seat in seats]))
    return [
        Sitter(place, view.heads(own), np.ptp(own["time"]))
        for place, own in zip(places, (sightings[seat.rows] for seat in seats))
    ]
