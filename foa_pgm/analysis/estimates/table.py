"""The tidy table of measures that a coded sample corrects."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.data.focus import LABELS, indices_of, long_gaps, meeting_of
from foa_pgm.data.meeting import in_room, measured
from foa_pgm.errors import InputError, warn

from ..measures.catalogue import CATALOGUE, CODED
from ..measures.frames import Frames, Rules
from ..measures.table import Windows, cells_of, described, spans_of
from . import powered
from .needs import PRECISION, with_needs
from .plan import on_frames
from .randomness import check_corpus, check_doubt, check_spread
from .series import series_of

_OUT_OF_VIEW = 10  # Seconds unseen.
_RATIOS = {"visual_dominance_ratio": ("looking_while_speaking", "looking_while_listening")}


def estimate(
    pairs: Iterable[tuple[xr.Dataset, pd.DataFrame]],
    windows: Windows = None,
    *,
    precision: float = PRECISION,
    rules: Rules = Rules(),  # noqa: B008
    measures: Collection[str] = CATALOGUE,
) -> pd.DataFrame:
    """What the shares and ratios would be if all were coded, as rows like those of `measure`.

    Args:
        pairs: Each meeting's focus, with start, end, person and target of a random sample of it.
        precision: The wanted distance from the middle of an interval to its ends.
        measures: Only these.

    Returns:
        `value`, its 90% interval from `low` to `high`, and its `standard_error`; the model's own
        `predicted` value; the `seconds` that all those are of, seen or not; the `coded_seconds`
        and `stretches` of the sample; and the `share_needed` of the time for that precision.
    """
    tables, doubts, thin = [], [], []
    for focus, spans in pairs:
        if "probability" not in focus or focus.attrs.get("method") == LABELS:
            raise InputError("a coded sample corrects a model's focus; decode the meeting first")
        sample = on_frames(spans, focus)
        if (is_coded := (sample >= 0) & in_room(focus)).any():
            focus = _blind_to(is_coded, focus)
            doubts.append(check_doubt(focus, is_coded))
            if not windows:
                check_spread(focus, is_coded)
        table = _table(focus, sample, windows, rules, measures)
        tables.append(described(with_needs(table, precision), focus))
        unknown = table.query("measure == 'looks_at' and seconds > 0 and standard_error.isna()")
        thin += [f"{name} in {focus.attrs.get('name')}" for name in unknown["person"].unique()]
    if not doubts:
        raise InputError("nothing is coded; give rows of start,end,person,target in the meeting")
    check_corpus(doubts)
    if thin:
        who = ", ".join(thin[:5]) + " and others" * (len(thin) > 5)
        warn(
            f"{'in some window, ' * bool(windows)}under {powered.FEWEST_STRETCHES} separate "
            f"stretches are coded of {who}, so those intervals hold every possible value. "
            "`foa sample` gives more to code"
        )
    return pd.concat(tables, ignore_index=True)


def _blind_to(is_coded: NDArray, focus: xr.Dataset) -> xr.Dataset:
    """A model that was given the sample's answers would seem to make no errors."""
    if "clamped" not in focus:
        return focus
    is_held, uncoded = focus["clamped"].values != "", in_room(focus) & ~is_coded
    if not uncoded.any() or is_held[is_coded].mean() <= 2 * is_held[uncoded].mean():
        return focus
    from foa_pgm.models import model_of  # This brings JAX.

    warn(
        f"{focus.attrs.get('name')}: its corrections gather in the coded time, so it was decoded "
        "again without them, to see the model's errors there"
    )
    meeting = meeting_of(focus).drop_vars("label")
    return model_of(focus).decode(meeting).assign_attrs(meeting.attrs)


def _table(
    focus: xr.Dataset, sample: NDArray, windows: Windows, rules: Rules, measures: Collection[str]
) -> pd.DataFrame:
    whole, candidates = Frames.of(focus, rules), focus.sizes["candidate"]
    settled = indices_of(focus, "clamped") if "clamped" in focus else np.full_like(sample, -1)
    certain = np.vstack([np.eye(candidates), np.full(candidates, np.nan)])
    looks = np.array([_predictions(focus, whole), certain[sample], certain[settled]])
    looks[:, ~whole.present] = 0
    people, targets = (np.append(focus[dim].values, "") for dim in ("person", "candidate"))
    rows = []
    for start, end in spans_of(windows, *whole.edges[[0, -1]]):
        frames = whole.between(start, end)
        found = _estimates(frames, looks[:, frames.rows], np.median(whole.seconds), measures)
        for name in (name for name in CATALOGUE if name in found and name in measures):
            cells = cells_of(name, frames)
            rows += [
                (start, end, name, people[person], targets[target], *found[name][person, target])
                for person, target in zip(cells.person, cells.target)
            ]
    about = ["start", "end", "measure", "person", "target"]
    table = pd.DataFrame(rows, columns=[*about, *powered.Estimate._fields])
    table.insert(len(about), "priors", CODED)
    table.insert(table.columns.get_loc("seconds"), "trust", CODED)
    return table


def _predictions(focus: xr.Dataset, frames: Frames) -> NDArray:
    """The model's probabilities, but a person's usual ones while they are out of view.

    The coder may be unable to see them either, and then could never correct the model's guess.
    """
    predictions = np.nan_to_num(focus["probability"].values)
    for own, seen, present in zip(predictions.swapaxes(0, 1), measured(focus).T, frames.present.T):
        is_away = long_gaps(seen, frames.edges, _OUT_OF_VIEW)
        if (in_view := present & ~is_away).any():
            own[is_away] = own[in_view].mean(0)
    return predictions


def _estimates(
    frames: Frames, looks: NDArray, step: float, measures: Collection[str]
) -> dict[str, dict[tuple[int, int], Any]]:
    """By measure, person and target, the fields of an `Estimate`."""
    wanted = {part for name in measures for part in _RATIOS.get(name, [name])}
    found: dict[str, dict] = {}
    for one in series_of(frames, looks):
        if one.measure not in wanted:
            continue
        predicted, sampled, settled = one.values
        result = powered.shares(predicted, sampled, settled, frames.seconds * one.counts, step)
        cells = found.setdefault(one.measure, {})
        for target, *numbers in zip(one.targets, *result[:5]):
            cells[one.person, target] = cell = powered.Estimate._make([*numbers, *result[5:]])
            if CATALOGUE[one.measure].of == "pair":
                cells[list(frames.own).index(target), frames.own[one.person]] = cell
    for name, (above, below) in _RATIOS.items():
        if above in found and below in found:
            found[name] = {
                key: powered.ratio(found[above][key], found[below][key]) for key in found[above]
            }
    return found
