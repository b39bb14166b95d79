"""The live tracker: accuracy on AMI replay, the time of one update, and memory over eight hours."""

import resource
import sys
import time
from pathlib import Path

import ami
import jax
import numpy as np
import pandas as pd
import xarray as xr

import foa_pgm as foa
from foa_pgm.data.meeting import scene_of
from foa_pgm.live.feeds import replay

RUNS = [("default", 1, True), ("default", 0, True), ("iohmm", 1, True), ("iohmm", 1, False)]


def streamed(meeting: xr.Dataset, model: foa.Model, lag: float, adapt: bool) -> foa.Scores:
    tracker = foa.Tracker(scene_of(meeting), model, lag=lag, adapt=adapt, without=["gaze_pan"])
    chosen = []
    tracker.listeners.append(lambda estimate: chosen.append(estimate.probability.argmax(1)))
    for one in replay(meeting):
        one.apply(tracker)
    tracker.flush()
    names = foa.resample(meeting, model.step)["label"].copy(
        data=meeting["candidate"].values[chosen]
    )
    return foa.score(foa.glances(names), meeting)


def fold(left_out: str) -> dict[str, foa.Scores]:
    scores = {}
    for name, lag, adapt in RUNS:
        model = ami.fitted_without(name, left_out)
        own = [streamed(meeting, model, lag, adapt) for meeting in ami.folds()[left_out][1]]
        scores[f"{name}, lag {lag} s{', not adapting' * (not adapt)}"] = sum(own[1:], own[0])
    own = [foa.score(ami.held_out_focus(m), m) for m in ami.folds()[left_out][1]]
    return scores | {"default, offline": sum(own[1:], own[0])}


def accuracy() -> None:
    folds = dict(zip(ami.folds(), ami.in_parallel(fold, ami.folds())))
    table = pd.DataFrame(folds)
    table["all"] = [sum(row[1:], row[0]) for row in table.to_numpy()]
    ami.show("Accuracy, leaving one series out", table.map(lambda scores: scores.accuracy))


def updates(tracker: foa.Tracker, poses: np.ndarray, start: float = 0) -> np.ndarray:
    """The seconds to push everyone's pose at 25 Hz, with any estimate that follows."""
    seconds, people = np.zeros(len(poses)), tracker.scene.people
    for frame, own in enumerate(poses.tolist()):
        began = time.perf_counter()
        for person, (pan, tilt) in zip(people, own):
            tracker.push_pose(start + frame / 25, person, pan, tilt)
        seconds[frame] = time.perf_counter() - began
    return seconds


def speed() -> None:
    meeting = ami.meetings()[1]
    scene, poses = scene_of(meeting), np.stack([meeting["pan"], meeting["tilt"]], -1)
    iohmm, rows = foa.load_model("iohmm"), {}
    every_frame = foa.Model(*iohmm.factors, step=0.04)
    models = {"iohmm in steps of 0.04 s": every_frame, "iohmm": iohmm, "default": "default"}
    for name, model in models.items():
        for lag in (0, 1):
            seconds = updates(foa.Tracker(scene, model, lag=lag), poses[:10_000])
            rows[name, lag] = 100 * np.quantile(seconds, [0.5, 0.99]) / 0.04
    ami.show("Percent of a 25 Hz frame", pd.DataFrame(rows, ["median", "99th percentile"]).T)


def memory() -> None:
    meeting, compiled = ami.meetings()[1], []
    scene, poses = scene_of(meeting), np.stack([meeting["pan"], meeting["tilt"]], -1)
    for name in ("iohmm", "default"):
        tracker, peaks = foa.Tracker(scene, name, lag=1), []
        jax.monitoring.register_event_duration_secs_listener(
            listen := lambda *a, **k: compiled.append(a)
        )
        for hour in range(8):
            for quarter in range(4):
                updates(tracker, np.resize(poses, (22_500, 4, 2)), 3600 * hour + 900 * quarter)
            peaks.append(round(resident_mebibytes()))
        jax.monitoring.unregister_event_duration_listener(listen)
        print(f"{name}: MiB after each hour {peaks}; {len(compiled)} compilations", flush=True)


def resident_mebibytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


if __name__ == "__main__":
    for part in sys.argv[1:] or ("speed", "memory", "accuracy"):
        {"speed": speed, "memory": memory, "accuracy": accuracy}[part]()
