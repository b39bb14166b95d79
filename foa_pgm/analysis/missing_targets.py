"""Steady looks at where the scene has nothing."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foa_pgm.data.meeting import DOUBTED, seats_of
from foa_pgm.data.tables import POSITION
from foa_pgm.scene.geometry import angles_of, sight_lines, unit_vectors, wrap
from foa_pgm.scene.scene import Scene

_NEAR, _STEADY = 18, 10  # Degrees: from a target's edge, and within one look.
_EDGE = 1.7  # Standard deviations from a box's middle.
_HEAD_SHARES = np.array([0.4, 0.55, 0.7, 0.85, 1])  # Of the turn to a target; the eyes do the rest.
_SHORTEST, _BLINK = 2.0, 0.7  # Seconds.
_LEAST_SHARE, _ENOUGH_SECONDS, _MOST = 0.05, 30, 3  # Of someone's time, in all, and for each.


class MissingTarget(NamedTuple):
    """`start` and `end` are those of the longest look, and `seconds` the sum of them all."""

    person: str
    pan: float
    tilt: float
    start: float
    end: float
    seconds: float


def missing_targets(scene: Scene, pose: pd.DataFrame) -> list[MissingTarget]:
    """From a pose table with tilt and confidence. Eye gaze counts wherever there is some."""
    pose = pose[pose["confidence"] >= DOUBTED]
    at_seats = pose
    if "x" in pose:  # The scene says what lies where only while everyone is seated.
        seats = seats_of(scene)[pose["person"].map(scene.people.index).to_numpy(int)]
        walking = np.abs(pose[list(POSITION)] - seats).max(axis=1) > 0.05
        at_seats = pose[~pose["time"].isin(pose["time"][walking])]
    directions, extents = sight_lines(scene, seats_of(scene))
    found: list[MissingTarget] = []
    for person, own in at_seats.groupby("person", sort=False):
        known = scene.people.index(person), np.isin(scene.candidates, scene.targets_of(person)[:-1])
        looks = _steady_looks(*_unexplained(own, directions[known], extents[known]))
        enough = min(_ENOUGH_SECONDS, _LEAST_SHARE * np.ptp(own["time"]))
        found += [one for one in _grouped(person, list(looks)) if one.seconds >= enough][:_MOST]
    return sorted(found, key=lambda one: -one.seconds)


def _unexplained(own: pd.DataFrame, directions: NDArray, extents: NDArray) -> tuple[NDArray, ...]:
    """The times and rays of one person's samples that are near no target."""

    def is_near(angles: NDArray, targets: NDArray) -> NDArray:
        outside = (np.abs(wrap(angles[:, None] - targets)) - _EDGE * extents).clip(0)
        return (np.linalg.norm(outside, axis=-1) < _NEAR).any(1)

    head = own[["pan", "tilt"]].to_numpy()
    gaze = own.reindex(columns=["gaze_pan", "gaze_tilt"]).to_numpy()
    by_head = np.any([is_near(head, share * directions) for share in _HEAD_SHARES], axis=0)
    has_gaze = ~np.isnan(gaze[:, 0])
    unexplained = ~np.where(has_gaze, is_near(gaze, directions), by_head)
    rays = unit_vectors(np.where(has_gaze[:, None], gaze, head))
    return own["time"].to_numpy()[unexplained], rays[unexplained]


def _steady_looks(times: NDArray, rays: NDArray) -> Iterator[tuple[float, float, NDArray]]:
    """Each one's start, end and ray. It outlasts a stray sample or a blink."""
    start, end, total = -np.inf, -np.inf, np.zeros(3)
    for time, ray in zip([*times, np.inf], [*rays, np.zeros(3)]):
        if time > end + _BLINK:
            if end >= start + _SHORTEST > -np.inf:
                yield start, end, total / np.linalg.norm(total)
            start, end, total = time, time, ray
        elif _are_close(ray, total, _STEADY):
            end, total = time, total + ray


def _grouped(person: str, looks: list[tuple[float, float, NDArray]]) -> list[MissingTarget]:
    """Looks in one direction are at one thing."""
    looks, groups = sorted(looks, key=lambda look: look[0] - look[1]), []
    while looks:
        start, end, ray = looks[0]
        seconds = sum(b - a for a, b, other in looks if _are_close(ray, other, _NEAR))
        groups.append(MissingTarget(person, *angles_of(ray).tolist(), start, end, seconds))  # type: ignore[call-arg]
        looks = [look for look in looks if not _are_close(ray, look[2], _NEAR)]
    return sorted(groups, key=lambda one: -one.seconds)


def _are_close(ray: NDArray, other: NDArray, degrees: float) -> bool:
    return bool(ray @ other > np.cos(np.radians(degrees)) * np.linalg.norm(other))
