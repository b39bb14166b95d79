"""Each measure's bias, correlation and interval coverage on AMI replay, leaving one series out.

The labels are measured over the same time as the model: where there is both a pose and a label.
The two settings of the intervals are chosen for each series on the other three.
"""

import itertools

import ami
import numpy as np
import pandas as pd
import xarray as xr

import foa_pgm as foa
from foa_pgm.analysis.draws import Persistence
from foa_pgm.data.meeting import observed

GRID = list(itertools.starmap(Persistence, itertools.product((2, 4, 8, 16), (0.5, 0.75, 1, 1.25))))
BY_ROLE = ("looks_at", "attention_received", "glances_per_minute", "glance_seconds")


def beside_labels(meeting: xr.Dataset, errors: Persistence, alone: bool = False) -> pd.DataFrame:
    focus, truth = ami.held_out_focus(meeting, alone), foa.resample(meeting, 0.2)
    both = observed(focus) & (truth["label"] != "")
    table = foa.measure(focus.assign(pan=focus["pan"].where(both)), errors=errors)
    table["truth"] = foa.measure(truth.assign(label=truth["label"].where(both, "")))["value"]
    role = table["target"].map(focus["role"].to_pandas()).where(table["measure"].isin(BY_ROLE), "")
    table = table.assign(role=role, series=ami.series(meeting), errors=[errors] * len(table))
    return table.dropna(subset=["truth", "value"]).query(
        "seconds > 30 and measure != 'glance_count'"
    )


def with_settings(errors: Persistence) -> pd.DataFrame:
    return pd.concat([beside_labels(meeting, errors) for meeting in ami.meetings()])


def best(table: pd.DataFrame) -> Persistence:
    """By the interval score, with each measure in units of its own spread."""
    miss = np.maximum(table["low"] - table["truth"], table["truth"] - table["high"]).clip(0)
    spread = table.groupby(["measure", "role"])["truth"].transform("std")
    cost = (table["high"] - table["low"] + 20 * miss) / spread
    by_measure = cost.groupby([table["errors"], table["measure"]]).mean()
    return Persistence(*by_measure.groupby(level=0).mean().idxmin())


def summary(rows: pd.DataFrame) -> pd.Series:
    covered = (rows["low"] <= rows["truth"]) & (rows["truth"] <= rows["high"])
    return pd.Series(
        {
            "n": len(rows),
            "labels": rows["truth"].mean(),
            "bias": (rows["value"] - rows["truth"]).mean(),
            "r": rows["value"].corr(rows["truth"]),
            "coverage": covered.mean(),
            "width": (rows["high"] - rows["low"]).median(),
        }
    )


def main() -> None:
    for meeting, alone in itertools.product(ami.meetings(), (False, True)):
        ami.held_out_focus(meeting, alone)
    grid = pd.concat(ami.in_parallel(with_settings, GRID), ignore_index=True)
    chosen = {name: best(grid[grid["series"] != name]) for name in ami.folds()}
    print(f"Chosen on all series: {best(grid)}\nand without each: {chosen}")
    for alone in (False, True):
        parts = [beside_labels(m, chosen[ami.series(m)], alone) for m in ami.meetings()]
        table = pd.concat(parts, ignore_index=True).groupby(["measure", "role"], sort=False)
        ami.show(f"Social priors {'off' if alone else 'on'}", table.apply(summary))
        accuracy = [foa.score(ami.held_out_focus(m, alone), m) for m in ami.meetings()]
        print(f"Frame accuracy: {sum(accuracy[1:], accuracy[0]).accuracy:.3f}")


if __name__ == "__main__":
    main()
