"""The default on kinds of study. Training draws from spawned seeds, and so saw none of these."""

import numpy as np
import pandas as pd
import pytest

import foa_pgm as foa
from foa_pgm.data.meeting import scene_of
from foa_pgm.models.rehearsals import invent_study

PLAIN = {"ease": 0, "tracker": "head", "social": False, "seconds": 200}
SEATS = {
    "Ann": {"position": [0, -0.6, 1.2], "facing": 90},
    "Bo": {"position": [0, 0.6, 1.2], "facing": -90},
}
PLAYING = foa.Scene(participants=SEATS, targets={"toy": {"position": [0.6, 0, 0.5]}})
ONE = {"Ann": {"position": [0, 0, 1.2], "facing": 0}}


@pytest.fixture(scope="module")
def default():
    return foa.load_model()


def right(focus, meeting):
    return float((focus["target"] == meeting["label"]).where(meeting["label"] != "").mean())


def poses(pan, tilt=0.0, seed=0):
    """Ann's head at 5 Hz."""
    angles = np.column_stack(np.broadcast_arrays(pan, tilt))
    angles = angles + np.random.default_rng(seed).normal(0, 2, angles.shape)
    table = pd.DataFrame(angles, columns=["pan", "tilt"])
    return table.assign(time=table.index / 5, person="Ann")


@pytest.mark.parametrize("seed", range(3))
def test_the_decoded_share_follows_the_true_one(default, seed):
    for share in (0, 0.5, 0.7, 0.8, 0.9, 0.95, 1):
        meeting = invent_study(seed, scene=PLAYING, share=share, **PLAIN)
        decoded, true = (
            (names == meeting["candidate"]).mean("time")
            for names in (default.decode(meeting)["target"], meeting["label"])
        )
        assert abs(decoded - true).max() < 0.1, share


@pytest.mark.parametrize("tracker", ["head", "head and gaze", "gaze"])
def test_random_rooms(default, tracker):
    meetings = [
        invent_study(seed, people=1 + seed % 3, ease=0, tracker=tracker) for seed in range(9)
    ]
    assert np.median([right(default.decode(one), one) for one in meetings]) > 0.9


@pytest.mark.parametrize("seconds", [10, 60, pytest.param(3600, marks=pytest.mark.long)])
def test_any_length(default, seconds):
    options = PLAIN | {"seconds": seconds}
    meetings = [invent_study(seed, scene=PLAYING, **options) for seed in range(3)]
    assert np.median([right(default.decode(one), one) for one in meetings]) > 0.85


@pytest.mark.parametrize("present", [[0, 100], [100, 200]])
def test_an_absence_or_arrival_leaves_the_others_alone(default, present):
    others, layout = ["P1", "P2", "P3"], {"shape": "round_table", "people": 4}
    # Nobody happens to look at P4, so the same poses fit a room with P4 and one without.
    seats = {one: {"looks_at": [*set(others) - {one}, "table"]} for one in others}
    scene, allowed = foa.Scene(layout=layout, participants=seats), ~np.eye(4, 6, dtype=bool)
    changes = []
    for seed in range(5):
        stays = invent_study(seed, scene=scene, **PLAIN)
        stays = stays.assign(allowed=stays["allowed"].copy(data=allowed))
        is_there = (stays["time"] >= present[0]) & (stays["time"] < present[1])
        goes = stays.assign(present=stays["present"] & (is_there | (stays["candidate"] != "P4")))
        before, after = (
            right(default.decode(one).sel(person=others), one.sel(person=others))
            for one in (stays, goes)
        )
        changes.append(after - before)
    assert min(changes) > -0.03


def test_independent_people_show_no_coupling(default):
    def excess(names):
        ann, bo = names.sel(person="Ann"), names.sel(person="Bo")
        pairs = [(ann == "Bo", bo == "Ann"), (ann == "toy", bo == "toy")]
        return [float((a & b).mean() - a.mean() * b.mean()) for a, b in pairs]

    options = PLAIN | {"ease": 0.6, "share": 0}  # Heads that leave the priors some room.
    meetings = [invent_study(seed, scene=PLAYING, **options) for seed in range(8)]
    added = [np.subtract(excess(default.decode(m)["target"]), excess(m["label"])) for m in meetings]
    assert np.abs(np.mean(added, 0)).max() < 0.01


