"""Video to focus on rendered meetings: AMI replay's labels and pose, with Pointing'04's faces.

The faces are new to each detector and estimator, and the series is new to each model.
"""

import tempfile
import warnings
from collections import defaultdict
from pathlib import Path

import ami
import numpy as np
import pandas as pd
import pointing
import rendering
import xarray as xr

import foa_pgm as foa
from foa_pgm.io.formats.rttm import read_rttm, rttm_text
from foa_pgm.io.formats.scene_file import scene_text
from foa_pgm.scene.geometry import angles_of, wrap
from foa_pgm.vision.detectors import load_detector
from foa_pgm.vision.pose import load_estimator
from foa_pgm.vision.training import images

SERIES, START, SECONDS = "IS1006", 1800, 300  # A stretch in which all four are in their seats.
MODELS = ("default", "iohmm", "iohmm-l2", "iohmm-bhattacharyya", "iohmm-kl", "iohmm-expected")
LISTED = {"position": tuple(rendering.CAMERA), "facing": 0, "video": "room.mp4"}


def excerpt(spans: pd.DataFrame) -> pd.DataFrame:
    times = (spans[["start", "end"]] - START).clip(0, SECONDS)
    return spans.assign(**times).query("end > start")


class Stage:
    """Up to five minutes of one meeting, and three people to act it."""

    def __init__(self, name: str, faces: list[str], work: Path) -> None:
        source, self.faces, self.work = ami.DATA / "ami-replay" / name, faces, work
        self.scene = foa.read_scene(source / "scene.yaml")
        pose = pd.read_csv(source / "pose.csv")[["time", "person", "pan", "tilt"]]
        self.pose = pose.assign(time=(pose["time"] - START).round(1)).query("0 <= time < @SECONDS")
        self.speech = excerpt(read_rttm(source / "speech.rttm"))
        self.labels = excerpt(foa.read_glances(source / "labels.csv"))
        (work / "speech.rttm").write_text(rttm_text(self.speech, name))

    def frames(self, **options: object) -> rendering.Frames:
        return rendering.panoramas(self.scene, self.pose, self.faces, **options)

    def tracked(self, video: Path, camera: dict | None = None, **settings: object) -> xr.Dataset:
        """With the true scene declared."""
        cameras = {"main": foa.Camera(**LISTED | (camera or {"projection": "equirectangular"}))}
        scene = self.work / "declared.yaml"
        scene.write_text(scene_text(self.scene.model_copy(update={"cameras": cameras})))
        chosen = foa.Settings(**{"estimator": pointing.without("cnn", self.faces)} | settings)
        speech, out = self.work / "speech.rttm", video.with_suffix("")
        foa.track(video, out, chosen, scene=scene, speech=speech, posteriors=True)
        return foa.read_meeting(out)

    def inferred(self, video: Path, model: foa.Model, **settings: object) -> tuple:
        """The glances with no scene and no speech, and the largest error in a seat's bearing."""
        chosen = foa.Settings(estimator=pointing.without("cnn", self.faces), **settings)
        found = foa.track(video, video.with_suffix(""), chosen).scene
        bearings, true = (
            {name: angles_of(np.array(one.position))[0] for name, one in s.participants.items()}
            for s in (found, self.scene)
        )
        # Seats are numbered clockwise from behind the camera, which is inferred to face +y.
        names = dict(zip(found.people, sorted(true, key=true.get, reverse=True), strict=True))
        miss = max(abs(wrap(bearings[ours] - 90 - true[theirs])) for ours, theirs in names.items())
        glances = foa.glances(model.decode(foa.read_meeting(video.with_suffix(""))))
        return glances.replace(names), miss


def run(stage: Stage, models: dict[str, foa.Model]) -> dict[tuple[str, str], foa.Scores]:
    default, work, results = models["default"], stage.work, {}

    def add(title: str, meeting: xr.Dataset, names: tuple[str, ...] = ("default",)) -> None:
        results.update({(title, name): models[name].decode(meeting) for name in names})
        share = meeting["pan"].notnull().mean().item() / stage.pose["pan"].notna().mean()
        print(f"{title}: {share:.1%} of the faces drawn are tracked", flush=True)

    add("source pose", foa.make_meeting(stage.scene, stage.pose, speech=stage.speech), MODELS[:2])
    video = rendering.write(stage.frames(), work / "room.mp4")
    results["cnn, inferred scene", "default"], miss = stage.inferred(video, default)
    print(f"Panorama: seats within {miss:.1f}°")
    add("cnn", stage.tracked(video), MODELS)
    add("rbpf", stage.tracked(video, estimator=pointing.without("rbpf", pointing.UNSEEN)), MODELS)
    add("skin detector", stage.tracked(video, detector=pointing.without("skin", pointing.UNSEEN)))
    for scale in (0.4, 0.27):
        small = rendering.write(
            rendering.smaller(stage.frames(), scale), work / f"{scale * 100:.0f}.mp4"
        )
        add(f"faces of {scale * 58:.0f} px", stage.tracked(small))

    mirror = rendering.write(rendering.in_mirror(stage.frames()), work / "mirror.mp4")
    print(f"Mirror: seats within {stage.inferred(mirror, default, projection='parabolic')[1]:.1f}°")
    add("mirror", stage.tracked(mirror, {"projection": "parabolic"}))

    dark = rendering.write(stage.frames(light=pointing.other_light), work / "dark.mp4")
    start = pointing.without("mlp", pointing.UNSEEN)
    add("mlp, new light", stage.tracked(dark, estimator=start))
    helpers = [person for person in pointing.UNSEEN if person not in stage.faces]
    people = [list(map(pointing.relit, pointing.few(person, 60))) for person in helpers]
    images.adapted(load_estimator(start), people, load_detector(), False).save(work / "adapted.npz")
    add("mlp, new light, adapted", stage.tracked(dark, estimator=work / "adapted.npz"))
    return {key: foa.score(focus, stage.labels) for key, focus in results.items()}


if __name__ == "__main__":
    warnings.simplefilter("ignore", foa.FoaWarning)
    models, pooled = {name: ami.fitted_without(name, SERIES) for name in MODELS}, defaultdict(list)
    for meeting, faces in zip(ami.folds()[SERIES][1], pointing.folds()[2:]):
        with tempfile.TemporaryDirectory() as folder:
            for key, scores in run(
                Stage(meeting.attrs["name"], faces, Path(folder)), models
            ).items():
                pooled[key].append(scores)
    totals = {key: sum(scores[1:], scores[0]) for key, scores in pooled.items()}
    rows = {key: {"all": s.accuracy, **s.accuracy_by_person} for key, s in totals.items()}
    ami.show("Accuracy by seat (rendered)", pd.DataFrame(rows).T)
