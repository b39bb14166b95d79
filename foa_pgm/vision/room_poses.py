"""Each person's pose in the scene's terms, pooled over the cameras that see them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.data.posteriors import TILT_BINS
from foa_pgm.scene.geometry import angles_of, wrap
from foa_pgm.scene.scene import Scene

from .placing import Viewpoint
from .pose.estimator import BINS, estimates
from .seats import Seat
from .tracks import Tracks

_PAN_BINS = np.arange(-120, 121, 15.0)


class Footage(NamedTuple):
    """One camera's tracks, and who sits in which of its seats."""

    tracks: Tracks
    view: Viewpoint
    offset: float
    seats: dict[str, Seat]


class RoomPoses:
    """A row for each sampled time and person, empty where no camera sees them."""

    def __init__(self, cameras: list[Footage], scene: Scene, rate: float) -> None:
        def slots(times: NDArray) -> NDArray:
            # A frame of the first camera keeps its true time; the others' join the nearest.
            return np.floor((times + 1e-3) * rate).astype(int)

        clock = cameras[0].offset
        stamps = np.concatenate([one.tracks.times + one.offset for one in cameras])
        known, first = np.unique(slots(stamps - clock), return_index=True)
        self._times, self._people = stamps[first].round(3), scene.people
        parts = []
        for one in cameras:
            for name, seat in one.seats.items():
                seen = one.tracks.sightings[seat.rows]
                moment = np.searchsorted(known, slots(seen["time"] + one.offset - clock))
                row = moment * len(self._people) + self._people.index(name)
                facing = np.full(len(seen), scene.participants[name].facing)
                parts.append(
                    (row, one.view.heads(seen), one.view.posteriors(seen), seen["score"], facing)
                )
        self._row, self._head, self._posterior, self._score, self._facing = map(
            np.concatenate, zip(*parts)
        )
        # The camera that a face is turned to sees it best.
        self._weight = np.exp(-((estimates(self._posterior)[:, 0] / 45) ** 2))

    def table(self) -> pd.DataFrame:
        """time, person, pan, tilt, confidence."""
        index = pd.MultiIndex.from_product([self._times, self._people], names=["time", "person"])
        pan, tilt = angles_of(self._pooled(self._head)).T
        facing, score = self._pooled(np.column_stack([self._facing, self._score])).T
        columns = {"pan": wrap(pan - facing), "tilt": tilt, "confidence": score}
        return pd.DataFrame(columns, index).round(2).reset_index()

    def posteriors(self) -> xr.DataArray:
        """The network's posteriors, each moved as far as its estimate moves into the scene."""
        in_scene = angles_of(self._head) - self._facing[:, None] * [1, 0]
        shift = wrap(in_scene - estimates(self._posterior))
        pan, tilt = (
            self._pooled(_moved(self._posterior[:, angle], shift[:, angle], bins)).astype("f4")
            for angle, bins in enumerate((_PAN_BINS, TILT_BINS))
        )
        coords = {"time": self._times, "person": self._people}
        coords |= {"pan_bin": _PAN_BINS, "tilt_bin": TILT_BINS}
        joint = pan[:, :, None] * tilt[:, None]
        return xr.DataArray(
            joint.reshape(len(self._times), -1, *joint.shape[1:]), coords, list(coords)
        )

    def _pooled(self, values: NDArray) -> NDArray:
        size = len(self._times) * len(self._people)
        total = np.bincount(self._row, self._weight, size)
        sums = [np.bincount(self._row, self._weight * column, size) for column in values.T]
        return np.column_stack(sums) / np.where(total > 0, total, np.nan)[:, None]


def _moved(posteriors: NDArray, shift: NDArray, bins: NDArray) -> NDArray:
    """Each bin's mass is shared between the two new bins around where it lands."""
    moved = np.zeros((len(posteriors), len(bins)))
    for mass, angle in zip(posteriors.T, BINS):
        landing = (angle + shift).clip(bins[0], bins[-1])
        moved += mass[:, None] * (1 - np.abs(landing[:, None] - bins) / (bins[1] - bins[0])).clip(0)
    return moved
