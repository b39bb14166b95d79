import shutil

import av
import cv2
import numpy as np
import pandas as pd
import pytest
from studio import film, room, seconds

import foa_pgm as foa
from foa_pgm.cli import main
from foa_pgm.vision.follower import Follower
from foa_pgm.vision.video import Video

pytestmark = pytest.mark.usefixtures("yunet")


def pair(time):
    return room([(160, 180, 56, True)] + [(470, 180, 56, True)] * (not 2 < time < 3), time)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return film(tmp_path_factory.mktemp("video") / "talk.mp4", pair, seconds(6, 25))


@pytest.fixture
def run(capsys):
    def call(*arguments, code=0):
        with pytest.raises(SystemExit) as ending:
            main(list(map(str, arguments)))
        printed = "".join(capsys.readouterr())
        assert ending.value.code == code, printed
        return printed

    return call


def forbid_tracking(monkeypatch):
    monkeypatch.setattr(Follower, "follow", lambda *_: pytest.fail("tracked again"))


def test_from_video_to_focus_then_renamed_without_tracking(video, run, tmp_path, monkeypatch):
    (tmp_path / "d.rttm").write_text("SPEAKER talk 1 1 2 <NA> <NA> SPEAKER_00 <NA> <NA>\n")
    out = tmp_path / "out"
    printed = run("analyze", video, "-o", out, "--overlay", "--speech", tmp_path / "d.rttm")
    assert "P1 100%" in printed
    assert "voice: SPEAKER_00" in printed
    assert cv2.imread(str(out / "people.png")).std() > 10
    assert Video(out / "overlay.mp4").seconds == pytest.approx(6, abs=0.1)
    pose = pd.read_csv(out / "pose.csv").set_index(["person", "time"])["pan"]
    gap = pose["P2"].index[pose["P2"].isna()]
    assert 2 <= gap.min() < gap.max() <= 3

    forbid_tracking(monkeypatch)
    scene = (out / "scene.yaml").read_text().replace("P1: {", "Ann Lée: {voice: SPEAKER_00, ")
    (out / "scene.yaml").write_text(scene, "utf-8")
    run("analyze", video, "-o", out)
    assert (out / "scene.yaml").read_text("utf-8") == scene
    assert set(pd.read_csv(out / "focus.csv")["person"]) == {"Ann Lée", "P2"}
    meeting = foa.read_meeting(out)
    assert meeting["speaking"].sel(candidate="Ann Lée").mean() == pytest.approx(1 / 3, abs=0.02)
    again = pd.read_csv(out / "pose.csv").set_index(["person", "time"])["pan"]
    pd.testing.assert_series_equal(again["Ann Lée"], pose["P1"])


def test_an_interrupted_run_resumes_with_the_same_result(video, tmp_path, monkeypatch):
    def interrupt(note, share):
        if share > 0.6:
            raise KeyboardInterrupt

    monkeypatch.setattr("foa_pgm.vision.tracks.STRETCH_SECONDS", 2)
    whole = foa.track(video, tmp_path / "whole").pose
    with pytest.raises(KeyboardInterrupt):
        foa.track(video, tmp_path / "out", progress=interrupt)
    shares = []
    resumed = foa.track(video, tmp_path / "out", progress=lambda _, share: shares.append(share))
    assert len(shares) == 1
    pd.testing.assert_frame_equal(resumed.pose, whole)


def test_the_stated_count_and_posteriors(video, run, tmp_path):
    assert "1 of the 3 people were never seen" in run("track", video, "-o", tmp_path, "--people", 3)
    assert not (tmp_path / "focus.csv").exists()
    run("analyze", video, "-o", tmp_path, "--people", 1, "-m", "iohmm-expected")
    meeting = foa.read_meeting(tmp_path)
    assert list(meeting["person"]) == ["P1"]
    mean = (meeting["pose_posterior"] * meeting["pan_bin"]).sum(["pan_bin", "tilt_bin"])
    assert abs(mean - meeting["pan"]).mean() < 3


@pytest.mark.long
def test_a_camera_for_each_person_with_offsets(video, run, tmp_path):
    for name in ("ann", "bo"):
        film(tmp_path / f"{name}.mp4", lambda t: room([(320, 180, 150, True)], t), seconds(3))
    (tmp_path / "s.yaml").write_text(
        "layout: {shape: round_table, people: [Ann, Bo]}\n"
        "cameras: {a: {video: ann.mp4, sees: Ann}, b: {video: bo.mp4, sees: Bo, offset: 2}}"
    )
    videos = tmp_path / "bo.mp4", tmp_path / "ann.mp4"
    run("track", *videos, "--scene", tmp_path / "s.yaml", "-o", tmp_path / "out")
    seen = pd.read_csv(tmp_path / "out" / "pose.csv").dropna()
    assert seen.groupby("person")["time"].agg(["min", "max"]).to_numpy().tolist() == [
        [0, 2.9],
        [2, 4.9],
    ]
    assert seen["pan"].abs().max() < 20

    run("track", *videos, "-o", tmp_path / "apart")
    assert {path.parent.name for path in tmp_path.glob("apart/*/pose.csv")} == {"ann", "bo"}


