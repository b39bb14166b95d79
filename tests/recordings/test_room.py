"""Cameras and people that move, and recordings in several pieces."""

import cv2
import numpy as np
import pandas as pd
import pytest
from studio import SIZE, film, room, seconds

import foa_pgm as foa
from foa_pgm.vision.video import Video

pytestmark = pytest.mark.usefixtures("yunet")

RED, BLUE = (40, 40, 190), (170, 90, 30)
CAMERA = "position: [0, 0, 1.2], facing: 90"
PAIR = """participants:
  Ann: {position: [-0.4, 1.6, 1.2], facing: -90}
  Bo: {position: [0.4, 1.6, 1.2], facing: -90}
"""


def row(time, x=0.0, y=0.0):
    """Three people and a poster, through a camera that has moved."""
    faces = [(across, 220, 52, True) for across in (360, 480, 600)] + [(540, 90, 50, False)]
    wide = room(faces, time, (960, 420), furnished=True)
    return cv2.getRectSubPix(wide, SIZE, (480.0 + x, 210.0 + y))


def notes(tracked):
    return " ".join(map(str, tracked.record.notes))


@pytest.mark.parametrize(
    "shift",
    [lambda t: (9 * np.sin(17 * t), 9 * np.sin(29 * t)), lambda t: (120 * (t > 2.5), 0)],
    ids=["tremble", "knock"],
)
def test_names_and_seats_hold_when_the_camera_moves(tmp_path, shift, monkeypatch):
    monkeypatch.setattr("foa_pgm.vision.tracks.STRETCH_SECONDS", 3)
    video = film(tmp_path / "a.mp4", lambda t: row(t, *shift(t)), seconds(6))
    tracked = foa.track(video, tmp_path / "out")
    footage = tracked.cameras["main"]
    assert len(footage.seats) == 3 and "x" not in tracked.pose
    for name, bearing in zip(footage.seats, (14.7, 0, -14.7)):
        own = footage.sightings(name)
        assert len(own) > 50
        assert np.abs(own["bearing"][:, 0] - bearing).max() < 2.5
    assert "the camera of a.mp4 moves" in notes(tracked)


def test_a_run_that_resumes_after_a_knock_keeps_the_rooms_frame(tmp_path, monkeypatch):
    def interrupt(note, share):
        if share > 0.6:
            raise KeyboardInterrupt

    monkeypatch.setattr("foa_pgm.vision.tracks.STRETCH_SECONDS", 2)
    video = film(tmp_path / "a.mp4", lambda t: row(t, 60 * (t > 1) + 60 * (t >= 4)), seconds(6))
    with pytest.raises(KeyboardInterrupt):
        foa.track(video, tmp_path / "out", progress=interrupt)
    tracks = foa.track(video, tmp_path / "out").cameras["main"].tracks
    assert tracks.motions[-1, 0, 2] == pytest.approx(120, abs=2)


def test_a_cut_between_stretches_is_refused_even_with_a_scene(tmp_path, monkeypatch):
    def draw(time):
        faces = [(200, 180, 56, True), (440, 180, 56, True)]
        return room(faces, time, seed=int(time >= 2), furnished=True)

    monkeypatch.setattr("foa_pgm.vision.tracks.STRETCH_SECONDS", 2)
    video = film(tmp_path / "a.mp4", draw, seconds(5))
    (scene := tmp_path / "s.yaml").write_text(f"{PAIR}cameras: {{main: {{{CAMERA}}}}}")
    for _ in range(2):
        with pytest.raises(foa.InputError, match=r"first at 2\.0 s"):
            foa.track(video, tmp_path / "out", scene=scene)
    tracked = foa.track(video, tmp_path / "out", foa.Settings(shared_room=True), scene=scene)
    assert tracked.pose["time"].max() == 4.9 and "At 2.0 s, a.mp4 cuts" in notes(tracked)


def swapping(shirts, hidden):
    def draw(time):
        step = 280 * np.clip((time - 3) / 4, 0, 1)
        rise = 45 * np.sin(np.pi * step / 280)
        faces = [
            (180 + step, 130 - rise, 50, True, shirts[0]),
            (460 - step, 130, 54, True, shirts[1]),
        ]
        return room(faces * (not (hidden and 3 < time < 7)), time, furnished=True)

    return draw


