"""A meeting as plain arrays, for factors that compute their features in NumPy."""

from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.data.focus import indices_of
from foa_pgm.data.meeting import DOUBTED, edges_of, head_angles, possible_targets, sight_lines_of

USUAL_SHARE = (0.6, 0.4)  # Of a look's pan and tilt, that the head makes.


class MeetingArrays(NamedTuple):
    """T frames, K people and C candidates. The last axis of two is pan and tilt."""

    step: float
    roles: NDArray  # (C,)
    own: NDArray  # (K,): each person's index among the candidates
    allowed: NDArray  # (T, K, C)
    direction: NDArray  # (T or 1, K, C, 2)
    extent: NDArray  # (T or 1, K, C, 2)
    pose: NDArray  # (T, K, 2), 0 where not seen
    seen: NDArray  # (T, K, 2), 0 or 1
    speaking: NDArray | None  # (T, C)
    slides: NDArray | None  # (T,): 1 where a slide changes
    label: NDArray  # (T, K): a candidate, or -1

    @classmethod
    def of(cls, frames: xr.Dataset, labels: str = "label") -> MeetingArrays:
        """From a meeting at the model's step. `labels` names the variable to take labels from."""
        candidates, allowed = frames.indexes["candidate"], possible_targets(frames)
        missing = np.full(allowed.shape[:2], np.nan)
        pose = head_angles(frames, USUAL_SHARE)
        doubted = np.asarray(frames.get("confidence", missing)) < DOUBTED
        seen = np.isfinite(pose) & ~doubted[..., None]
        lines = [
            a if "position" in frames or "sight" in frames else a[:1]
            for a in sight_lines_of(frames)
        ]
        label = indices_of(frames, labels) if labels in frames else np.full(missing.shape, -1)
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
            np.where(seen, pose, 0).astype(np.float32),
            seen.astype(np.float32),
            frames["speaking"].values.astype(np.float32) if "speaking" in frames else None,
            slides,
            possible_labels(label, allowed),
        )

    @property
    def speech(self) -> NDArray:
        """`speaking`, or silence where the meeting has none."""
        shape = (len(self.pose), len(self.roles))
        return np.zeros(shape, np.float32) if self.speaking is None else self.speaking


def possible_labels(label: NDArray, allowed: NDArray) -> NDArray:
    """Labels on something that the person cannot look at just then become unlabelled."""
    return np.where(np.take_along_axis(allowed, label[..., None], 2)[..., 0], label, -1)
