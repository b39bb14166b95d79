"""Video to focus on rendered meetings: AMI replay's labels and pose, with Pointing'04's faces.

A 360° camera stands on the table. The faces are new to the pose network, and the series is new
to the model. Each head shows the photo nearest to its pose, so it moves in steps of 15° or more.
"""

import tempfile
from fractions import Fraction
from pathlib import Path

import ami
import av
import cv2
import numpy as np
import pandas as pd
import pointing

import foa_pgm as foa
from foa_pgm.geometry import angles_of, unit_vectors, wrap
from foa_pgm.io.rttm import read_rttm, rttm_text
from foa_pgm.io.scene_file import scene_text

SERIES, START, SECONDS, RATE = "IS1006", 300, 600, 10
WIDTH, CAMERA = 1600, np.array([0, 0, 1.15])


def render(scene: foa.Scene, pose: pd.DataFrame, faces: list[str], path: Path) -> None:
    random = np.random.default_rng(0)
    wall = random.integers(60, 200, (12, 24, 1)) + random.integers(-15, 15, (12, 24, 3))
    room = cv2.resize(wall.astype(np.uint8), (WIDTH, WIDTH // 2), interpolation=cv2.INTER_CUBIC)
    actors = [pointing.portraits(name) for name in faces]
    actors = [photos[: len(photos) // 2] for photos in actors] + [actors[0][len(actors[0]) // 2 :]]
    seats = {}
    for (name, person), photos in zip(scene.participants.items(), actors):
        ray = np.array(person.position) - CAMERA
        side = round(2.6 * 0.2 / np.linalg.norm(ray) * WIDTH / (2 * np.pi))
        middle = np.array([WIDTH / 2, WIDTH / 4]) - angles_of(ray) * WIDTH / 360
        oval = cv2.ellipse(
            np.zeros((side, side), "f4"), ((side / 2,) * 2, (0.7 * side, 0.9 * side), 0), 1, -1
        )
        images = [cv2.resize(photo.image, (side, side), interpolation=3) for photo in photos]
        seats[name] = (
            (middle - side / 2).round().astype(int),
            np.array([person.facing, 0]) - angles_of(-ray),
            unit_vectors(np.array([photo.angles for photo in photos])),
            [(np.ascontiguousarray(im[..., :3]), oval * im[..., 3] / 255) for im in images],
        )
    with av.open(str(path), "w") as output:
        stream = output.add_stream("h264", RATE, {"preset": "ultrafast", "crf": "23"})
        stream.codec_context.width, stream.codec_context.height = WIDTH, WIDTH // 2
        for time, rows in pose.groupby("time"):
            image = room.copy()
            for _, name, pan, tilt in rows.dropna().itertuples(index=False):
                (x, y), turned, directions, photos = seats[name]
                seen = wrap(np.array([pan, tilt]) + turned)
                if abs(seen[0]) < 105:
                    photo, own = photos[np.argmax(directions @ unit_vectors(seen))]
                    behind = image[y : y + len(own), x : x + len(own)]
                    behind[:] = cv2.blendLinear(photo, behind, own, 1 - own)
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts, frame.time_base = round(time * RATE), Fraction(1, RATE)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())


def excerpt(spans: pd.DataFrame) -> pd.DataFrame:
    times = (spans[["start", "end"]] - START).clip(0, SECONDS)
    return spans.assign(**times).query("end > start")


def scores(name: str, faces: list[str], model: foa.Model, work: Path) -> dict[str, foa.Scores]:
    source = ami.DATA / "ami-replay" / name
    scene = foa.read_scene(source / "scene.yaml")
    pose = pd.read_csv(source / "pose.csv")[["time", "person", "pan", "tilt"]]
    pose = pose.assign(time=(pose["time"] - START).round(1)).query("0 <= time < @SECONDS")
    speech = excerpt(read_rttm(source / "speech.rttm"))
    labels = excerpt(foa.read_glances(source / "labels.csv"))
    render(scene, pose, faces, work / "room.mp4")

    # The voices are anonymous, as a diarization's are.
    voices = speech.assign(speaker="voice-" + speech["speaker"].str[::-1])
    (work / "voices.rttm").write_text(rttm_text(voices, name))
    camera = foa.Camera(
        video="room.mp4", position=tuple(CAMERA), facing=0, projection="equirectangular"
    )
    (work / "room.yaml").write_text(scene_text(scene.model_copy(update={"cameras": {"c": camera}})))
    settings = foa.Settings(network=pointing.weights_without(faces))
    results = {"the source pose": model.decode(foa.make_meeting(scene, pose, speech=speech))}

    inferred = foa.track(work / "room.mp4", work / "out", settings, speech=work / "voices.rttm")
    # Seats are numbered clockwise from the back of the camera, which faces +x.
    clockwise = sorted(
        scene.people, key=lambda p: -angles_of(np.array(scene.participants[p].position))[0]
    )
    names = dict(zip(inferred.scene.people, clockwise, strict=True))
    focus = foa.glances(model.decode(foa.read_meeting(work / "out")))
    results["video, inferred scene"] = focus.replace(names)
    print(name, {voice: names[seat] for voice, seat in inferred.voices.items()})

    foa.track(work / "room.mp4", work / "out", settings, scene=work / "room.yaml")
    results["video, declared scene"] = model.decode(foa.read_meeting(work / "out"))
    return {title: foa.score(focus, labels) for title, focus in results.items()}


if __name__ == "__main__":
    training, held_out = ami.folds()[SERIES]
    fitted, rows = foa.load_model().untrained().fit(training), []
    for meeting, faces in zip(held_out, pointing.folds()[1:]):
        with tempfile.TemporaryDirectory() as folder:
            rows.append(scores(meeting.attrs["name"], faces, fitted, Path(folder)))
    pooled = {title: sum((row[title] for row in rows[1:]), one) for title, one in rows[0].items()}
    ami.show("Accuracy (rendered)", pd.Series({title: s.accuracy for title, s in pooled.items()}))
