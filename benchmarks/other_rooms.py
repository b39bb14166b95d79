"""The shipped models away from AMI's room: two real recordings, and simulated scenes."""

import ami
import pandas as pd

import foa_pgm as foa

MODELS = ("default", "iohmm")
TARGETS = {
    "robot": {"position": [1.8, 1.8, 1.2], "size": [0.3, 0.3, 0.5]},
    "laptop": {"position": [0.1, 0.1, 0.9], "size": [0.3, 0.1, 0.2]},
    "screen": {"position": [-2.5, 1.0, 1.6], "size": [0.5, 1.3, 1], "role": "screen"},
}
STREAMS = {"all": [], "no speech": ["speaking"], "no slides": ["since_slide"]}


def robot() -> pd.DataFrame:
    folder = ami.DATA / "idiap-robot"
    meeting, labels = (
        foa.read_meeting(folder, labels=False),
        foa.read_glances(folder / "labels.csv"),
    )
    scores = {name: foa.score(foa.load_model(name).decode(meeting), labels) for name in MODELS}
    return pd.DataFrame(
        {
            name: {"accuracy": s.accuracy, "F1 of unfocused": s.by_target["f1"]["unfocused"]}
            for name, s in scores.items()
        }
    )


def triad(name: str) -> pd.DataFrame:
    meeting = foa.read_meeting(ami.DATA / "triad")
    fitted = foa.load_model(name).fit(meeting)
    print(f"\ntriad, {name}: {fitted.training}")
    targets = fitted.decode(meeting)["target"].to_pandas()
    return targets.apply(lambda column: column.value_counts(normalize=True)).T.fillna(0)


def simulated(people: int) -> dict[tuple[str, str], float]:
    """Heads that turn further and more exactly than AMI's, with a bias and with gaps."""
    scene = foa.Scene(layout={"shape": "round_table", "people": people}, targets=TARGETS)
    head = foa.HeadPose(share=(0.65, 0.45), spread={"object": (8, 6)}, interval=0.6)
    truth = foa.Model(head, foa.Dwell(), foa.Speaker(pull=1.0), foa.Slides())
    meetings = [
        foa.simulate(scene, 400, seed=seed, model=truth, offset=6, dropout=0.05).meeting()
        for seed in range(3)
    ]
    models = {"default": foa.load_model(), "iohmm": foa.load_model("iohmm").without("SharedFocus")}
    row = {}
    for title, drop in STREAMS.items():
        table = foa.compare([m.drop_vars(drop) for m in meetings], models, refit=False).table
        row |= {(name, title): value for name, value in table["accuracy"].items()}
    return row


if __name__ == "__main__":
    ami.show("idiap-robot (real)", robot())
    for name in (*MODELS, "mixture"):
        ami.show("Each person's time on each target (real pose)", triad(name))
    rows = pd.DataFrame(ami.in_parallel(simulated, range(2, 6)), index=range(2, 6))
    ami.show("Accuracy by number of people (simulated)", rows)
