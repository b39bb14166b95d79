"""How good each meeting's data are."""

import json

import numpy as np
import pandas as pd
import xarray as xr

from foa_pgm.data.focus import LABELS
from foa_pgm.data.meeting import edges_of, in_room

from ..estimates.plan import on_frames
from ..measures.frames import Frames, Rules
from ..reliability import Coding
from ..scores import score

# The unit and the meaning of each figure.
QUALITY = {
    "minutes": ("minutes", "The meeting's length"),
    "people": ("count", "How many take part"),
    "person_minutes": ("minutes", "The sum of the time that each person is present"),
    "missing": ("share", "The share of that time with no pose, or with no label if from labels"),
    "worst_missing": ("share", "The same for the person who has most of it"),
    "reviewed": (
        "share",
        "The share of present time that a coder corrected, confirmed or labelled",
    ),
    "confidence": ("share", "The model's mean probability for the target that it chose"),
    "coded_minutes": ("minutes", "The time that was compared with a coder's labels"),
    "kappa": ("kappa", "Cohen's kappa over that time"),
    "warnings": ("text", "What decoding and tracking warned of"),
}


def can_test(focus: xr.Dataset, coding: Coding) -> bool:
    """Whether a coding says anything that the focus was not told."""
    if focus.attrs.get("method") == LABELS or not len(coding):
        return False
    if "clamped" not in focus or not isinstance(coding, pd.DataFrame):
        return True
    return bool(((on_frames(coding, focus) >= 0) & (focus["clamped"].values == "")).any())


def quality_of(focus: xr.Dataset, coding: Coding | None) -> dict[str, object]:
    frames = Frames.of(focus.drop_vars("speaking", errors="ignore"), Rules())
    time, path = frames.seconds[:, None] * in_room(focus), frames.path_of(focus)
    present, missing = time.sum(0), (time * (path < 0)).sum(0)
    is_reviewed = (
        focus["clamped"].values != "" if "clamped" in focus else np.zeros(path.shape, bool)
    )
    chosen = np.take_along_axis(focus["probability"].values, path[..., None], 2)[..., 0]
    guessed = (path >= 0) & ~is_reviewed
    scores = None if coding is None else score(focus, coding)
    notes = (json.loads(focus.attrs.get(key, "[]")) for key in ("warnings", "tracking_notes"))
    return {
        "minutes": np.ptp(edges_of(focus)) / 60,
        "people": len(present),
        "person_minutes": present.sum() / 60,
        "missing": missing.sum() / present.sum(),
        "worst_missing": (missing[present > 0] / present[present > 0]).max(),
        "reviewed": (time * is_reviewed).sum() / present.sum(),
        "confidence": float(chosen[guessed].mean()) if guessed.any() else np.nan,
        "coded_minutes": scores.seconds.sum() / 60 if scores else np.nan,
        "kappa": scores.kappa if scores else np.nan,
        "warnings": "; ".join(note for own in notes for note in own),
    }
