"""A scene worked out from the faces that one camera sees."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..geometry import angles_of, unit_vectors, wrap
from ..layouts import EYE_HEIGHT, TABLE_HEIGHT
from ..scene import MIN_DISTANCE, Camera, Scene
from .lens import Lens
from .placing import Viewpoint
from .seats import Seat

_REACH, _TABLE_MARGIN = 0.6, 0.25  # Metres from a head to its part of the table, and around that.
_DEPTH_DOUBT = 0.6  # Metres of depth between seats, below which they say little about tilt.
_HABIT_SECONDS = 60  # After so long, where a head usually points counts as much as the camera.
_AUDIENCE = 50  # Degrees from the camera, within which everyone must face for it to be a target.


def infer_scene(seats: list[Seat], sightings: NDArray, lens: Lens, camera: Camera) -> Scene:
    """P1, P2, ... from the picture's left. The camera stands over the origin and faces +y."""
    boxes = np.array([seat.box for seat in seats])
    camera = camera.model_copy(update={"position": (0, 0, 0), "facing": 90})
    if not lens.wraps:
        tilt = _levelling_tilt(Viewpoint.of(camera, lens).places(boxes))
        camera = camera.model_copy(update={"tilt": tilt})
    height = EYE_HEIGHT - np.median(Viewpoint.of(camera, lens).places(boxes)[:, 2])
    camera = camera.model_copy(update={"position": tuple(_rounded([0, 0, height]))})
    view = Viewpoint.of(camera, lens)
    heads = view.places(boxes)
    for index, head in enumerate(heads):  # Cheek to cheek, the scene would refuse them.
        while np.linalg.norm(heads[:index] - head, axis=1).min(initial=1) < 1.5 * MIN_DISTANCE:
            head += 0.05 * (head - view.position)

    to_camera = angles_of(view.position - heads)[:, 0]
    turned = np.array([_turn(view, sightings[s.rows], ahead) for s, ahead in zip(seats, to_camera)])
    facing = wrap(to_camera + turned)
    targets = {"table": _table(heads, facing)}
    # People who all face one way have something there to look at.
    if not lens.wraps and np.abs(turned).max() < _AUDIENCE:
        targets["camera"] = {"position": camera.position, "size": [0.6, 0, 0.4]}
    participants = {
        f"P{index + 1}": {"position": _rounded(head), "facing": round(facing[index])}
        for index, head in enumerate(heads)
    }
    cameras = {"main": camera}
    return Scene.model_validate(
        {"participants": participants, "targets": targets, "cameras": cameras}
    )


def _levelling_tilt(heads: NDArray) -> float:
    """Seated heads are at about one height, so if the far ones are higher the camera looks down."""
    _, depth, height = (heads - heads.mean(0)).T
    slope = depth @ height / (depth @ depth + _DEPTH_DOUBT**2)
    return float(round(-np.degrees(np.arctan(slope))))


def _turn(view: Viewpoint, sightings: NDArray, to_camera: float) -> float:
    """How far from the camera a body faces. In a short clip a head may be turned throughout."""
    usual = np.median(wrap(angles_of(view.heads(sightings))[:, 0] - to_camera))
    seconds = np.ptp(sightings["time"])
    return float(usual * seconds / (seconds + _HABIT_SECONDS))


def _table(heads: NDArray, facing: NDArray) -> dict[str, Any]:
    before = (heads + _REACH * unit_vectors(np.column_stack([facing, 0 * facing])))[:, :2]
    low, high = before.min(0) - _TABLE_MARGIN, before.max(0) + _TABLE_MARGIN
    position, size = [*(low + high) / 2, TABLE_HEIGHT], [*(high - low), 0]
    return {"position": _rounded(position), "size": _rounded(size), "role": "table"}


def _rounded(values: Any) -> list[float]:
    return [round(float(value), 2) + 0.0 for value in values]
