"""From places in the room to directions as each person sees them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .scene import MIN_DISTANCE, Scene

_POINTS_PER_EDGE = 6


def wrap(degrees: Any) -> Any:
    """The same angles in [-180, 180). Works on NumPy, JAX and xarray arrays."""
    return (degrees + 180) % 360 - 180


def unit_vectors(angles: NDArray) -> NDArray:
    """(..., pan and tilt) as (..., forward, left and up)."""
    pan, tilt = np.moveaxis(np.radians(angles), -1, 0)
    return np.stack([np.cos(tilt) * np.cos(pan), np.cos(tilt) * np.sin(pan), np.sin(tilt)], -1)


def angles_of(rays: NDArray) -> NDArray:
    """The inverse of `unit_vectors`, for rays of any length."""
    x, y, z = np.moveaxis(rays, -1, 0)
    return np.degrees(np.stack([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))], axis=-1))


def places_at(scene: Scene, times: NDArray) -> dict[str, NDArray]:
    """(..., xyz) of each target that has a path. It rests at the path's ends."""
    paths = {name: np.array(one.path).T for name, one in scene.targets.items() if one.path}
    return {
        name: np.stack([np.interp(times, path[0], axis) for axis in path[1:]], -1)
        for name, path in paths.items()
    }


def sight_lines(
    scene: Scene, heads: NDArray, places: Mapping[str, NDArray] | None = None
) -> tuple[NDArray, NDArray]:
    """The direction of each candidate for each person, and its standard deviation.

    Args:
        heads: Everyone's positions, (..., person, xyz).
        places: The positions (..., xyz) of targets that are not where the scene has them.

    Returns:
        Two arrays (..., person, candidate, pan and tilt); zero where there is no direction.
    """
    people, places = len(scene.participants), places or {}
    times = np.broadcast_shapes(heads.shape[:-2], *(one.shape[:-1] for one in places.values()))
    facing = np.array([person.facing for person in scene.participants.values()])
    direction = np.zeros((*times, people, len(scene.candidates), 2))
    extent = np.zeros_like(direction)
    direction[..., :people, :] = _angles(heads[..., None, :, :] - heads[..., :, None, :], facing)
    for index, (name, target) in enumerate(scene.targets.items(), start=people):
        if target.position is not None:
            centre = np.asarray(places.get(name, target.position))[..., None, None, :]
            rays = centre + _box_points(target.size) - heads[..., None, :]
            direction[..., index, :], extent[..., index, :] = _spread(rays, facing)
        for person, angles in (target.angles or {}).items():
            direction[..., scene.people.index(person), index, :] = wrap(np.array(angles))
    return direction, extent


def _angles(rays: NDArray, facing: NDArray) -> NDArray:
    return wrap(angles_of(rays) - facing[:, None, None] * [1, 0])


def _spread(rays: NDArray, facing: NDArray) -> tuple[NDArray, NDArray]:
    # Near parts of a box fill more of the view: people look at their own end of a table.
    weights = 1 / np.maximum((rays**2).sum(-1, keepdims=True), MIN_DISTANCE**2)
    weights /= weights.sum(-2, keepdims=True)
    middle = _angles((weights * rays).sum(-2, keepdims=True), facing)
    deviation = wrap(_angles(rays, facing) - middle)
    mean = (weights * deviation).sum(-2, keepdims=True)
    return wrap(middle + mean)[..., 0, :], np.sqrt((weights * (deviation - mean) ** 2).sum(-2))


def _box_points(size: tuple[float, ...]) -> NDArray:
    steps = (np.arange(_POINTS_PER_EDGE) + 0.5) / _POINTS_PER_EDGE - 0.5
    edges = [steps * extent if extent else np.zeros(1) for extent in size]
    return np.stack(np.meshgrid(*edges), axis=-1).reshape(-1, 3)