@pytest.mark.parametrize("hidden", [False, True], ids=["in view", "unseen"])
def test_two_who_change_seats_keep_their_names(tmp_path, hidden):
    video = film(tmp_path / "a.mp4", swapping([RED, BLUE], hidden), seconds(11))
    tracked = foa.track(video, tmp_path / "out")
    x = tracked.pose.pivot(index="time", columns="person", values="x")
    assert list(np.sign(x.loc[1])) == [-1, 1] and list(np.sign(x.loc[10])) == [1, -1]
    assert ("moves while unseen" in notes(tracked)) == hidden


def test_if_they_dress_alike_and_are_unseen_the_result_says_when(tmp_path):
    video = film(tmp_path / "a.mp4", swapping([RED, RED], hidden=True), seconds(11))
    (result,) = foa.analyze(video, tmp_path / "out", model="mixture")
    for text in result.summary, (result.folder / "report.html").read_text():
        assert "From 3.0 to 7." in text and "P1 and P2 look alike" in text


def test_live_names_follow_the_clothes_too(tmp_path):
    (tmp_path / "s.yaml").write_text(f"{PAIR}cameras: {{main: {{{CAMERA}}}}}")
    tracker = foa.Tracker(foa.read_scene(tmp_path / "s.yaml"), foa.load_model("devices"))
    watcher, draw = foa.Watcher(), swapping([RED, BLUE], hidden=True)
    for time in seconds(11):
        watcher.see(tracker, time, draw(time + 0.5 * (time > 7)) if not 3 < time < 7.5 else draw(5))
    ann, bo = tracker.scene.participants.values()
    assert bo.position[0] < 0 < ann.position[0]


def test_an_inset_is_refused_until_each_part_is_a_camera(tmp_path):
    def draw(time):
        image = room([(200, 250, 56, True), (440, 250, 56, True)], time)
        image[10:150, 420:630] = room([(105, 70, 70, True)], time, (210, 140), seed=1)
        return image

    video = film(tmp_path / "a.mp4", draw, seconds(3))
    for shared_room in False, True:
        with pytest.raises(foa.InputError, match=r"inset at \[420, 10, 210, 140\]"):
            foa.track(video, tmp_path / "out", foa.Settings(shared_room=shared_room))
    (scene := tmp_path / "s.yaml").write_text(
        f"{PAIR}cameras:\n  wide: {{video: a.mp4, {CAMERA}}}\n"
        "  close: {video: a.mp4, sees: Bo, region: [420, 10, 210, 140]}"
    )
    cameras = foa.track(video, tmp_path / "out", scene=scene).cameras
    assert {name: list(one.seats) for name, one in cameras.items()} == {
        "wide": ["Ann", "Bo"],
        "close": ["Bo"],
    }
    assert cameras["close"].seats["Bo"].box[:2] == pytest.approx([105, 70], abs=10)
    scene.write_text(scene.read_text().replace("210, 140", "300, 140"))
    with pytest.raises(foa.InputError, match="not inside"):
        foa.track(video, tmp_path / "out", scene=scene)


def test_a_split_recording_is_one_meeting_also_after_its_scene_is_edited(run, tmp_path):
    parts = [film(tmp_path / f"{n}.mp4", lambda t, n=n: row(t + 2 * n), seconds(2)) for n in (0, 1)]
    out = tmp_path / "out"
    assert run("track", *parts, "--join", "--overlay", "-o", out)[0] == 0
    pose = pd.read_csv(out / "pose.csv")
    assert pose["person"].nunique() == 3 and pose["pan"].notna().all()
    assert pose["time"].max() == pytest.approx(3.9, abs=0.1)
    assert Video(out / "overlay.mp4").seconds == pytest.approx(4, abs=0.15)

    behind = "participants:\n  Back: {position: [0, 1, 1.2], facing: 90}\n"
    text = (out / "scene.yaml").read_text().replace("participants:\n", behind)
    (out / "scene.yaml").write_text(text)
    status, printed = run("analyze", *parts, "-o", out, "-m", "mixture")
    assert status == 0 and "no camera sees Back" in printed
    again = pd.read_csv(out / "pose.csv").query("person != 'Back'").reset_index(drop=True)
    pd.testing.assert_frame_equal(again, pose)

    assert "twice" in run("track", parts[0], parts[0], "--join", "-o", tmp_path / "other")[1]
