"""A meeting as plain arrays, for factors that compute their features in NumPy."""

from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.data.focus import indices_of
from foa_pgm.data.meeting import (
    DOUBTED,
    angles_named,
    edges_of,
    has_movement,
    head_or_gaze,
    possible_targets,
    sight_lines_of,
)
from foa_pgm.data.tables import ANGLES

USUAL_SHARE = (0.6, 0.4)  # Of a look's pan and tilt, that the head makes.


class MeetingArrays(NamedTuple):
    """T frames, K people and C candidates. The last axis of two is pan and tilt."""

    step: float
    roles: NDArray  # (C,)
    own: NDArray  # (K,): each person's index among the candidates
    allowed: NDArray  # (T, K, C)
    direction: NDArray  # (T or 1, K, C, 2)
    extent: NDArray  # (T or 1, K, C, 2)
    angles: NDArray  # (T, K, 2, 2): of the head and then of the gaze; NaN where not seen
    speaking: NDArray | None  # (T, C)
    slides: NDArray | None  # (T,): 1 where a slide changes
    label: NDArray  # (T, K): a candidate, or -1

    @classmethod
    def of(cls, frames: xr.Dataset, labels: str = "label") -> MeetingArrays:
        """From a meeting at the model's step. `labels` names the variable to take labels from."""
        candidates, allowed = frames.indexes["candidate"], possible_targets(frames)
        missing = np.full(allowed.shape[:2], np.nan)
        angles = angles_named(frames, ANGLES).reshape(*missing.shape, 2, 2)
        doubted = np.asarray(frames.get("confidence", missing)) < DOUBTED
        lines = [a if has_movement(frames) else a[:1] for a in sight_lines_of(frames)]
        label = indices_of(frames, labels) if labels in frames else np.full(missing.shape, -1)
        if "example" in frames:
            label = np.where(label < 0, indices_of(frames, "example"), label)
        slides = None
        if "since_slide" in frames:
            age = frames["since_slide"].values
            slides = np.append(0, age[1:] < age[:-1]).astype(np.float32)
        return cls(
            float(np.diff(edges_of(frames))[0]),
            frames["role"].values,
            candidates.get_indexer(frames["person"].values),
            allowed,
            lines[0].astype(np.float32),
            lines[1].astype(np.float32),
            np.where(doubted[..., None, None], np.nan, angles).astype(np.float32),
            frames["speaking"].values.astype(np.float32) if "speaking" in frames else None,
            slides,
            possible_labels(label, allowed),
        )

    @property
    def pose(self) -> NDArray:
        """(T, K, 2): the head's angles, or else those that the gaze suggests; NaN if neither."""
        return head_or_gaze(self.angles[:, :, 0], self.angles[:, :, 1], np.array(USUAL_SHARE, "f4"))

    @property
    def speech(self) -> NDArray:
        """`speaking`, or silence where the meeting has none."""
        shape = (len(self.label), len(self.roles))
        return np.zeros(shape, np.float32) if self.speaking is None else self.speaking


def possible_labels(label: NDArray, allowed: NDArray) -> NDArray:
    """Labels on something that the person cannot look at just then become unlabelled."""
    return np.where(np.take_along_axis(allowed, label[..., None], 2)[..., 0], label, -1)
