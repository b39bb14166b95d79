"""Angles whose sign looks flipped, judged by the scene's geometry and by no model."""

import itertools
from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.scene.geometry import wrap
from foa_pgm.scene.scene import UNFOCUSED

from .meeting import angles_named, edges_of, possible_targets, sight_lines_of

# The share of a target's pan and tilt that is turned, for each pair of angles.
_SHARES = {
    ("pan", "tilt"): np.array([(0.35, 0.25), (0.55, 0.4), (0.75, 0.6), (1, 0.85)]),
    ("gaze_pan", "gaze_tilt"): np.array([(0.8, 0.8), (1, 1)]),
}
# Degrees: a camera's possible offsets, their usual size, and the scatter about a target.
_OFFSETS = np.array(list(itertools.product(np.linspace(-20, 20, 9), repeat=2)))
_USUAL_OFFSET, _SCATTER = 20, np.array([7, 4])
_CLEARLY = np.array([0.25, 0.1])  # The share of the misfit that a flip must remove, for each angle.
_AVERTED = -0.45  # The correlation of listeners' pans with the speaker's direction.
_CODED = 0.3  # The correlation with the labels' directions that settles it, either way.
_SAMPLED, _FEWEST = 200, 40  # Frames.
_MOST_PEOPLE, _SHORTEST = 8, 30  # People and seconds.


class _Person(NamedTuple):
    angles: NDArray
    direction: NDArray
    extent: NDArray
    possible: NDArray


def flipped_angles(meeting: xr.Dataset) -> list[str]:
    """Those whose opposites point far better at the targets, the speakers or the labels."""
    edges = edges_of(meeting)
    if edges[-1] - edges[0] < _SHORTEST:
        return []
    frames = np.unique(np.linspace(0, len(edges) - 2, _SAMPLED).astype(int))
    sample = meeting.isel(time=frames, person=slice(_MOST_PEOPLE))
    direction, extent = sight_lines_of(sample)
    possible = possible_targets(sample) & (sample["role"].values != UNFOCUSED)
    flipped = []
    for names, shares in _SHARES.items():
        angles = angles_named(sample, names)
        seen = ~np.isnan(angles[..., 0]) & possible.any(-1)
        people = [
            _Person(*(part[frames, person] for part in (angles, direction, extent, possible)))
            for person, frames in enumerate(seen.T)
            if frames.sum() > _FEWEST
        ]
        if not people:
            continue
        flips = _by_targets(people, shares)
        # A round table is its own mirror image, but listeners do not keep turning from the speaker.
        if "speaking" in sample and len(people) > 2:
            speakers = possible & (sample["speaking"].values[:, None] > 0.5)
            flips[0] |= _correlation(angles[..., 0], direction[..., 0], speakers) < _AVERTED
        if "label" in sample:
            coded = possible & (sample["label"].values[..., None] == sample["candidate"].values)
            for axis in (0, 1):
                agreement = _correlation(angles[..., axis], direction[..., axis], coded)
                flips[axis] = agreement < 0 if abs(agreement) > _CODED else flips[axis]
        flipped += list(itertools.compress(names, flips))
    return flipped


def _by_targets(people: list[_Person], shares: NDArray) -> NDArray:
    misfits = np.empty((2, 2, 2))  # By whether pan is flipped, and tilt; and by `_misfit`'s kind.
    for flips in itertools.product((0, 1), repeat=2):
        signs = 1 - 2 * np.array(flips)
        misfits[flips] = np.sum([_misfit(one, signs, shares) for one in people], axis=0)
    pan, tilt = np.unravel_index(misfits[..., 0].argmin(), (2, 2))
    unflipped = np.array([misfits[0, tilt], misfits[pan, 0]])
    gains = (unflipped - misfits[pan, tilt]) / np.maximum(unflipped, len(people))
    # A camera's offset can pass for a flip, so the poses' shape alone must not speak against it.
    return (gains[:, 0] > _CLEARLY) & (gains.sum(1) > 1.5 * _CLEARLY) & (gains[:, 1] > -0.05)


def _misfit(person: _Person, signs: NDArray, shares: NDArray) -> NDArray:
    """How far one person's poses lie from their nearest targets, at the best share and offset.

    Returns:
        The misfit with a cost for the offset, and without.
    """
    angles, direction, extent, possible = person
    expected = shares[:, None, None] * direction  # (share, time, candidate, angle)
    variance = _SCATTER**2 + (shares[:, None, None] * extent) ** 2 + (0.15 * expected) ** 2
    misses = wrap(signs * angles[:, None] - expected)
    by_offset = np.empty(len(_OFFSETS))
    for index, offset in enumerate(_OFFSETS):
        squares = np.nansum((misses - offset) ** 2 / variance, -1)
        nearest = np.where(possible, squares, np.inf).min(-1)
        by_offset[index] = 2 * np.log1p(nearest / 2).mean(-1).min()  # Looks away count for little.
    costs = ((_OFFSETS / _USUAL_OFFSET) ** 2).sum(1) / 2
    return np.array([(by_offset + costs).min(), by_offset.min()])


def _correlation(angle: NDArray, direction: NDArray, chosen: NDArray) -> float:
    """Of each person's angle with that of their one `chosen` candidate, on average; or NaN."""
    usable, towards = (chosen.sum(-1) == 1) & ~np.isnan(angle), (direction * chosen).sum(-1)
    correlations = [
        np.corrcoef(wrap(own[frames]), other[frames])[0, 1]
        for own, other, frames in zip(angle.T, towards.T, usable.T)
        if frames.sum() > _FEWEST and other[frames].std() > 5 and own[frames].std() > 1
    ]
    return float(np.mean(correlations)) if correlations else np.nan
