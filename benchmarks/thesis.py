"""The thesis's sweeps and its question: which person is looked at, given that one is?"""

import ami
import pandas as pd

import foa_pgm as foa

HISTORIES = (0, 2, 4, 8, 16)
WEIGHTS = (0, 0.2, 0.4, 0.6, 0.8, 1)


def from_speech(named: tuple[str, foa.Model]) -> foa.Comparison:
    return ami.cross_validate(named, drop=["pan", "tilt", "since_slide"])


def fusion(seconds: float) -> foa.Comparison:
    """The network is trained once for each fold; the weight only mixes its output."""
    results = []
    for training, held_out in ami.folds().values():
        fitted = foa.Model(foa.WeightedSum(seconds=seconds)).fit(training)
        models = {f"{seconds} s, α = {w}": fitted.replace("WeightedSum", weight=w) for w in WEIGHTS}
        results.append(foa.compare(held_out, models, refit=False))
    return ami.merged(results)


def group_size(people: int) -> float:
    """As in the thesis, there is nothing to look at but the other people."""
    seats = foa.Layout(shape="round_table", people=people).expand()[0]
    scene = foa.Scene(participants=seats)
    heads = foa.Model(foa.HeadPose(share=(0.69, 0.4), spread={"person": (12, 7)}), foa.Dwell())
    meetings = [foa.simulate(scene, 600, seed=seed, model=heads).meeting() for seed in range(5)]
    return foa.compare(meetings, ["mixture"], refit=False).table["which_person"].item()


if __name__ == "__main__":
    models = {"speaker": foa.load_model("speaker")}
    models["before and after"] = foa.Model(foa.Cues(passes=1, rehearsals=0))
    models |= {f"history of {s} s": foa.Model(foa.SpeakerHistory(seconds=s)) for s in HISTORIES}
    table = ami.merged(ami.in_parallel(from_speech, models.items())).table
    ami.show("From speech alone (fully real)", table["which_person"])
    table = ami.merged(ami.in_parallel(fusion, (0, 8))).table
    ami.show("Weighted sum: AMI replay (real labels, simulated pose)", table["which_person"])
    ami.show("`mixture` by group size (simulated)", pd.Series({n: group_size(n) for n in (4, 5)}))
