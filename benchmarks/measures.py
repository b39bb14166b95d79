"""Each measure's agreement with the coders' value, and how often its interval covers that.

The labels are measured over the same time as the model: where there is both a pose and a label.
On AMI replay one series is left out at a time. The children's clips have real gaze, and one person
each. Name some of `PARTS` to run only those; `settings` searches for those of the intervals.
"""

import itertools
import sys

import ami
import numpy as np
import pandas as pd
import xarray as xr

import foa_pgm as foa
from foa_pgm.analysis.draws import Persistence
from foa_pgm.analysis.measures.catalogue import CATALOGUE
from foa_pgm.data.meeting import observed

GRID = list(itertools.starmap(Persistence, itertools.product((2, 4, 8), (0.25, 0.5, 0.75, 1))))
GOOD, FAIR, MOST_BIAS = 0.78, 0.65, 0.25  # Correlations, and a share of the labels' mean.
LEAST_SECONDS, LEAST_EVENTS = 10, 10


def on_the_same_time(focus: xr.Dataset, meeting: xr.Dataset) -> tuple[xr.Dataset, xr.Dataset]:
    truth = foa.resample(meeting, 0.2)
    both = observed(focus) & (truth["label"] != "")
    hidden = {name: focus[name].where(both) for name in ("pan", "gaze_pan") if name in focus}
    return focus.assign(hidden), truth.assign(label=truth["label"].where(both, ""))


def joined(table: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    key = list(
        table.columns.intersection(
            ["event", "measure", "person", "origin", "target", "partner", "lag"]
        )
    )
    return table.merge(truth, on=key, suffixes=("", "_truth")).dropna(
        subset=["value", "value_truth"]
    )


def measures(
    focus: xr.Dataset, truth: xr.Dataset, errors: Persistence, **options: int
) -> pd.DataFrame:
    table = joined(foa.measure(focus, errors=errors, **options), foa.measure(truth, **options))
    of = table["measure"].map(lambda name: CATALOGUE[name].of)
    is_repeated = (of == "pair") | table["measure"].str.endswith(("_began", "_ended"))
    role = table["target"].map(focus["role"].to_pandas()).where(of.isin(["look", "target"]), "")
    table = table.assign(kind=role)[~is_repeated | (table["person"] < table["target"])]
    # A count would agree through the meeting's length alone, so its rate stands for it.
    is_count = table["measure"].map(lambda name: CATALOGUE[name].unit == "count")
    return table[~is_count & (table["seconds"] > LEAST_SECONDS)]


def other_tables(focus: xr.Dataset, truth: xr.Dataset) -> pd.DataFrame:
    turns = joined(foa.transitions(focus), foa.transitions(truth))
    turns = turns[
        turns.groupby(["person", "origin"])["count_truth"].transform("sum") >= LEAST_EVENTS
    ]
    courses = joined(foa.time_courses(focus), foa.time_courses(truth)).query(
        "events >= @LEAST_EVENTS"
    )
    recurrence = joined(foa.cross_recurrence(focus), foa.cross_recurrence(truth))
    return pd.concat(
        [
            turns.assign(measure="transitions", kind=""),
            recurrence.assign(measure="cross_recurrence", kind=""),
            courses.assign(
                measure="time_courses",
                kind=courses["event"]
                + " "
                + courses["measure"]
                + " "
                + courses["target"].map(focus["role"].to_pandas()).fillna(""),
            ),
        ]
    )


def ami_pair(meeting: xr.Dataset, alone: bool = False) -> tuple[xr.Dataset, xr.Dataset]:
    return on_the_same_time(ami.held_out_focus(meeting, alone), meeting)


def with_settings(errors: Persistence) -> pd.DataFrame:
    parts = [
        measures(*ami_pair(m), errors, samples=50, surrogates=0).assign(series=ami.series(m))
        for m in ami.meetings()
    ]
    table = pd.concat(parts).dropna(subset="low")
    return table.assign(errors=[errors] * len(table))


def best(table: pd.DataFrame) -> Persistence:
    """By the interval score, with each measure in units of its own spread."""
    truth = table["value_truth"]
    miss = np.maximum(table["low"] - truth, truth - table["high"]).clip(0)
    spread = truth.groupby([table["measure"], table["kind"]]).transform("std")
    cost = (table["high"] - table["low"] + 20 * miss) / spread.where(spread > 0)
    by_measure = cost.groupby([table["errors"], table["measure"]]).mean()
    return Persistence(*by_measure.groupby(level=0).mean().idxmin())


def summary(rows: pd.DataFrame) -> pd.Series:
    """Correlations are within kinds, or knowing that tables get more than walls would do."""
    value, truth = rows["value"], rows["value_truth"]

    def correlation(ours: pd.Series, theirs: pd.Series) -> float:
        both = pd.DataFrame({"ours": ours, "theirs": theirs}).dropna()
        return (both - both.groupby(rows["kind"]).transform("mean")).corr().iloc[0, 1]

    r, bias = correlation(value, truth), (value - truth).mean()
    is_fair = r > FAIR and abs(bias) <= MOST_BIAS * truth.mean()
    covered = ((rows["low"] <= truth) & (truth <= rows["high"]))[rows["low"].notna()]
    figures = {"n": len(rows), "labels": truth.mean(), "chance": rows["chance_truth"].mean()}
    figures |= {"bias": bias, "r": r}
    figures["r_beyond_chance"] = correlation(value - rows["chance"], truth - rows["chance_truth"])
    figures |= {"coverage": covered.mean(), "width": (rows["high"] - rows["low"]).median()}
    grade = "poor" if not is_fair else "good" if r > GOOD else "fair"
    return pd.Series({name: round(one, 3) for name, one in figures.items()} | {"grade": grade})


def show(title: str, parts: list[pd.DataFrame]) -> None:
    table = pd.concat(parts, ignore_index=True)
    whole = table.groupby("measure", sort=False).apply(summary)
    ami.show(title, whole.assign(listed_as=[CATALOGUE[name].trust for name in whole.index]))
    kinds = table.query(
        "kind != '' and measure in ['looks_at', 'attention_received', 'time_courses']"
    )
    ami.show(
        "By kind", kinds.groupby(["measure", kinds["kind"].rename("of")], sort=False).apply(summary)
    )


def on_ami(alone: bool = False) -> None:
    parts, scores = [], []
    for meeting in ami.meetings():
        pair = ami_pair(meeting, alone)
        parts += measures(*pair, Persistence()), other_tables(*pair)
        scores.append(foa.score(ami.held_out_focus(meeting, alone), meeting))
    show(f"AMI replay, social priors {'off' if alone else 'on'}", parts)
    print(f"Frame accuracy: {sum(scores[1:], scores[0]).accuracy:.3f}")


def choose_settings() -> None:
    grid = pd.concat(map(with_settings, GRID), ignore_index=True)
    chosen = {name: best(grid[grid["series"] != name]) for name in ami.folds()}
    print(f"Chosen on all series: {best(grid)}\nand without each: {chosen}")


def on_children() -> None:
    model, parts = foa.load_model(), []
    for entry in foa.read_manifest(ami.DATA / "child-robot" / "manifest.csv"):
        pair = on_the_same_time(model.decode(meeting := entry.read()), meeting)
        parts += measures(*pair, Persistence(), surrogates=0), other_tables(*pair)
    show("Children with a robot", parts)


PARTS = {
    "ami": on_ami,
    "priors_off": lambda: on_ami(alone=True),
    "children": on_children,
    "settings": choose_settings,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
