"""A methods paragraph, from what the results record of how they were made."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version
from typing import NamedTuple

import pandas as pd
import xarray as xr

from foa_pgm.data.focus import LABELS
from foa_pgm.data.meeting import edges_of
from foa_pgm.errors import warn

from ..measures import Rules
from ..measures.catalogue import CATALOGUE, POOR, REFERENCES
from ..measures.chance import SURROGATES
from ..reliability import Reliability
from .contrasts import CORRECTED, LEVEL
from .design import Design
from .outcomes import in_words

_SHIPPED = ", fitted on the AMI Meeting Corpus (Carletta et al. 2005) with simulated head pose"
_DECOUPLED = {
    "shifted": "shifted in time",
    "swapped": "drawn from another recording of the same condition",
}
_EVENT_RULES = (
    "_episodes",
    "_per_minute",
    "_seconds",
    "_began",
    "_ended",
    "looks_away",
    "following",
    "transition",
)


class Methods(NamedTuple):
    """What a paragraph is written from. `trust` is that of each measure that was tested."""

    meetings: Sequence[xr.Dataset]
    design: Design
    quality: pd.DataFrame
    trust: pd.Series
    contrasts: pd.DataFrame
    agreement: Reliability | None
    is_averaged: bool
    chance: str
    rules: Rules

    @property
    def corrected(self) -> list[str]:
        return list(self.trust.index[self.trust == CORRECTED])

    def text(self) -> str:
        parts = self._data(), self._coding(), self._quality(), self._measures(), self._tests()
        paragraph = " ".join(sentence for part in parts for sentence in part)
        cited = [entry for key, entry in REFERENCES.items() if key in paragraph]
        return "\n\n".join([paragraph, *cited]) + "\n"

    def _data(self) -> Iterator[str]:
        design, minutes = self.design, self.quality["minutes"]
        counts = [f"{level}: {(design.condition == level).sum()}" for level in design.levels]
        split = f"; by {design.by}, {', '.join(counts)}" if design.by else ""
        people = self.quality["people"]
        yield (
            f"We analysed {_counted(len(minutes), 'recording')} of {_range(people, 'd')} "
            f"{'people' if people.max() > 1 else 'person'} ({minutes.sum():.1f} min in all, "
            f"{_range(minutes, '.1f')} min each{split})."
        )

    def _coding(self) -> Iterator[str]:
        decoded = [one for one in self.meetings if one.attrs.get("method") != LABELS]
        if len(decoded) < len(self.meetings):
            yield (
                "Visual focus of attention was taken from coders' labels"
                + " in some" * bool(decoded)
                + "."
            )
        if not decoded:
            return
        for what, key in ("trackers", "tracked_by"), ("models", "model"), ("versions", "foa_pgm"):
            if len({one.attrs.get(key) for one in decoded}) > 1:
                warn(
                    f"the meetings were made with different {what}, which could pass for an effect"
                )
        signals = {"pan": "head pose", "gaze_pan": "eye gaze", "likelihood": "supplied likelihoods"}
        signals |= {"speaking": "speech activity", "since_slide": "slide changes"}
        inputs = [
            words + f" (in {count})" * (count < len(decoded))
            for name, words in signals.items()
            if (count := sum(name in one for one in decoded))
        ]
        if trackers := {one.attrs["tracked_by"] for one in decoded if "tracked_by" in one.attrs}:
            yield f"Faces were tracked in video ({'; '.join(sorted(trackers))})."
        steps = (f"{edges_of(one)[1] - edges_of(one)[0]:.3g}" for one in decoded)
        yield (
            f"Each person's visual focus of attention was estimated every {_listed(steps)} s from "
            f"{_listed(inputs)} with foa_pgm {_listed(one.attrs['foa_pgm'] for one in decoded)}, "
            "which builds on Stiefelhagen 2002 and Ba and Odobez 2008, using "
            f"{_listed(_models(decoded))}."
        )
        yield f"The inference method was {_listed(f'“{one.attrs["method"]}”' for one in decoded)}."

    def _quality(self) -> Iterator[str]:
        quality, design = self.quality, self.design

        def pooled(column: str, rows: pd.DataFrame = quality) -> str:
            return f"{rows[column] @ rows['person_minutes'] / rows['person_minutes'].sum():.1%}"

        each = [
            f"{one}: {pooled('missing', quality[design.condition == one])}" for one in design.levels
        ]
        split = f"; {', '.join(each)}" if len(each) > 1 else ""
        yield (
            f"Data were missing for {pooled('missing')} of the time that people were present "
            f"({_range(quality['missing'], '.1%')} by recording{split}), and that time was left out"
            f"{' of the uncorrected measures' * bool(self.corrected)}."
        )
        if all(one.attrs.get("method") == LABELS for one in self.meetings):
            return
        if quality["reviewed"].any():
            yield f"Coders corrected or confirmed {pooled('reviewed')} of the time."
        else:
            yield "The estimates were not reviewed by hand."
        if not (found := self.agreement):
            yield "Agreement with human coding was not assessed on these recordings."
            return
        low, high = found.kappa_interval
        yield (
            f"On {found.scores.seconds.sum() / 60:.1f} person-minutes with coders' labels, from "
            f"{quality['kappa'].count()} of the recordings, the estimates agreed with them for "
            f"{found.scores.accuracy:.1%} of the time (Cohen's κ = {found.kappa:.2f}"
            f"{f', 95% CI {low:.2f} to {high:.2f}' * bool(low <= high)})."
        )

    def _measures(self) -> Iterator[str]:
        names, rules = pd.Series(self.trust.index, self.trust.index, object), self.rules
        by_source = names.groupby(lambda name: CATALOGUE[name].source, sort=False)
        listed = (f"{_words(own)} (after {source})" for source, own in by_source)
        yield f"With foa_pgm {version('foa_pgm')} we measured {'; '.join(listed)}."
        if names.str.contains("|".join(_EVENT_RULES)).any():
            yield (
                f"Gaps of up to {rules.gap:g} s and looks away of up to {rules.away:g} s did not "
                f"end a look, episodes lasted at least {rules.episode:g} s, and a look counted "
                f"as followed within {rules.follow:g} s."
            )
        if names.str.contains("_turn_").any():
            yield f"Turns lasted at least {rules.turn:g} s, with pauses of up to {rules.pause:g} s."
        if (poor := self.trust == POOR).any():
            yield f"The software's benchmark finds poor agreement for {_words(names[poor])}."
        if any(CATALOGUE[name].coupled for name in names):
            yield (
                f"Chance levels are means over {SURROGATES} surrogates in which each person was "
                f"{_DECOUPLED[self.chance]}."
            )
        if self.corrected:
            yield (
                f"The values of {_words(self.corrected)} were corrected with a coded sample, taken "
                "to be random, by prediction-powered inference (Angelopoulos et al. 2023)."
            )

    def _tests(self) -> Iterator[str]:
        tested, design = self.contrasts.dropna(subset="p"), self.design
        if tested.empty:
            return
        is_paired = 2 * tested["n_paired"] == tested["n"] + tested["n_baseline"]
        is_mixed = ~is_paired & (tested["n_paired"] > 0)
        kinds = {
            "paired t-tests": is_paired,
            "Welch's t-tests": tested["n_paired"] == 0,
            "t-tests for partially overlapping samples (Derrick et al. 2017)": is_mixed,
        }
        yield (
            f"The unit of analysis was {design.unit_is} (n = {design.unit.nunique()}), with "
            f"{'people and ' * self.is_averaged}recordings averaged within each unit and condition."
        )
        used = _listed(kind for kind, rows in kinds.items() if rows.any())
        family, *poor = (tested["trust"] == POOR).value_counts().sort_index()
        apart = f", and separately over the {poor[0]} of poorly agreeing measures" if poor else ""
        yield (
            f"Conditions were compared by two-sided {used}. We give {LEVEL:.0%} confidence "
            "intervals, Hedges' g standardised by the root mean variance of the two conditions, "
            f"and p-values adjusted by Holm's method over {_counted(family, 'test')}{apart}."
        )
        if "p_off" in tested:
            yield (
                "As the model expects people to look at speakers and at what others watch, each "
                "contrast was repeated with every head decoded alone."
            )


def _models(meetings: Sequence[xr.Dataset]) -> Iterator[str]:
    from foa_pgm.models import PRESETS, load_model  # This brings JAX, which labels never need.

    for text in dict.fromkeys(one.attrs["model"] for one in meetings):
        factors = json.loads(text)["factors"]
        kinds = ", ".join(one if isinstance(one, str) else next(iter(one)) for one in factors)
        digest = hashlib.sha256(json.dumps(factors).encode()).hexdigest()[:8]
        about = f"(factors {kinds}; parameters {digest})"
        for name in PRESETS:
            if json.dumps((model := load_model(name)).to_dict()["factors"]) == json.dumps(factors):
                yield f"its model “{name}” {about}{_SHIPPED * bool(model.training)}"
                break
        else:
            yield f"a custom model {about}"


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * int(count != 1)}"


def _range(values: pd.Series, form: str) -> str:
    return " to ".join(dict.fromkeys(format(one, form) for one in (values.min(), values.max())))


def _words(measures: Iterable[str]) -> str:
    return _listed(in_words(name) + " each target" * (name == "looks_at") for name in measures)


def _listed(items: Iterable[str]) -> str:
    *most, last = list(dict.fromkeys(items)) or ["nothing"]
    return f"{', '.join(most)} and {last}" if most else last
