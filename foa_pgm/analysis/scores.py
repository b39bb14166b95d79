"""How well a focus agrees with labels, in seconds and so whatever the frame rate."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from foa_pgm.data.focus import glances
from foa_pgm.data.tables import check_glances, source, with_known_names
from foa_pgm.data.time_units import check_spans
from foa_pgm.data.timeline import covered, values_at
from foa_pgm.errors import InputError, suggest, warn
from foa_pgm.scene.scene import UNFOCUSED, name_key

NOT_DECODED = "(not decoded)"
_SLIVER = 0.2  # Seconds.
_RARE = 0.1  # Of the labelled time.


@dataclass(frozen=True)
class Scores:
    """Labelled seconds by person, label and decoded target. Add scores to pool meetings."""

    seconds: pd.Series

    @classmethod
    def of(cls, pieces: pd.DataFrame) -> Scores:
        return cls(pieces.groupby(["person", "label", "decoded"])["seconds"].sum())

    def __add__(self, other: Scores) -> Scores:
        return Scores(self.seconds.add(other.seconds, fill_value=0))

    @property
    def confusion(self) -> pd.DataFrame:
        """Seconds, with labels in rows and decoded targets in columns."""
        table = self.seconds.groupby(["label", "decoded"]).sum().unstack(fill_value=0)
        names = sorted({*table.index, *table.columns} - {NOT_DECODED})
        columns = names + [NOT_DECODED] * (NOT_DECODED in table)
        return table.reindex(index=names, columns=columns, fill_value=0)

    @property
    def accuracy(self) -> float:
        """The share of labelled time that is right. Time that was not decoded is wrong."""
        return float(self._right().sum() / self.seconds.sum())

    @property
    def accuracy_by_person(self) -> pd.Series:
        return self._right().groupby("person").sum() / self.seconds.groupby("person").sum()

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the targets that were labelled."""
        return float(self.by_target.query("seconds > 0")["f1"].mean())

    @property
    def kappa(self) -> float:
        """Cohen's κ: agreement beyond what the two sets of shares would give by chance."""
        shares = self.confusion / self.seconds.sum()
        chance = (shares.sum(axis=1) * shares.sum()).sum()
        return float((self.accuracy - chance) / (1 - chance)) if chance < 1 else np.nan

    @property
    def by_target(self) -> pd.DataFrame:
        """Labelled seconds, precision, recall and F1."""
        table = self.confusion
        right, labelled, decoded = np.diag(table), table.sum(axis=1), table.sum()[table.index]
        return pd.DataFrame(
            {
                "seconds": labelled,
                "precision": right / decoded,
                "recall": right / labelled,
                "f1": 2 * right / (labelled + decoded),
            }
        ).rename_axis("target")

    def _right(self) -> pd.Series:
        level = self.seconds.index.get_level_values
        return self.seconds * (level("label") == level("decoded"))


def score(focus: xr.Dataset | pd.DataFrame, labels: xr.Dataset | pd.DataFrame) -> Scores:
    """Compare a focus, or its glances, with labels. Time that was clamped is left out."""
    return Scores.of(side_by_side(focus, labels).query("~clamped"))


def side_by_side(
    focus: xr.Dataset | pd.DataFrame, labels: xr.Dataset | pd.DataFrame
) -> pd.DataFrame:
    """The labelled time, cut wherever either coding changes."""
    if isinstance(labels, xr.Dataset):
        if "label" not in labels and "target" not in labels:
            raise InputError("the meeting has no labels to score against; add labels.csv")
        labels = glances(labels.get("label", labels))
    decoded = check_glances(glances(focus) if isinstance(focus, xr.Dataset) else focus, "focus")
    people = list(decoded["person"].unique())
    labels = with_known_names(labels, "person", people, "the decoded focus")
    names = [*labels["target"].dropna(), *_targets_of(focus)]
    spelling = {name_key(name): name for name in names}
    labels = labels.assign(target=labels["target"].map(lambda n: spelling[name_key(n)], "ignore"))
    labels = check_glances(labels, "labels")
    if labels.empty:
        raise InputError(f"{source(labels)} labels no time; add rows of start,end,person,target")

    check_spans(decoded, "labels")
    check_spans(labels, "labels", decoded["end"].max() - decoded["start"].min())
    _check_targets(labels, focus)

    pieces = []
    for person, truth in labels.groupby("person"):
        guess = decoded[decoded["person"] == person]
        both = pd.concat([truth, guess])
        cuts = np.unique(both[["start", "end"]].to_numpy(float).round(6))
        middles = (cuts[:-1] + cuts[1:]) / 2
        label, choice = (values_at(rows, "target", middles, NOT_DECODED) for rows in (truth, guess))
        held = both[both["clamped"] == 1] if "clamped" in both else both[:0]
        piece = {"start": cuts[:-1], "end": cuts[1:], "person": person, "label": label}
        piece |= {"decoded": choice, "seconds": np.diff(cuts)}
        piece["clamped"] = covered(held["start"], held["end"], cuts)
        pieces.append(pd.DataFrame(piece)[label != NOT_DECODED])
    table = pd.concat(pieces, ignore_index=True)
    # Labels end between frames, which leaves slivers beside what was clamped.
    if table["clamped"].any():
        short = table["seconds"] < _SLIVER
        for _ in range(2):
            table["clamped"] |= short & (np.convolve(table["clamped"], [1, 1, 1])[1:-1] > 0)
    if table["clamped"].all():
        raise InputError("all labelled time was clamped, and so is no test; score other labels")
    return table


def _targets_of(focus: xr.Dataset | pd.DataFrame) -> list[str]:
    """Everything that it could have chosen, as far as it tells."""
    if isinstance(focus, xr.Dataset) and "candidate" in focus.coords:
        return list(map(str, focus["candidate"].values))
    looks = glances(focus) if isinstance(focus, xr.Dataset) else focus
    return list(dict.fromkeys([UNFOCUSED, *looks["person"].dropna(), *looks["target"].dropna()]))


def _check_targets(labels: pd.DataFrame, focus: xr.Dataset | pd.DataFrame) -> None:
    """A label that the other coding has no word for is wrong whatever was decoded."""
    known = _targets_of(focus)
    seconds = (labels["end"] - labels["start"]).groupby(labels["target"]).sum()
    unknown = seconds[~seconds.index.isin(known)].sort_values(ascending=False)
    share = unknown.sum() / seconds.sum()
    # A table lists only what was chosen, so a rare target may well be missing from it.
    if share > (0 if isinstance(focus, xr.Dataset) else _RARE):
        name = unknown.index[0]
        warn(
            f"{source(labels)}: {share:.0%} of the time is labelled "
            f"{', '.join(map(repr, unknown.index[:5]))}, which the other coding never names, and "
            f"so counts as wrong. If the names differ, map them with "
            f"--set labels.names.{name}=TARGET; {suggest(name, known)}"
        )
