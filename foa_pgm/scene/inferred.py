"""A scene worked out from where people's heads are."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import ValidationError

from foa_pgm.errors import InputError

from .cameras import CameraPose
from .geometry import angles_of, unit_vectors, wrap
from .layouts import EYE_HEIGHT, TABLE_HEIGHT
from .scene import MIN_DISTANCE, Camera, Scene

_REACH, _TABLE_MARGIN = 0.6, 0.25  # Metres from a head to its part of the table, and around that.
_DOWN, _AT_SOMEONE = -15, 15  # Degrees: the tilt of a look down, and its least angle to a head.
_PROFILE, _DOWN_IN_PROFILE = 60, -30  # Degrees. From the side, a level head often reads as bowed.
_FEWEST_LOOKS, _LEAST_SHARE = 8, 0.03  # Samples of looking down that are to be believed.
_REACHES, _LEAST_DROP = (0.25, 1.0), 0.15  # Metres from a head to a table: along, and down.
_DEPTH_DOUBT = 0.6  # Metres of depth between seats, below which they say little about tilt.
_HABIT_SECONDS = 60  # After so long, where a head usually points counts as much as the camera.
_AUDIENCE = 50  # Degrees from the camera, within which everyone must face for it to be a target.
_ACROSS_A_ROOM = 2.0  # Metres. As a target, a nearer camera is smaller.


class Sitter(NamedTuple):
    """Someone as a camera saw them, in its own axes."""

    place: NDArray  # (3,)
    heads: NDArray  # (N, 3): where the head pointed
    seconds: float
    gazes: NDArray  # (N, 3): where the eyes did, or NaN


def infer_scene(sitters: list[Sitter], camera: Camera) -> Scene:
    """P1, P2, ... in the order given. The camera stands over the origin and faces +y."""
    places, wraps = np.array([one.place for one in sitters]), camera.projection != "perspective"
    camera = camera.model_copy(update={"position": (0, 0, 0), "facing": 90})
    if not wraps:
        tilt = _levelling_tilt(CameraPose.of(camera).in_room(places))
        camera = camera.model_copy(update={"tilt": tilt})
    height = EYE_HEIGHT - np.median(CameraPose.of(camera).in_room(places)[:, 2])
    camera = camera.model_copy(update={"position": tuple(_rounded([0, 0, height]))})
    view = CameraPose.of(camera)
    heads = view.in_room(places)
    for index, head in enumerate(heads):  # Move apart heads that a scene would refuse.
        while np.linalg.norm(heads[:index] - head, axis=1).min(initial=1) < 1.5 * MIN_DISTANCE:
            head += 0.05 * (head - view.position)

    to_camera = angles_of(view.position - heads)[:, 0]
    turned = np.array([_turn(view, one, ahead) for one, ahead in zip(sitters, to_camera)])
    facing = wrap(to_camera + turned)
    looked_at = [
        _looked_down_at(view, one, heads[index], np.delete(heads, index, 0))
        for index, one in enumerate(sitters)
    ]
    spots = [own if len(own) else ahead for own, ahead in zip(looked_at, _before(heads, facing))]
    targets = {"table": _table(np.vstack(spots))}
    # People who all face one way have something there to look at.
    if not wraps and np.abs(turned).max() < _AUDIENCE:
        nearness = min(1, np.linalg.norm(heads - view.position, axis=1).min() / _ACROSS_A_ROOM)
        size = _rounded(nearness * np.array([0.6, 0, 0.4]))
        targets["camera"] = {"position": camera.position, "size": size}
    participants = _participants([f"P{i + 1}" for i in range(len(heads))], heads, facing)
    return Scene.model_validate(
        {"participants": participants, "targets": targets, "cameras": {"main": camera}}
    )


def scene_from_seats(seats: pd.DataFrame, source: str) -> Scene:
    """From x, y and z in the room, by name. Everyone is taken to face the middle."""
    heads = seats.to_numpy()
    facing = angles_of(heads.mean(0) - heads)[:, 0]
    try:
        participants = _participants(list(seats.index), heads, np.nan_to_num(facing))
        return Scene(participants=participants, targets={"table": _table(_before(heads, facing))})  # type: ignore[dict-item]
    except ValidationError as error:
        raise InputError(f"{source}: {error.errors()[0]['msg']}") from None


def _participants(names: list[str], heads: NDArray, facing: NDArray) -> dict[str, Any]:
    return {
        name: {"position": _rounded(head), "facing": round(ahead)}
        for name, head, ahead in zip(names, heads, facing)
    }


def _levelling_tilt(heads: NDArray) -> float:
    """Seated heads are at about one height, so if the far ones are higher the camera looks down."""
    _, depth, height = (heads - heads.mean(0)).T
    slope = depth @ height / (depth @ depth + _DEPTH_DOUBT**2)
    return float(round(-np.degrees(np.arctan(slope))))


def _turn(view: CameraPose, sitter: Sitter, to_camera: float) -> float:
    """How far from the camera a body faces. In a short clip a head may be turned throughout."""
    usual = np.median(wrap(angles_of(view.rotation.apply(sitter.heads))[:, 0] - to_camera))
    return float(usual * sitter.seconds / (sitter.seconds + _HABIT_SECONDS))


def _looked_down_at(view: CameraPose, sitter: Sitter, head: NDArray, others: NDArray) -> NDArray:
    """Corners of where most of someone's looks down meet a table's height; none if they are few."""
    rays = view.rotation.apply(np.where(np.isnan(sitter.gazes), sitter.heads, sitter.gazes))
    to_others = unit_vectors(angles_of(others - head))
    at_someone = (rays @ to_others.T > np.cos(np.radians(_AT_SOMEONE))).any(1)
    from_camera = wrap(angles_of(sitter.heads)[:, 0] - angles_of(-sitter.place)[0])
    limit = np.where(np.abs(from_camera) > _PROFILE, _DOWN_IN_PROFILE, _DOWN)
    down = rays[(angles_of(rays)[:, 1] < limit) & ~at_someone]
    if len(down) < max(_FEWEST_LOOKS, _LEAST_SHARE * len(rays)):
        return np.zeros((0, 2))
    pan, tilt = np.radians(angles_of(down)).T
    reach = (max(head[2] - TABLE_HEIGHT, _LEAST_DROP) / np.tan(-tilt)).clip(*_REACHES)
    spots = head[:2] + reach[:, None] * np.column_stack([np.cos(pan), np.sin(pan)])
    return np.quantile(spots, [0.25, 0.75], axis=0)


def _before(heads: NDArray, facing: NDArray) -> NDArray:
    return (heads + _REACH * unit_vectors(np.column_stack([facing, 0 * facing])))[:, :2]


def _table(spots: NDArray) -> dict[str, Any]:
    low, high = spots.min(0) - _TABLE_MARGIN, spots.max(0) + _TABLE_MARGIN
    position, size = [*(low + high) / 2, TABLE_HEIGHT], [*(high - low), 0]
    return {"position": _rounded(position), "size": _rounded(size), "role": "table"}


def _rounded(values: Iterable[float]) -> list[float]:
    return [round(float(value), 2) + 0.0 for value in values]
