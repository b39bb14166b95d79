"""From what a camera sees to places and directions in the room."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter
from scipy.spatial.transform import Rotation

from foa_pgm.scene.cameras import FACE_HEIGHT, CameraPose, aimed
from foa_pgm.scene.geometry import angles_of, unit_vectors
from foa_pgm.scene.inferred import Sitter
from foa_pgm.scene.scene import Camera, Scene

from .seats import Seat
from .sightings import bearing_gaps, unwrapped

_WALKED = 2  # Face heights from the seat. A face's size is too rough a guide for smaller moves.
_STEADIED = 15  # Sightings.


@dataclass(frozen=True)
class Viewpoint:
    """A camera in the room."""

    camera_pose: CameraPose
    mirrored: bool
    is_placed: bool = True

    @classmethod
    def of(cls, camera: Camera, scene: Scene | None = None) -> Viewpoint:
        return cls(CameraPose.of(camera, scene), camera.mirrored, camera.position is not None)

    def places(self, bearings: NDArray) -> NDArray:
        """(N, xyz), with the distance from each face's size."""
        distance = FACE_HEIGHT / np.radians(bearings[:, 2:])
        return self.camera_pose.in_room(distance * unit_vectors(self._unmirrored(bearings[:, :2])))

    def walks(self, sightings: NDArray, seat: Seat) -> NDArray:
        """(N, xyz): how far one person is from their seat; zero for as long as they only lean."""
        bearings = unwrapped(sightings["bearing"])
        bearings = median_filter(bearings, (_STEADIED, 1), mode="nearest")
        away = (bearing_gaps(seat.bearing, bearings, 3) > _WALKED) & self.is_placed
        return away[:, None] * (self.places(bearings) - self.places(seat.bearing[None]))

    def posteriors(self, sightings: NDArray) -> NDArray:
        """The network's posteriors, as if the picture were not mirrored."""
        posteriors = sightings["posterior"].astype(np.float32)
        if self.mirrored:
            posteriors[:, 0] = posteriors[:, 0, ::-1]
        return posteriors

    def directions(self, sightings: NDArray, of: Literal["head", "gaze"]) -> NDArray:
        """(N, xyz), or NaN. A face off centre is seen along a slanted line."""
        to_lens = aimed(angles_of(-unit_vectors(self._unmirrored(sightings["bearing"][:, :2]))))
        roll = self._unmirrored(sightings["roll"][:, None] * [1, 0])[:, :1]
        turn = self.camera_pose.rotation * to_lens * Rotation.from_euler("X", roll, degrees=True)
        return turn.apply(unit_vectors(self._unmirrored(sightings[of])))

    def name_seats(self, seats: list[Seat], scene: Scene, people: list[str]) -> dict[str, Seat]:
        places = self.places(np.array([seat.bearing for seat in seats]))
        return {
            name: seats[s] for name, s in self.camera_pose.name_seats(places, scene, people).items()
        }

    def _unmirrored(self, angles: NDArray) -> NDArray:
        return angles * [-1.0 if self.mirrored else 1.0, 1.0]


def sitters(seats: list[Seat], people: list[NDArray], mirrored: bool) -> list[Sitter]:
    """`people` holds the sightings of each seat's."""
    view = Viewpoint(CameraPose(np.zeros(3), Rotation.identity()), mirrored)
    places, found = view.places(np.array([seat.bearing for seat in seats])), []
    for place, own in zip(places, people):
        heads, gazes = view.directions(own, "head"), view.directions(own, "gaze")
        found.append(Sitter(place, heads, np.ptp(own["time"]), gazes))
    return found
