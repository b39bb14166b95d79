"""What the cues know of a meeting, as numbers that JAX can trace and training can pad."""

from typing import NamedTuple

import numpy as np

from foa_pgm.networks.layers import Values
from foa_pgm.scene.scene import UNFOCUSED

from ..meeting_arrays import MeetingArrays

ROLES = ("person", "table", "screen", UNFOCUSED)  # Cues take any other role for "object".


class Signals(NamedTuple):
    """T frames, K people and C candidates. Where a value does not change, T may be 1."""

    angles: Values  # (T, K, 2, 2): of the head and of the gaze; 0 where not measured
    measured: Values  # (T, K, 2, 2)
    pose: Values  # (T, K, 2): of the head, or else as the gaze suggests; 0 where not seen
    seen: Values  # (T, K, 2)
    speech: Values  # (T, C)
    slides: Values  # (T,)
    allowed: Values  # (T, K, C)
    direction: Values  # (T, K, C, 2)
    extent: Values  # (T, K, C, 2)
    label: Values  # (T, K)
    roles: Values  # (ROLES and "object", C): 1 at each candidate's role
    own: Values  # (K, C): 1 at each person's own candidate
    no_speech: Values  # ()
    no_slides: Values  # ()

    @classmethod
    def of(cls, arrays: MeetingArrays) -> Signals:
        named = np.array(ROLES)[:, None] == arrays.roles
        no_changes, pose = np.zeros(len(arrays.label), np.float32), arrays.pose
        return cls(
            angles=np.nan_to_num(arrays.angles),
            measured=np.isfinite(arrays.angles).astype(np.float32),
            pose=np.nan_to_num(pose),
            seen=np.isfinite(pose).astype(np.float32),
            speech=arrays.speech,
            slides=no_changes if arrays.slides is None else arrays.slides,
            allowed=arrays.allowed,
            direction=arrays.direction,
            extent=arrays.extent,
            label=arrays.label,
            roles=np.vstack([named, ~named.any(0)], dtype=np.float32),
            own=np.eye(len(arrays.roles), dtype=np.float32)[arrays.own],
            no_speech=np.array(arrays.speaking is None, np.float32),
            no_slides=np.array(arrays.slides is None, np.float32),
        )

    def role(self, role: str) -> Values:
        """(C,): 1 at the candidates with this role."""
        return self.roles[(*ROLES, "object").index(role)]

    def padded(self, people: int, candidates: int) -> Signals:
        """With more people, who are never seen, and more candidates, which are never allowed."""
        k, c = (0, people - self.own.shape[0]), (0, candidates - self.own.shape[1])
        same = (0, 0)
        return self._replace(
            angles=np.pad(self.angles, [same, k, same, same]),
            measured=np.pad(self.measured, [same, k, same, same]),
            pose=np.pad(self.pose, [same, k, same]),
            seen=np.pad(self.seen, [same, k, same]),
            speech=np.pad(self.speech, [same, c]),
            allowed=np.pad(self.allowed, [same, k, c]),
            direction=np.pad(self.direction, [same, k, c, same]),
            extent=np.pad(self.extent, [same, k, c, same]),
            label=np.pad(self.label, [same, k], constant_values=-1),
            roles=np.pad(self.roles, [same, c]),
            own=np.pad(self.own, [k, c]),
        )
