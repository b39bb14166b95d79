"""Cross-validated comparison of models."""

import json
import math
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from foa_pgm.errors import FoaWarning, InputError, warn
from foa_pgm.models import Cues, Model, Observation, load_model
from foa_pgm.workers import Submit, here, in_order

from .outcome import Outcome, summarise

_ENOUGH_GROUPS, _RESAMPLES = 5, 10_000


class Run(NamedTuple):
    """One model on one held-out meeting."""

    model: str
    meeting: str
    group: str
    outcome: Outcome | None
    decode_seconds: float
    fit_seconds: float  # The meeting's share of its fold's.
    log_likelihood: tuple[float, float]  # With the person-seconds that it covers.


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`. It prints as a table, followed by its notes."""

    runs: list[Run]
    notes: list[str]

    @property
    def table(self) -> pd.DataFrame:
        """A row for each model. `gain` is accuracy less the first model's, with a 95% interval."""
        rows: dict[str, dict[str, float]] = {}
        for name in dict.fromkeys(run.model for run in self.runs):
            runs = [run for run in self.runs if run.model == name]
            outcomes = [run.outcome for run in runs if run.outcome]
            total, seconds = np.sum([run.log_likelihood for run in runs], axis=0)
            rows[name] = (summarise(outcomes) if outcomes else {}) | {
                "log_likelihood": total / seconds,
                "fit_seconds": sum(run.fit_seconds for run in runs),
                "decode_seconds": sum(run.decode_seconds for run in runs),
            }
        table = pd.DataFrame.from_dict(rows, "index").rename_axis("model")
        return table.join(self._gains()) if "accuracy" in table else table

    @property
    def by_meeting(self) -> pd.DataFrame:
        """A row for each model and labelled meeting."""
        return pd.DataFrame(
            {"model": run.model, "group": run.group, "meeting": run.meeting}
            | {"seconds": run.outcome.scores.seconds.sum()}
            | summarise([run.outcome])
            for run in self.runs
            if run.outcome
        )

    def __str__(self) -> str:
        def show(value: float) -> str:
            return f"{value:.0f}" if abs(value) >= 20 else f"{value:.3f}"

        table = self.table
        cells = table.map(show, na_action="ignore")
        # Models differ here by far less than its size.
        cells["log_likelihood"] = table["log_likelihood"].map("{:.4f}".format, na_action="ignore")
        text = cells.T.rename_axis(columns=None).to_string(na_rep="-")
        return "\n".join([text, "", *self.notes])

    def _gains(self) -> pd.DataFrame:
        """A paired bootstrap: every model is scored on the same resampled groups."""
        rows = self.by_meeting.eval("right = accuracy * seconds")
        sums = rows.pivot_table(["right", "seconds"], "group", "model", "sum", sort=False)
        count = len(sums)
        picks = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
        picks = np.vstack([np.ones(count), picks])
        accuracy = (picks @ sums["right"].to_numpy()) / (picks @ sums["seconds"].to_numpy())
        gains = accuracy - accuracy[:, :1]
        low, high = np.quantile(gains[1:], [0.025, 0.975], axis=0) * (1 if count > 1 else np.nan)
        columns = {"gain": gains[0], "gain_low": low, "gain_high": high}
        return pd.DataFrame(columns, sums["right"].columns)


def compare(
    meetings: Sequence[xr.Dataset],
    models: Mapping[str, Model] | Sequence[str],
    *,
    groups: Sequence[str] | None = None,
    refit: bool = True,
    ablate: bool = False,
    submit: Submit = here,
    progress: Callable[[str, int, int], object] | None = None,
) -> Comparison:
    """Leave one group of meetings out at a time, refit each model on the rest, and score it.

    Args:
        models: Models by name, or the names of presets and files.
        groups: A name for each meeting. Meetings that share any person must share a group.
        refit: False scores the models as they are, and flags any that has seen a meeting.
        ablate: Add each model without each of its factors.
        submit: Where the folds run; see `foa.workers`.
        progress: Called with a description, the folds done, and their number.
    """
    named = dict(models) if isinstance(models, Mapping) else {n: load_model(n) for n in models}
    leaks = list(_leaks(named, meetings, refit))
    named = {name: _start(model, meetings) if refit else model for name, model in named.items()}
    named |= dict(_ablations(named)) if ablate else {}
    if not named or not meetings:
        raise InputError("a comparison needs at least one meeting and one model")
    folds, notes = _folds(meetings, groups, refit)
    likelihoods = _comparable_likelihoods(named, meetings, notes)
    if not likelihoods and not any(map(_is_labelled, meetings)):
        raise InputError(f"nothing can be scored; add labels.csv to the meetings. {notes[-1]}")

    tasks = [(name, group) for name in named for group in folds]
    calls = (
        (
            _fold,
            name,
            named[name],
            group,
            [m for other in folds if other != group for m in folds[other]] if refit else [],
            folds[group],
            name in likelihoods,
        )
        for name, group in tasks
    )
    runs, futures = [], in_order(submit, calls)
    for number, (name, group) in enumerate(tasks):
        if progress:
            progress(f"{name}, leaving out {group}", number, len(tasks))
        own, caught = next(futures).result()
        runs += own
        for message in caught:
            warnings.warn(message, stacklevel=2)
    return Comparison(runs, notes + leaks)


def _start(model: Model, meetings: Sequence[xr.Dataset]) -> Model:
    """The shipped networks take long to train, so they are kept unless they have seen a meeting."""
    has_networks = model.preset and any(isinstance(factor, Cues) for factor in model.factors)
    return model if has_networks and not _seen(model, meetings) else model.untrained()


def _seen(model: Model, meetings: Sequence[xr.Dataset]) -> list[str]:
    trained = {v for m in (model.training.meetings if model.training else ()) for v in m.values()}
    return [_name(m) for m in meetings if trained & (_hashes(m) or {_name(m)})]


def _fold(
    name: str,
    model: Model,
    group: str,
    others: list[xr.Dataset],
    own: list[xr.Dataset],
    likelihood: bool,
) -> tuple[list[Run], list]:
    """Its warnings are returned, since it may run in another process."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", FoaWarning)
        runs, start = [], time.perf_counter()
        model = model.fit(others) if others else model
        fit_seconds = (time.perf_counter() - start) / len(own)
        for meeting in own:
            start = time.perf_counter()
            focus = model.decode(meeting)
            seconds = time.perf_counter() - start, fit_seconds
            outcome = Outcome.of(focus, meeting) if _is_labelled(meeting) else None
            held_out = model.held_out_likelihood(meeting) if likelihood else (np.nan, 1)
            runs.append(Run(name, _name(meeting), group, outcome, *seconds, held_out))
    return runs, [one.message for one in caught]


def _name(meeting: xr.Dataset) -> str:
    return meeting.attrs.get("name", "meeting")


def _is_labelled(meeting: xr.Dataset) -> bool:
    return "label" in meeting and bool((meeting["label"] != "").any())


def _hashes(meeting: xr.Dataset) -> set[str]:
    sources = json.loads(meeting.attrs.get("sources", "{}"))
    return {sources[kind]["sha256"] for kind in ("pose", "labels") if kind in sources}


def _ablations(models: Mapping[str, Model]) -> Iterator[tuple[str, Model]]:
    for name, model in models.items():
        for factor in model.factors if len(model.factors) > 1 else ():
            yield f"{name} - {factor.key}", model.without(factor.key)


def _folds(
    meetings: Sequence[xr.Dataset], groups: Sequence[str] | None, refit: bool
) -> tuple[dict[str, list[xr.Dataset]], list[str]]:
    notes = []
    if groups is None:
        names = list(map(_name, meetings))
        groups = [n if names.count(n) == 1 else f"{n} {i + 1}" for i, n in enumerate(names)]
        if refit and len(meetings) > 1:
            notes.append(
                "No groups were declared, so each meeting is its own. "
                "If any share people, these figures are too good: declare groups."
            )
            warn(notes[-1])
    if len(groups) != len(meetings):
        raise InputError(f"give one group for each of the {len(meetings)} meetings")
    folds: dict[str, list[xr.Dataset]] = {}
    owners: dict[str, str] = {}
    for group, meeting in zip(groups, meetings):
        folds.setdefault(group, []).append(meeting)
        if others := {owners.setdefault(one, group) for one in _hashes(meeting)} - {group}:
            raise InputError(
                f"{group} and {min(others)} hold the same recording; put them in one group"
            )
    if refit and len(folds) < 2:
        raise InputError(
            "cross-validation needs two groups or more; "
            "--no-refit (refit=False) scores the models as they are"
        )
    if len(folds) < _ENOUGH_GROUPS:
        notes.append(f"Too few groups ({len(folds)}) for the intervals to be trusted.")
    return folds, notes


def _comparable_likelihoods(
    models: Mapping[str, Model], meetings: Sequence[xr.Dataset], notes: list[str]
) -> list[str]:
    """The models whose likelihoods are densities of the same data as the first that has one."""
    kinds: dict[str, tuple[list[str], float]] = {}
    for name, model in models.items():
        seen = [f for f in model.factors if any(map(f.applies_to, meetings))]
        observations = [f for f in seen if isinstance(f, Observation)]
        named = [variable for f in observations for variable in (*f.observes, *f.optional)]
        observed = sorted(name for name in named if any(name in one for one in meetings))
        proper = all(f.density and math.isclose(f.interval, model.step) for f in observations)
        # A prior that reads the observations would be predicting them from themselves.
        others = {v for f in seen if not isinstance(f, Observation) for v in f.observes}
        if observed and proper and len(set(observed) - others) == len(observed):
            kinds[name] = observed, model.step
    chosen = [name for name, kind in kinds.items() if kind == next(iter(kinds.values()))]
    if len(chosen) < len(models):
        notes.append(
            "Held-out log-likelihood is given only for normalised, untempered models "
            "(interval equal to step) of the same observations at the same step."
        )
    return chosen


def _leaks(
    models: Mapping[str, Model], meetings: Sequence[xr.Dataset], refit: bool
) -> Iterator[str]:
    for name, model in models.items():
        if seen := _seen(model, meetings):
            verdict = "each fold was refitted without them" if refit else "its figures are too good"
            yield (note := f"{name} was trained on {', '.join(seen)}; {verdict}.")
            if not refit:
                warn(note)
        if any("label" in factor.observes for factor in model.factors):
            yield f"{name} reads the labels that it is scored on: it is an upper limit."
