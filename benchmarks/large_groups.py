"""Approximate inference: its agreement with exact inference, and a simulated class of thirty."""

import resource
import sys
import time

import ami
import numpy as np
import pandas as pd
import xarray as xr

import foa_pgm as foa
from foa_pgm.data.meeting import seats_of
from foa_pgm.scene.geometry import sight_lines

PUPILS, RATE = 30, 5


def agreement() -> None:
    model, rows = foa.load_model("iohmm"), {}
    cases = {"AMI replay": ami.meetings()}
    for people in (3, 4, 5, 6):
        scene = foa.Scene(layout={"shape": "round_table", "people": people})
        cases[f"simulated, {people} people"] = [
            foa.simulate(scene, 600, seed=s).meeting() for s in (11, 12)
        ]
    for name, meetings in cases.items():
        same = []
        for meeting in meetings:
            exact, near = (
                model.decode(meeting, adapt=False, method=m) for m in ("exact", "approximate")
            )
            alone = model.without("SharedFocus").decode(meeting, adapt=False)
            same.append(
                np.stack([_same(a, exact, b) for b in (False, True) for a in (near, alone)])
            )
        rows[name] = np.hstack(same).mean(1)
    columns = ["path", "independent path", "per frame", "independent per frame"]
    ami.show("Agreement with exact inference", pd.DataFrame(rows, columns).T)


def _same(one: xr.Dataset, other: xr.Dataset, per_frame: bool) -> np.ndarray:
    a, b = (
        f["probability"].argmax("candidate") if per_frame else f["target"] for f in (one, other)
    )
    return (a == b).values.ravel()


def lesson(seconds: float, seed: int) -> xr.Dataset:
    """The class attends to the teacher, the screen or a pupil; each strays 30% of the time."""
    seats = {
        f"P{i + 1}": {"position": [i % 6 - 2.5, -2 - i // 6 * 1.2, 1.2], "facing": 90}
        for i in range(PUPILS)
    }
    teacher = {"position": [-2, 1, 1.6], "role": "person"}
    screen = {"position": [1, 1.5, 1.8], "size": [2, 0, 1], "role": "screen"}
    scene = foa.Scene(participants=seats, targets={"teacher": teacher, "screen": screen})
    random, frames = np.random.default_rng(seed), int(seconds * RATE)

    def spells(mean_seconds: float) -> np.ndarray:
        return np.cumsum(random.random(frames) < 1 / (RATE * mean_seconds))

    odds = np.array([0.2 / PUPILS] * PUPILS + [0.45, 0.35, 0])
    common, looks = random.choice(len(odds), frames, p=odds)[spells(15)], []
    for pupil in range(PUPILS):
        spell = spells(4)
        look = np.where(
            (random.random(frames) < 0.7)[spell], common, random.integers(33, size=frames)[spell]
        )
        looks.append(np.where(look == pupil, 32, look))
    chosen = np.column_stack(looks)
    angles = sight_lines(scene, seats_of(scene))[0][np.arange(PUPILS), chosen] * [0.6, 0.4]
    angles = np.where((chosen == 32)[..., None], random.uniform(-60, 60, angles.shape), angles)
    angles += random.normal(0, 4, (PUPILS, 2)) + random.normal(0, 8, angles.shape)
    index = pd.MultiIndex.from_product(
        [np.arange(frames) / RATE, scene.people], names=["time", "person"]
    )
    pose = pd.DataFrame(angles.reshape(-1, 2).clip([-180, -90], [180, 90]), index, ["pan", "tilt"])
    meeting = foa.resample(foa.make_meeting(scene, pose.reset_index()), 1 / RATE)
    return meeting.assign(label=(("time", "person"), np.array(scene.candidates, object)[chosen]))


def classroom(name: str) -> dict[str, float]:
    """In a process of its own, so that the peak memory is this model's."""
    meeting, model = lesson(3600, 0), foa.load_model(name.split()[0])
    model = model.without("SharedFocus") if "without" in name else model
    start = time.perf_counter()
    focus = model.decode(meeting)
    return {
        "times real time": 3600 / (time.perf_counter() - start),
        "peak GiB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
        "accuracy": float((focus["target"] == meeting["label"]).mean()),
    }


def classes() -> None:
    rows = {}
    for name in ("default", "iohmm", "iohmm without SharedFocus"):
        with foa.workers.processes(1) as submit:
            rows[name] = submit(classroom, name).result()
    ami.show("A simulated class for an hour, with compilation", pd.DataFrame(rows).T)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("classes", "agreement"):
        {"classes": classes, "agreement": agreement}[part]()
