"""`default` on real recordings and on simulated studies, offline and live, beside baselines."""

import sys
from collections.abc import Callable

import ami
import numpy as np
import pandas as pd
import xarray as xr

import foa_pgm as foa
from foa_pgm.analysis.outcome import Outcome, summarise
from foa_pgm.data.focus import make_focus
from foa_pgm.data.meeting import head_angles, sight_lines_of
from foa_pgm.models.rehearsals import invent_study

COLUMNS = ["accuracy", "calibration_error", "event_f1", "glances", "labelled_glances"]
type Decoder = Callable[[xr.Dataset], xr.Dataset]


def meetings_in(folder: str) -> list[xr.Dataset]:
    scenes = sorted((ami.DATA / folder).rglob("scene.yaml"))
    return [foa.read_meeting(path.parent) for path in scenes]


def nearest(meeting: xr.Dataset) -> xr.Dataset:
    """The target nearest to the gaze, or else to the head, which is held where it is missing."""
    frames = foa.resample(meeting, 0.2)
    seen = frames.drop_vars(["pan", "tilt"], errors="ignore") if "gaze_pan" in frames else frames
    angles = head_angles(seen)
    held = pd.DataFrame(angles.reshape(len(angles), -1)).ffill().fillna(0).to_numpy()
    gaps = np.linalg.norm(
        held.reshape(angles.shape)[:, :, None] - sight_lines_of(frames)[0], axis=-1
    )
    is_target = frames["allowed"].values & (frames["role"].values != "unfocused")
    chosen = np.where(is_target, gaps, np.inf).argmin(-1)
    return make_focus(frames, chosen, np.eye(len(is_target.T))[chosen])


def pooled(decode: Decoder, meetings: list[xr.Dataset]) -> pd.Series:
    return pd.Series(summarise([Outcome.of(decode(one), one) for one in meetings]))[COLUMNS]


def real() -> None:
    children = meetings_in("child-robot")
    names = sorted({one.attrs["name"][:6] for one in children})
    sets = {
        "children": children,
        "those not seen in design": [m for m in children if m.attrs["name"][:6] in names[1::2]],
        "interview": meetings_in("interview"),
        "idiap-robot": meetings_in("idiap-robot"),
    }
    decoders = {"default": foa.load_model().decode, "nearest target": nearest}
    rows = {(s, d): pooled(decoders[d], sets[s]) for s in sets for d in decoders}
    ami.show("Real recordings", pd.DataFrame(rows).T)


def studies() -> None:
    model, rows = foa.load_model(), {}
    for meeting in meetings_in("studies"):
        scores = foa.score(model.decode(meeting), meeting)
        true, decoded = (
            scores.seconds.groupby(["person", side]).sum().unstack(fill_value=0)
            for side in ("label", "decoded")
        )
        gaps = true.sub(decoded, fill_value=0).div(true.sum(axis=1), axis=0).abs()
        rows[meeting.attrs["name"]] = scores.accuracy, gaps.max(axis=None)
    ami.show("Simulated studies", pd.DataFrame(rows, ["accuracy", "worst share's error"]).T)


def held_out() -> None:
    title = "AMI replay (real labels, simulated pose), leaving one series out"
    sets = {"all": ami.meetings()} | {name: own for name, (_, own) in ami.folds().items()}
    rows = {name: pooled(ami.held_out_focus, own) for name, own in sets.items()}
    ami.show(title, pd.DataFrame(rows).T)


def parts_of_the_graph() -> None:
    """Each model is the held-out one, with no refit."""
    variants = {
        "as shipped": lambda model: model,
        "no contrast": lambda model: model.replace("Cues", contrast=0),
        "each frame alone": lambda m: m.without("WeakDurations").replace("Cues", contrast=0),
        "with MutualGaze": lambda model: foa.Model(*model.factors, foa.MutualGaze()),
    }
    outcomes, agreement = {name: [] for name in variants}, []
    for meeting in ami.meetings():
        model = ami.fitted_without("default", ami.series(meeting))
        for name, changed in variants.items():
            outcomes[name].append(Outcome.of(changed(model).decode(meeting), meeting))
        joint, part = variants["with MutualGaze"](model), meeting.sel(time=slice(300, 420))
        exact, near = (joint.decode(part, method=m)["target"] for m in ("exact", "approximate"))
        agreement.append(float((exact == near).mean()))
    table = pd.DataFrame({name: summarise(own) for name, own in outcomes.items()}).T[COLUMNS]
    ami.show("AMI replay (real labels, simulated pose)", table)
    print(
        f"With MutualGaze, approximate and exact paths agree in {np.mean(agreement):.1%} of frames"
    )


def live() -> None:
    """A tracker with a second's lag gives what `filter` does."""
    for folder in ("child-robot", "studies", "ami-replay"):
        scores: dict[str, list[foa.Scores]] = {"offline": [], "live": []}
        for meeting in meetings_in(folder):
            later = meeting.sel(time=slice(meeting["time"].values[0] + 60, None))
            if not (later["label"] != "").any():
                continue
            is_ami = folder == "ami-replay"
            model = (
                ami.fitted_without("default", ami.series(meeting)) if is_ami else foa.load_model()
            )
            scores["offline"].append(foa.score(model.decode(meeting), later))
            scores["live"].append(foa.score(model.limited(1).adapt(meeting).filter(), later))
        accuracy = {name: sum(own[1:], own[0]).accuracy for name, own in scores.items()}
        ami.show(f"{folder}, after the first minute", pd.Series(accuracy))


def group_sizes() -> None:
    model, rows = foa.load_model(), {}
    for people in range(3, 9):
        scene = foa.Scene(layout={"shape": "round_table", "people": people})
        options = {"scene": scene, "seconds": 120, "tracker": "head", "ease": 0.3}
        rows[people] = pooled(model.decode, [invent_study(seed, **options) for seed in range(10)])
    ami.show("Simulated groups at a round table", pd.DataFrame(rows).T)


if __name__ == "__main__":
    parts = {
        part.__name__: part
        for part in (real, studies, held_out, parts_of_the_graph, live, group_sizes)
    }
    for name in sys.argv[1:] or parts:
        parts[name]()
