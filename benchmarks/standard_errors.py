"""How often 90% intervals from a fit's standard errors hold the truth, on simulated meetings."""

import sys

import ami
import numpy as np
import pandas as pd

import foa_pgm as foa

SCENE = foa.Scene(layout={"shape": "round_table", "people": 3})
SECONDS, Z_90 = 200, 1.645
# Meetings in a fit, whether they have labels, and the seconds that count as one observation.
CASES = {
    "one meeting, labelled": (1, True, 0.2),
    "one meeting, no labels": (1, False, 0.2),
    "three meetings, no labels": (3, False, 0.2),
    "one meeting, no labels, correlated noise": (1, False, 0.6),
}


def numbers(values: dict) -> pd.Series:
    share, spread = values["HeadPose.share"], values["HeadPose.spread"]["person"]
    named = {name: values[name] for name in ("Speaker.pull", "Dwell.seconds")}
    return pd.Series(named | {"share of pan": share[0], "spread of pan": spread[0]})


def parameters(model: foa.Model) -> pd.Series:
    return numbers({f"{f.key}.{name}": value for f in model.factors for name, value in f})


def covers(task: tuple[str, int]) -> pd.Series:
    """The fit starts from the classes' own values, and not from the truth."""
    (count, labelled, interval), run = CASES[task[0]], task[1]
    settings = {"interval": interval, "offset_prior": 5, "shift_prior": 0}
    spread = {"object": (9, 7), "person": (9, 7)}
    head = foa.HeadPose(share=(0.7, 0.5), spread=spread, **settings)
    truth = foa.Model(head, foa.Dwell(seconds=2), foa.Speaker(pull=0.8))
    seeds = range(run * count, (run + 1) * count)
    drawn = [foa.simulate(SCENE, SECONDS, seed=s, model=truth, offset=5).meeting() for s in seeds]
    meetings = [meeting if labelled else meeting.drop_vars("label") for meeting in drawn]
    start = foa.Model(foa.HeadPose(**settings), foa.Dwell(), foa.Speaker())
    fitted = start.fit(meetings, standard_errors=True)
    miss = np.abs(parameters(fitted) - parameters(truth))
    return miss <= Z_90 * numbers(fitted.training.standard_errors)


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 200
    tasks = [(case, run) for case in CASES for run in range(runs)]
    covered = pd.DataFrame(ami.in_parallel(covers, tasks), [case for case, _ in tasks])
    ami.show(f"Coverage in {runs} simulated fits", covered.groupby(level=0, sort=False).mean())
