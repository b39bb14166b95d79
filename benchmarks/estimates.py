"""Coverage and error of the estimates from a coded fifth, over many draws.

The public labels stand in for the coder. The truth is each measure over all the labelled time, and
the estimates are not told which time that is.
"""

import argparse
import functools
import warnings
from collections.abc import Callable, Iterator

import ami
import numpy as np
import pandas as pd
import xarray as xr

import foa_pgm as foa
from foa_pgm.analysis.estimates import needs

SHARE = 0.2
ABOUT = ["meeting", "measure", "person", "target"]
type Design = Callable[[xr.Dataset, int], pd.DataFrame]


def children() -> Iterator[xr.Dataset]:
    """With each clip's number as its condition."""
    for entry in foa.read_manifest(ami.DATA / "child-robot" / "manifest.csv"):
        if not (path := ami.BUILD / f"{entry.name}.nc").exists():
            foa.export_focus(foa.load_model().decode(entry.read(labels=False)), path)
        yield foa.read_focus(path).assign_attrs(about=f'{{"part": "{entry.name[-1]}"}}')


def adults() -> Iterator[xr.Dataset]:
    """With the first or the second meeting of each series as its condition."""
    for place, meeting in enumerate(ami.meetings()):
        yield ami.held_out_focus(meeting).assign_attrs(about=f'{{"part": "{place % 2}"}}')


CORPORA = {"child-robot": children, "ami-replay": adults}


def planned(focus: xr.Dataset, seed: int, share: float = SHARE) -> pd.DataFrame:
    return foa.draw_sample(focus, share, seed=seed)


def scattered(focus: xr.Dataset, seed: int, share: float = SHARE, seconds: int = 5) -> pd.DataFrame:
    """A simple random sample of windows, as one would draw by hand."""
    every = foa.draw_sample(focus, 1, seconds=seconds)
    starts = every["start"].unique()
    random = np.random.default_rng([seed, *focus.attrs["name"].encode()])
    return every[every["start"].isin(random.choice(starts, round(share * len(starts)), False))]


def misnamed(focus: xr.Dataset) -> xr.Dataset:
    """A deliberately bad model: sure of itself, and with every target taken for the next one."""
    chosen = focus["probability"].fillna(0).values.argmax(-1)
    wrong = np.zeros(focus["probability"].shape, np.float32)
    for person, allowed in enumerate(map(np.flatnonzero, focus["allowed"].values)):
        following = np.roll(allowed, -1)[np.searchsorted(allowed, chosen[:, person])]
        wrong[np.arange(len(wrong)), person, following] = 1
    return focus.assign(probability=focus["probability"].copy(data=wrong))


def coded(labels: pd.DataFrame, plan: pd.DataFrame) -> pd.DataFrame:
    """What a coder would write of those stretches."""
    parts = []
    for person, own in labels.groupby("person"):
        stretches = plan[plan["person"] == person]
        start = np.maximum.outer(own["start"].to_numpy(), stretches["start"].to_numpy())
        end = np.minimum.outer(own["end"].to_numpy(), stretches["end"].to_numpy())
        inside = np.nonzero(end > start)
        parts.append(own.iloc[inside[0]].assign(start=start[inside], end=end[inside]))
    return pd.concat(parts, ignore_index=True)


def plain_shares(spans: pd.DataFrame, rows: pd.DataFrame) -> np.ndarray:
    """`looks_at` for each of the rows, from the spans alone."""
    spans = spans.assign(seconds=spans["end"] - spans["start"])
    seconds = spans.groupby(["meeting", "person", "target"])["seconds"].sum()
    shares = seconds / seconds.groupby(["meeting", "person"]).transform("sum")
    return shares.reindex(pd.MultiIndex.from_frame(rows[shares.index.names]), fill_value=0).values


