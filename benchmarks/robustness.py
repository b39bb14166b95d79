"""`default` on held-out series, with the input changed or with some labels clamped."""

from collections import defaultdict

import ami
import numpy as np
import pandas as pd
import xarray as xr

import foa_pgm as foa

LABELLED_SECONDS = 120


def changed(meeting: xr.Dataset) -> dict[str, xr.Dataset]:
    folder = ami.DATA / "ami-replay" / meeting.attrs["name"]
    pose = pd.read_csv(folder / "pose.csv")
    thinned = foa.make_meeting(
        foa.read_scene(folder / "scene.yaml"), pose[pose.time * 10 % 2 < 0.5]
    )
    slower = thinned[["pan", "tilt"]].reindex(time=meeting.time, method="nearest")
    return {
        "as given": meeting,
        "pose at 5 Hz": meeting.assign(pan=slower.pan.variable, tilt=slower.tilt.variable),
        "20° added to P2's pan": meeting.assign(pan=meeting.pan + 20 * (meeting.person == "P2")),
        "pan alone": meeting.drop_vars("tilt"),
        "no speech": meeting.drop_vars("speaking"),
        "no slides": meeting.drop_vars("since_slide"),
    }


def coded(meeting: xr.Dataset, pieces: int) -> xr.DataArray:
    """Each person's first two labelled minutes, or two minutes in evenly spaced pieces."""
    labelled = meeting.label != ""
    so_far = labelled.cumsum("time") * float(np.diff(meeting.time[:2])[0])
    return labelled & (so_far % (so_far.max("time") / pieces) <= LABELLED_SECONDS / pieces)


def fold(name: str) -> list[tuple[str, foa.Scores]]:
    model, results = ami.fitted_without("default", name), []
    for meeting in ami.folds()[name][1]:
        results += [(k, foa.score(model.decode(m), meeting)) for k, m in changed(meeting).items()]
        for title, pieces in ("first two minutes", 1), ("twelve pieces of 10 s", 12):
            known = coded(meeting, pieces)
            given, rest = (
                meeting.assign(label=meeting.label.where(k, "")) for k in (known, ~known)
            )
            for clamp in (False, True):
                scores = foa.score(model.decode(given, clamp=clamp), rest)
                results.append((f"beyond the {title}, clamp={clamp}", scores))
    return results


if __name__ == "__main__":
    pooled = defaultdict(list)
    for results in ami.in_parallel(fold, ami.folds()):
        for title, scores in results:
            pooled[title].append(scores)
    accuracy = pd.Series({title: sum(s[1:], s[0]).accuracy for title, s in pooled.items()})
    ami.show("AMI replay (real labels, simulated pose)", accuracy)
