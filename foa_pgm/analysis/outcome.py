"""What one decoded meeting adds to a comparison: counts that can be summed, and their ratios."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.data.focus import glances, per_frame
from foa_pgm.data.meeting import edges_of
from foa_pgm.data.timeline import frame_of, middles

from .scores import Scores, score

_BINS = 15
_MATCH = 0.5  # Intersection over union at which two glances are the same event.


class Outcome(NamedTuple):
    scores: Scores
    counts: pd.Series
    calibration: NDArray  # For each bin of the top probability: frames right, less frames expected.

    @classmethod
    def of(cls, focus: xr.Dataset, meeting: xr.Dataset) -> Outcome:
        labels, decoded = glances(meeting["label"]), glances(focus)
        scores, roles = score(focus, labels), focus["role"].to_pandas()
        confusion, people = scores.confusion, roles.index[roles == "person"]
        at_people = confusion[confusion.index.isin(people)]

        label = meeting["label"].values[frame_of(middles(edges_of(focus)), edges_of(meeting))]
        truth = focus.indexes["candidate"].get_indexer(label.ravel())
        probs = focus["probability"].values.reshape(len(truth), -1)
        known = (truth >= 0) & ~np.isnan(probs[:, 0])
        probs, truth, is_person = probs[known], truth[known], (roles == "person").to_numpy()
        top = probs.max(1)
        bins = (top * _BINS).astype(int).clip(0, _BINS - 1)
        counts = {
            "per_frame_right": score(per_frame(focus), labels).accuracy * scores.seconds.sum(),
            "person_right": sum(confusion.loc[name, name] for name in at_people.index),
            "person_seconds": at_people.to_numpy().sum(),
            "which_right": (((probs + 1e-30) * is_person).argmax(1) == truth)[
                is_person[truth]
            ].sum(),
            "which_frames": is_person[truth].sum(),
            "frames": len(truth),
            "share_seconds": _misplaced_seconds(scores),
            **_events(decoded, labels),
        }
        calibration = np.bincount(bins, (probs.argmax(1) == truth) - top, _BINS)
        return cls(scores, pd.Series(counts, dtype=float), calibration)


def summarise(outcomes: Sequence[Outcome]) -> dict[str, float]:
    """The measures of docs/compare.md, pooled over meetings."""
    scores = sum((o.scores for o in outcomes[1:]), outcomes[0].scores)
    n = pd.DataFrame([o.counts for o in outcomes]).sum().replace(0, np.nan).to_dict()
    hits = {key: np.nan_to_num(value) for key, value in n.items()}
    seconds = scores.seconds.sum()
    return {
        "accuracy": scores.accuracy,
        "per_frame": hits["per_frame_right"] / seconds,
        "person_time": hits["person_right"] / n["person_seconds"],
        "which_person": hits["which_right"] / n["which_frames"],
        "macro_f1": scores.macro_f1,
        "kappa": scores.kappa,
        "event_f1": 2 * hits["events"] / (hits["glances"] + n["labelled_glances"]),
        "calibration_error": np.abs(sum(o.calibration for o in outcomes)).sum() / n["frames"],
        "share_error": hits["share_seconds"] / seconds,
        "glances": hits["glances"],
        "labelled_glances": hits["labelled_glances"],
        **{f"seat {name}": value for name, value in scores.accuracy_by_person.items()},
    }


def _misplaced_seconds(scores: Scores) -> float:
    """The time that would have to move for each person's shares to match the labels'."""
    labelled, decoded = (
        scores.seconds.groupby(["person", side]).sum().rename_axis(["person", "target"])
        for side in ("label", "decoded")
    )
    return labelled.sub(decoded, fill_value=0).abs().sum() / 2


def _events(decoded: pd.DataFrame, labels: pd.DataFrame) -> dict[str, int]:
    """Matched glances; decoded ones that are mostly in labelled time; and labelled ones."""
    events = counted = 0
    for person, truth in labels.groupby("person"):
        guess = decoded[decoded["person"] == person]
        start, end = guess["start"].to_numpy(), guess["end"].to_numpy()
        edges = truth[["start", "end"]].to_numpy()
        so_far = np.cumsum(np.diff(edges) * [0, 1])
        inside = np.interp(end, edges.ravel(), so_far) - np.interp(start, edges.ravel(), so_far)
        counted += int((inside >= _MATCH * (end - start) - 1e-6).sum())
        # A glance that matches must hold the middle of the other.
        other = truth.iloc[(np.searchsorted(edges[:, 0], (start + end) / 2) - 1).clip(0)]
        both = np.minimum(end, other["end"].values) - np.maximum(start, other["start"].values)
        either = np.maximum(end, other["end"].values) - np.minimum(start, other["start"].values)
        same = guess["target"].to_numpy() == other["target"].to_numpy()
        events += int((same & (both > _MATCH * either)).sum())
    return {"events": events, "glances": counted, "labelled_glances": len(labels)}
