"""Choose `iohmm`'s two settings within each fold, on its training meetings alone."""

import itertools

import ami
import pandas as pd

import foa_pgm as foa

INTERVALS, SHIFT_PRIORS = (0.3, 0.6, 1.0), (0.25, 1.0)


def pooled(model: foa.Model, meetings: list) -> foa.Scores:
    first, *rest = (foa.score(model.decode(meeting), meeting) for meeting in meetings)
    return sum(rest, first)


def fold(name: str) -> tuple[dict, foa.Scores]:
    training, held_out = ami.folds()[name]
    start = foa.load_model("iohmm").untrained().replace("HeadPose", interval=0.6, shift_prior=0.5)
    fitted = start.fit(training)
    options = [
        {"interval": interval, "shift_prior": shift}
        for interval, shift in itertools.product(INTERVALS, SHIFT_PRIORS)
    ]
    best = max(options, key=lambda o: pooled(fitted.replace("HeadPose", **o), training).accuracy)
    scores = pooled(fitted.replace("HeadPose", **best), held_out)
    return {"series": name, **best, "accuracy": scores.accuracy}, scores


if __name__ == "__main__":
    rows, scores = zip(*ami.in_parallel(fold, ami.folds()))
    ami.show("AMI replay (real labels, simulated pose)", pd.DataFrame(rows))
    print(f"Pooled: {sum(scores[1:], scores[0]).accuracy:.1%}")
