"""Each person's pose in the scene's terms, pooled over the cameras that see them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.data.meeting import seats_of
from foa_pgm.data.posteriors import TILT_BINS
from foa_pgm.data.tables import POSITION
from foa_pgm.scene.geometry import angles_of, wrap
from foa_pgm.scene.scene import Scene

from .eyes import believed_gaze
from .placing import Viewpoint
from .pose.estimator import BINS, estimates
from .seats import Seat
from .tracks import Tracks
from .turned_away import with_turns_away

_PAN_BINS = np.arange(-120, 121, 15.0)


class Footage(NamedTuple):
    """One camera's tracks, and who sits in which of its seats."""

    tracks: Tracks
    view: Viewpoint
    offset: float
    seats: dict[str, Seat]

    def sightings(self, name: str) -> NDArray:
        return believed(self.tracks, self.seats[name])


def believed(tracks: Tracks, seat: Seat) -> NDArray:
    """One person's sightings, without the gaze of blinks, and with the times turned away."""
    own = tracks.sightings[seat.rows]
    own["gaze"] = believed_gaze(own)
    return with_turns_away(own, tracks.times)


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
                seen = one.sightings(name)
                moment = np.searchsorted(known, slots(seen["time"] + one.offset - clock))
                row = moment * len(self._people) + self._people.index(name)
                person = scene.participants[name]
                head, gaze = (one.view.directions(seen, of) for of in ("head", "gaze"))
                # The camera that a face is turned to sees it best.
                weight = seen["confidence"] * np.exp(-((seen["head"][:, 0] / 45) ** 2))
                parts.append(
                    (
                        row,
                        weight,
                        head,
                        gaze,
                        one.view.posteriors(seen),
                        seen["confidence"],
                        np.full(len(seen), person.facing),
                        one.view.walks(seen, seat),
                    )
                )
        self._row, self._weight, self._head, self._gaze, self._posterior, *rest = map(
            np.concatenate, zip(*parts)
        )
        self._confidence, self._facing, self._walk = rest
        self._seats = np.tile(seats_of(scene), (len(self._times), 1))

    def table(self) -> pd.DataFrame:
        """time, person, pan, tilt, confidence; gaze if there is any; x, y, z if anyone walks."""
        index = pd.MultiIndex.from_product([self._times, self._people], names=["time", "person"])
        facing, confidence = self._pooled(np.column_stack([self._facing, self._confidence])).T
        columns: dict[str, NDArray] = {}
        for prefix, directions in ("", self._head), ("gaze_", self._gaze):
            if not np.isnan(directions).all():
                pan, tilt = angles_of(self._pooled(directions)).T
                columns |= {f"{prefix}pan": wrap(pan - facing), f"{prefix}tilt": tilt}
        columns["confidence"] = confidence
        if self._walk.any():
            columns |= dict(zip(POSITION, (self._seats + self._pooled(self._walk)).T))
        table = pd.DataFrame(columns, index).round(2).reset_index()
        table.attrs["angle_unit"] = "degrees"  # Still heads would look like radians.
        return table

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
        known = ~np.isnan(values[:, 0])
        row, weight = self._row[known], self._weight[known]
        total = np.bincount(row, weight, size)
        sums = [np.bincount(row, weight * column, size) for column in values[known].T]
        return np.column_stack(sums) / np.where(total > 0, total, np.nan)[:, None]


def _moved(posteriors: NDArray, shift: NDArray, bins: NDArray) -> NDArray:
    """Each bin's mass is shared between the two new bins around where it lands."""
    moved = np.zeros((len(posteriors), len(bins)))
    for mass, angle in zip(posteriors.T, BINS):
        landing = (angle + shift).clip(bins[0], bins[-1])
        moved += mass[:, None] * (1 - np.abs(landing[:, None] - bins) / (bins[1] - bins[0])).clip(0)
    return moved