class Corpus:
    def __init__(self, name: str) -> None:
        self.focuses = list(CORPORA[name]())
        names = [focus.attrs["name"] for focus in self.focuses]
        self.labels = [
            foa.read_glances(ami.DATA / name / one / "labels.csv").assign(meeting=one)
            for one in names
        ]
        meetings = [foa.read_meeting(ami.DATA / name / one) for one in names]
        truths = [foa.resample(meeting, 0.2) for meeting in meetings]
        self.truth, self.model = (
            pd.concat(foa.measure(one, samples=0, surrogates=0) for one in versions).set_index(
                ABOUT
            )
            for versions in (truths, self.focuses)
        )

    def samples(self, design: Design, seed: int) -> list[pd.DataFrame]:
        return [coded(own, design(one, seed)) for one, own in zip(self.focuses, self.labels)]

    def draws(
        self, design: Design, count: int, bad: bool = False, **options: object
    ) -> pd.DataFrame:
        focuses = list(map(misnamed, self.focuses)) if bad else self.focuses
        tables = []
        for seed in range(count):
            samples = self.samples(design, seed)
            table = foa.estimate(zip(focuses, samples), **options)
            tables.append(table.assign(seed=seed, sample=plain_shares(pd.concat(samples), table)))
        table = pd.concat(tables, ignore_index=True)
        table = table.join(self.truth["value"].rename("truth"), ABOUT)
        return table.join(self.model["value"].rename("model"), ABOUT).dropna(subset="truth")

    def plain_error(self, design: Design, count: int) -> float:
        rows = self.truth.reset_index().query("measure == 'looks_at'")
        shares = [plain_shares(pd.concat(self.samples(design, n)), rows) for n in range(count)]
        return rms(np.array(shares) - rows["value"].to_numpy())


def rms(errors: np.ndarray | pd.Series) -> float:
    return float(np.sqrt(np.nanmean(errors**2)))


def covers(rows: pd.DataFrame) -> float:
    rows = rows.dropna(subset="low")
    return ((rows["low"] <= rows["truth"] + 1e-9) & ~(rows["truth"] > rows["high"] + 1e-9)).mean()


def of_shares(rows: pd.DataFrame) -> dict[str, float]:
    rows = rows.query("measure == 'looks_at'")
    errors = {name: rms(rows[name] - rows["truth"]) for name in ("value", "predicted", "sample")}
    return {
        "coverage": covers(rows),
        "of shares over 5%": covers(rows.query("truth > 0.05")),
        "width": (rows["high"] - rows["low"]).mean(),
        "error": errors["value"],
        "model's": min(errors["predicted"], rms(rows["model"] - rows["truth"])),
        "sample's": errors["sample"],
        "variance ratio": (errors["sample"] / errors["value"]) ** 2,
    }


def of_contrasts(rows: pd.DataFrame) -> dict[str, float]:
    rows, tables = rows.query("measure == 'looks_at'"), []
    exact = rows.query("seed == 0").eval("value = truth").assign(standard_error=0.0)
    truth = foa.contrast(exact, "part")["value"]
    for _, own in rows.groupby("seed"):
        tables.append(foa.contrast(own, "part").assign(truth=truth))
    table = pd.concat(tables)
    is_mean = table["minus"] == ""
    return {"means": covers(table[is_mean]), "differences": covers(table[~is_mean])}


def by_measure(rows: pd.DataFrame) -> pd.Series:
    errors = {name: rms(rows[name] - rows["truth"]) for name in ("value", "model")}
    return pd.Series(
        {"coverage": covers(rows), "error": errors["value"], "model's": errors["model"]}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", choices=CORPORA, default=list(CORPORA))
    parser.add_argument("--draws", type=int, default=50)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", foa.FoaWarning)
    for name in arguments.corpora:
        corpus, count = Corpus(name), arguments.draws
        shares = functools.partial(corpus.draws, count=count, measures=["looks_at"])
        runs = {
            "foa sample": corpus.draws(planned, count),
            "random windows of 5 s": shares(scattered),
            "foa sample, bad model": shares(planned, bad=True),
        }
        table = pd.DataFrame({key: of_shares(one) | of_contrasts(one) for key, one in runs.items()})
        table.loc["model's", "foa sample, bad model"] = rms(
            runs["foa sample, bad model"].eval("predicted - truth")
        )
        ami.show(f"{name}: looks_at, over {count} draws", table)
        ami.show(
            "Each measure", runs["foa sample"].groupby("measure", sort=False).apply(by_measure)
        )
        for times in 1, 2.5:
            error = corpus.plain_error(functools.partial(scattered, share=times * SHARE), count)
            print(f"Plain coding of {times * SHARE:.0%}, in random windows: error {error:.4f}")
        first = needs(runs["foa sample"])
        then = needs(shares(functools.partial(planned, share=first.share_needed), count=1))
        print(f"For ±0.05 it asks for {first.share_needed:.0%}, which gives ±{then.reach:.3f}")


if __name__ == "__main__":
    main()