def test_two_placed_cameras_are_pooled(video, tmp_path):
    """The second is the first's mirror image, with no gap in it, from a second later."""
    late = lambda t: room([(160, 180, 56, True), (470, 180, 56, True)], t + 1)[:, ::-1]  # noqa: E731
    film(tmp_path / "b.mp4", late, seconds(5))
    place = "position: [0, 0, 1.2], facing: 90"
    (tmp_path / "s.yaml").write_text(
        "participants:\n"
        "  Right: {position: [0.5, 1.6, 1.2], facing: -90}\n"
        "  Left: {position: [-0.6, 1.6, 1.2], facing: -90}\n"
        f"cameras:\n  a: {{video: talk.mp4, {place}}}\n"
        f"  b: {{video: b.mp4, {place}, mirrored: true, offset: 1}}\n"
    )
    tracked = foa.track(video, tmp_path / "out", scene=tmp_path / "s.yaml")
    assert (
        tracked.cameras["a"].seats["Left"].box[0] < 320 < tracked.cameras["b"].seats["Left"].box[0]
    )
    assert tracked.pose["pan"].notna().all()
    # Both look into the lens, so each is turned towards the middle.
    pan = tracked.pose.groupby("person")["pan"].median()
    assert pan["Left"] - pan["Right"] == pytest.approx(37, abs=10)


def test_a_truncated_video_says_so_each_time(run, tmp_path):
    path = film(tmp_path / "a.mkv", pair, seconds(8))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    for _ in range(2):
        with pytest.warns(foa.FoaWarning, match="truncated"):
            assert 2 < foa.track(path, tmp_path / "out").pose["time"].max() < 6


def tiles(time):
    return np.hstack([room([(160, 90, 56, True)], time, (320, 180), seed) for seed in (1, 2)])


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda t: room(), "no faces"),
        (lambda t: room([(320, 180, 56, False)]), "printed"),
        (tiles, "gallery"),
        (
            lambda t: room([(320, 180, 90, True)], t, seed=int(t / 1.5), furnished=True),
            "cuts between views",
        ),
    ],
)
def test_a_video_without_a_meeting_is_refused(run, tmp_path, draw, message):
    path = film(tmp_path / "a.mp4", draw, seconds(4))
    assert message in run("analyze", path, "-o", tmp_path / "out", code=1)
    assert not (tmp_path / "out" / "scene.yaml").exists()


def test_the_users_files_are_never_replaced(video, run, tmp_path, folder):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert "no `cameras`" in run("analyze", video, "-o", folder, code=1)
    assert before == {path: path.read_bytes() for path in folder.iterdir()}

    out = tmp_path / "out"
    run("track", video, "-o", out)
    other = film(tmp_path / "talk.mp4", pair, seconds(2))
    assert "another recording" in run("track", other, "-o", out, code=1)
    shutil.copy(folder / "pose.csv", out)
    assert "pose.csv was not written" in run("track", video, "-o", out, code=1)
    assert (out / "pose.csv").read_bytes() == before[folder / "pose.csv"]


def test_the_overlay_keeps_the_sound(video, run, tmp_path):
    with av.open(str(video)) as source, av.open(str(tmp_path / "a.mkv"), "w") as output:
        picture = output.add_stream_from_template(source.streams.video[0])
        sound = output.add_stream("flac", 16_000, layout="mono")
        tone = av.AudioFrame.from_ndarray(np.ones((1, 96_000), np.int16), "s16", "mono")
        tone.sample_rate, tone.pts = 16_000, 0
        output.mux([*sound.encode(tone), *sound.encode()])
        for packet in source.demux(video=0):
            if packet.size:
                packet.stream = picture
                output.mux(packet)
    run("track", tmp_path / "a.mkv", "-o", tmp_path / "out", "--overlay")
    with av.open(str(tmp_path / "out" / "overlay.mp4")) as overlay:
        heard = sum(frame.samples / frame.sample_rate for frame in overlay.decode(audio=0))
    assert heard == pytest.approx(6, abs=0.2)


@pytest.mark.parametrize("change", ["none", "mirrored", "half size"])
def test_four_real_people(shared, tmp_path, change):
    path = shared / "video" / "four-people.mp4"
    if change != "none":
        frames = {round(f.time, 3): f.image for f in Video(path).frames(10)}
        alter = np.fliplr if change == "mirrored" else cv2.pyrDown
        path = film(tmp_path / "a.mp4", lambda time: alter(frames[time]), list(frames))
    tracked = foa.track(path, tmp_path / "out", foa.Settings(mirrored=change == "mirrored"))
    footage, names = tracked.cameras["main"], tracked.scene.people
    assert len(names) == 4
    across = [footage.tracks.sightings["box"][footage.seats[name].rows, 0] for name in names]
    assert all(across[i].max() < across[i + 1].min() for i in range(3))
    assert min(map(len, across)) > 90

    left = names[::-1] if change == "mirrored" else names
    pose = tracked.pose.pivot(index="time", columns="person")
    assert (pose["pan"].loc[:0.5, left[:2]].mean() > 10).all()
    tilt = pose["tilt"][left[:3]]
    assert (tilt.loc[6.3:7.2].mean() < tilt.loc[:1.5].mean() - 10).all()


@pytest.mark.parametrize("chosen", [{"detector": "skin"}, {"estimator": "rbpf"}], ids=str)
def test_the_papers_front_ends_follow_four_real_people(shared, tmp_path, chosen):
    pose = foa.track(shared / "video" / "four-people.mp4", tmp_path, foa.Settings(**chosen)).pose
    seen = pose.groupby("person")["pan"].count()
    assert len(seen) == 4
    assert seen.min() > 85


@pytest.mark.parametrize(("name", "people"), [("classroom", 4), ("head-turns", 1)])
def test_the_real_clips(shared, tmp_path, name, people):
    pose = foa.track(shared / "video" / f"{name}.gif", tmp_path).pose
    assert pose["person"].nunique() == people
    assert pose["pan"].notna().mean() > 0.9
    assert np.ptp(pose["pan"].dropna()) > 50
