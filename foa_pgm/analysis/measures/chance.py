"""Paths in which everyone looks as they did, but with no regard to each other or to the talk."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.data.meeting import edges_of
from foa_pgm.data.timeline import frame_of, middles
from foa_pgm.errors import InputError

from .frames import Frames

SURROGATES = 20


class Chance:
    """Makes `count` surrogates of a focus's path.

    Args:
        partners: Other meetings, to swap people in from. Without them, people are shifted in time.
    """

    def __init__(
        self,
        focus: xr.Dataset,
        frames: Frames,
        count: int,
        seed: int,
        partners: Sequence[xr.Dataset] = (),
    ) -> None:
        self._count, self._seed, people = count, seed, focus.sizes["person"]
        self._others = [_aligned(one, focus, frames) for one in partners]
        if 0 < len(partners) < people:
            raise InputError(
                f"swapping the {people} people of {focus.attrs.get('name')} needs as many other "
                f"meetings like it, and there are {len(partners)}; use shifted partners"
            )

    def paths(self, frames: Frames, path: NDArray) -> Iterator[NDArray]:
        """`path` is that of these frames, which may be a window."""
        random = np.random.default_rng(self._seed)
        return (
            self._swapped(frames, random) if self._others else self._shifted(frames, path, random)
        )

    def _shifted(
        self, frames: Frames, path: NDArray, random: np.random.Generator
    ) -> Iterator[NDArray]:
        """Round each stretch in which the same people are present, since only those can be seen."""
        stretches = np.split(path.T, np.flatnonzero(np.diff(frames.present, axis=0).any(1)) + 1, 1)
        # Each person's shifts are spread evenly, which steadies the mean.
        slots = random.permuted(np.tile(np.arange(self._count), (path.shape[1], 1)), axis=1)
        for shifts in ((slots + random.random(slots.shape)) / max(1, self._count)).T:
            rolled = [
                [np.roll(own, int(shift * len(own))) for own, shift in zip(stretch, shifts)]
                for stretch in stretches
            ]
            yield np.concatenate(rolled, axis=1).T

    def _swapped(self, frames: Frames, random: np.random.Generator) -> Iterator[NDArray]:
        """Each person comes from a different meeting."""
        for _ in range(self._count):
            chosen = random.choice(len(self._others), len(frames.own), replace=False)
            yield np.array([self._others[m][frames.rows, k] for k, m in enumerate(chosen)]).T


def mean_of(surrogates: Iterable[NDArray]) -> NDArray:
    """Over those in which a value is defined; NaN where there are none."""
    total = count = np.zeros(())
    for values in surrogates:
        defined = np.isfinite(values)
        total, count = total + np.where(defined, values, 0), count + defined
    return total / np.where(count > 0, count, np.nan)


def _aligned(other: xr.Dataset, focus: xr.Dataset, frames: Frames) -> NDArray:
    """Another meeting's path in this one's frames, by the time since each began."""
    if any(
        set(other[names].values) != set(focus[names].values) for names in ("person", "candidate")
    ):
        raise InputError(
            f"{other.attrs.get('name')} and {focus.attrs.get('name')} name their people or targets "
            "differently, so partners cannot be swapped; use the same names, or shifted partners"
        )
    other = other.sel(person=focus["person"].values, candidate=focus["candidate"].values)
    edges = edges_of(other)
    times = middles(frames.edges) - frames.edges[0] + edges[0]
    path = Frames.of(other, frames.rules).path_of(other)[frame_of(times, edges)]
    return np.where(times[:, None] < edges[-1], path, -1)
