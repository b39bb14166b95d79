"""Targets that are declared by example: "P1 looks at the screen from 0:12 to 0:15"."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foa_pgm.errors import InputError
from foa_pgm.scene.geometry import angles_of, unit_vectors
from foa_pgm.scene.scene import Scene

HEAD_SHARE = (0.7, 0.55)  # Of a deliberate look's pan and tilt, that the head makes.
_LEAST_FRAMES = 5


def as_labels(scene: Scene) -> pd.DataFrame:
    rows = [
        (*span, person, target)
        for person, participant in scene.participants.items()
        for target, spans in (participant.examples or {}).items()
        for span in spans
    ]
    return pd.DataFrame(rows, columns=["start", "end", "person", "target"])


def with_angles(scene: Scene, frames: Mapping[str, NDArray]) -> Scene:
    """The scene with `angles` for what only examples declare. `frames` are (time, person)."""
    targets = dict(scene.targets)
    for index, (person, participant) in enumerate(scene.participants.items()):
        for name in participant.examples or ():
            during = frames["example"][:, index] == name
            gaze = _typical_gaze({key: own[during, index] for key, own in frames.items()})
            if gaze is None:
                raise InputError(
                    f"{person} is hardly seen during their example of {name}; "
                    "give a span, in the meeting's seconds, in which their head is tracked"
                )
            if name in targets and targets[name].position is None:
                angles = {person: gaze} | (targets[name].angles or {})
                targets[name] = targets[name].model_copy(update={"angles": angles})
    return scene.model_copy(update={"targets": targets})


def _typical_gaze(frames: Mapping[str, NDArray]) -> tuple[float, float] | None:
    """The median, so that a late turn does not count. Heads stand in where eyes are not seen."""
    for pan, tilt, share in (("gaze_pan", "gaze_tilt", (1, 1)), ("pan", "tilt", HEAD_SHARE)):
        if pan in frames and (seen := ~np.isnan(frames[pan])).sum() >= _LEAST_FRAMES:
            angles = np.column_stack([frames[pan], frames.get(tilt, 0 * frames[pan])])[seen]
            middle = angles_of(np.median(unit_vectors(np.nan_to_num(angles)), axis=0)) / share
            return tuple(middle.clip([-179, -90], [179, 90]).round(1).tolist())
    return None