def test_a_speaker_who_is_ignored_draws_no_looks(default):
    meeting = invent_study(2, scene=PLAYING, share=0.9, **PLAIN)
    meeting["speaking"] = (meeting["present"] & (meeting["candidate"] == "Bo")).astype("f4")
    assert right(default.decode(meeting), meeting) > 0.9


def between_two(**entries):
    targets = {"left": {"angles": {"Ann": [15, 0]}}, "right": {"angles": {"Ann": [-15, 0]}}}
    scene = foa.Scene(participants={"Ann": ONE["Ann"] | entries}, targets=targets)
    return foa.make_meeting(scene, poses(np.zeros(600)))


def test_two_namings_share_the_probability_and_are_reported(default, tmp_path):
    focus = default.decode(between_two())
    assert focus["probability"].mean("time").sel(candidate=["left", "right"]).min() > 0.25
    first = foa.ambiguities(focus).iloc[0]
    assert {first["target"], first["other"]} == {"left", "right"}
    foa.write_report(focus, tmp_path / "report.html")
    assert "would settle it" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("name", ["left", "right"])
def test_a_few_labelled_seconds_settle_it(default, name):
    meeting = between_two()
    label = np.where(meeting["time"] < 3, name, "").astype(object)[:, None]
    for focus in (
        default.decode(between_two(examples={name: [0, 3]})),
        default.decode(meeting.assign(label=(("time", "person"), label)), clamp=True),
    ):
        assert (focus["target"] == name).mean() > 0.95
        assert foa.ambiguities(focus).empty


def test_targets_known_only_by_example(default, tmp_path):
    (tmp_path / "scene.yaml").write_text("""
participants:
  Ann: {position: [0, 0, 1.2], facing: 0, examples: {screen: [0:12, 0:15], book: [[2, 5]]}}
targets:
  screen: {role: screen}
  book:
""")
    at_screen = np.arange(600) // 50 % 2 == 1
    pose = poses(np.where(at_screen, 35, -10), np.where(at_screen, 5, -25))
    pose.to_csv(tmp_path / "pose.csv", index=False)
    meeting = foa.read_meeting(tmp_path)
    assert scene_of(meeting).targets["screen"].angles["Ann"] == pytest.approx((50, 9), abs=4)
    for model in default, foa.load_model("devices"):
        target = model.decode(meeting)["target"].values[:, 0]
        assert (target == np.where(at_screen, "screen", "book")).mean() > 0.95
    scene = foa.read_scene(tmp_path / "scene.yaml")
    with pytest.raises(foa.InputError, match="hardly seen during their example of screen"):
        foa.make_meeting(scene, pose[:40])
    with pytest.raises(foa.InputError, match="known only from examples"):
        foa.Tracker(scene)


def test_a_target_that_moves(default, tmp_path):
    path = [[0, 3, -3, 1.2], [50, 3, 3, 1.2], [100, 3, -3, 1.2]]
    targets = {"teacher": {"path": path, "role": "person"}, "book": {"angles": {"Ann": [0, -40]}}}
    scene, time = foa.Scene(participants=ONE, targets=targets), np.arange(500) / 5
    bearing = np.degrees(np.arctan2(np.interp(time, [0, 50, 100], [-3, 3, -3]), 3))
    reads = time // 5 % 3 == 0
    pose = poses(np.where(reads, 0, 0.75 * bearing), -24 * reads)
    expected = np.where(reads, "book", "teacher")
    focus = default.decode(foa.make_meeting(scene, pose))
    assert (focus["target"].values[:, 0] == expected).mean() > 0.95
    foa.export_focus(focus, tmp_path / "focus.nc")
    assert foa.read_focus(tmp_path / "focus.nc")["place"].equals(focus["place"])

    tracker = foa.Tracker(scene, "devices")
    rows = pose[["time", "person", "pan", "tilt"]].to_numpy()
    live = [one.targets["Ann"] for row in rows for one in tracker.push_pose(*row)]
    assert (live == expected[:-1]).mean() > 0.9


@pytest.mark.parametrize("name", ["default", "iohmm", "devices"])
def test_a_steady_look_stays_on_its_target(name):
    laptop = {"position": [0.15, -0.1, 0.9], "size": [0.3, 0, 0.2]}
    scene = foa.Scene(participants=SEATS, targets={"laptop": laptop})
    pose = poses(np.zeros(1500))
    meeting = foa.make_meeting(scene, pd.concat([pose, pose.assign(person="Bo")]))
    assert (foa.load_model(name).decode(meeting)["target"] == ["Bo", "Ann"]).mean() > 0.95
