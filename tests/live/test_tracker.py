import tracemalloc

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import foa_pgm as foa
from foa_pgm.live.feeds import replay

ROOM = foa.Scene(
    participants={"Ann": {"position": [0, 0, 1.5], "facing": 90}},
    targets={
        "robot": {"position": [0, 2, 1.5]},
        "tv": {"position": [-2, 0.5, 1.5]},
        "Bo": {"position": [2, 0.5, 1.5], "role": "person"},
    },
)
PLAIN = foa.Model(foa.HeadPose(share=(1, 1), spread={"object": (6, 6)}), foa.Dwell())


class Lingering(foa.Unary):
    """A user's factor, with a past and a future."""

    observes = ("speaking",)
    lookahead = 0.4

    def features(self, meeting):
        return meeting.speaking.rolling(time=9, min_periods=1).max().shift(time=-2).fillna(0).values

    def log_potential(self, spoke, room):
        return 0.5 * spoke


class NoReturn(foa.Transition):
    def log_potential(self, x, room):
        return jnp.where(room.has_role("table")[:, None] & room.has_role("screen"), -jnp.inf, 0)


def streamed(tracker, meeting):
    estimates = []
    tracker.listeners.append(estimates.append)
    for one in replay(meeting):
        one.apply(tracker)
    tracker.flush()
    return np.array([one.probability for one in estimates])


def look(tracker, start, pan, seconds=2, **more):
    times = np.arange(start, start + seconds, 0.1)
    return [one for time in times for one in tracker.push_pose(time, "Ann", pan, 0, **more)]


@pytest.fixture(scope="module")
def short(scene, truth):
    absent = scene.participants["P3"].model_copy(update={"present": ((0, 9), (14, 99))})
    scene = scene.model_copy(update={"participants": scene.participants | {"P3": absent}})
    return foa.simulate(scene, 30, seed=2, model=truth, rate=25, dropout=0.1).meeting()


@pytest.mark.parametrize(
    ("model", "lag"),
    [
        ("iohmm", 0),
        ("default", 0),
        ("default", 1),
        ("speaker-history", 0),
        (
            foa.Model(
                foa.HeadPose(), foa.Dwell(), NoReturn(), foa.SharedFocus(), normalise="graph"
            ),
            0,
        ),
        (foa.Model(foa.HeadPose(), foa.Dwell(), Lingering(), step=0.2), 0.4),
    ],
)
def test_streaming_equals_offline_filtering(short, scene, model, lag):
    room = foa.Scene.model_validate_json(short.scene)
    tracker = foa.Tracker(room, model, lag=lag, adapt=False)
    offline = tracker.model.adapt(short, iterations=0).filter().probability.values
    known = ~np.isnan(offline)
    known[-2:] &= not isinstance(model, foa.Model) or not lag  # Lingering sees past the end.
    np.testing.assert_allclose(streamed(tracker, short)[known], offline[known], atol=2e-3)


@pytest.mark.long
def test_a_lag_smooths_as_a_meeting_that_ends_there_would(short, truth):
    tracker = foa.Tracker(foa.Scene.model_validate_json(short.scene), truth, lag=1, adapt=False)
    probability = streamed(tracker, short)
    for frame in (3, 100):
        cut = truth.decode(short.isel(time=slice(5 * (frame + 6))), adapt=False)
        np.testing.assert_allclose(probability[frame], cut.probability[frame], atol=1e-3)


def test_it_finds_a_cameras_bias(scene, truth):
    meeting = foa.simulate(scene, 240, seed=3, model=truth).meeting()
    biased, labels = meeting.assign(pan=meeting.pan + 14), foa.resample(meeting, 0.2).label.values
    right = {}
    for adapt in (False, True):
        chosen = streamed(foa.Tracker(scene, truth, adapt=adapt), biased).argmax(-1)
        right[adapt] = (np.array(scene.candidates)[chosen] == labels)[600:].mean()
    assert right[True] > right[False] + 0.1


def test_things_move_and_leave_without_compiling_or_growing(compilations):
    tracker = foa.Tracker(ROOM, PLAIN, adapt=False)
    compilations.clear()
    assert look(tracker, 0, 0)[-1].targets == {"Ann": "robot"}
    assert look(tracker, 2, 0, position=(-2, -2, 1.5))[-1].targets == {"Ann": "tv"}
    tracker.set_present(4, "tv", False)
    assert look(tracker, 4, 0)[-1].targets == {"Ann": "unfocused"}
    tracker.move(6, "bo", (-2, 3, 1.5))
    assert look(tracker, 6, 0)[-1].targets == {"Ann": "Bo"}
    tracemalloc.start()
    sizes = []
    for start in (8, 108, 208):
        look(tracker, start, 0, 100)
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[2] - sizes[1] < 20_000 and not compilations
    tracker.add(308, "lamp", foa.Target(position=(-4, -2, 1.5)))
    assert look(tracker, 308, 90)[-1].targets == {"Ann": "lamp"}


def test_a_moving_camera_changes_nothing_about_the_room():
    tracker = foa.Tracker(ROOM, PLAIN, adapt=False)
    # Ann looks at the robot. From the television, that is 76° to her right of the lens.
    for start, (camera, facing, pan) in enumerate(
        [((0, 2, 1.5), -90, 0), ((-2, 0.5, 1.5), 20, -76)]
    ):
        tracker.move_camera(start, camera, facing)
        done = [
            e for t in np.arange(start, start + 1, 0.1) for e in tracker.push_face(t, "Ann", pan)
        ]
        assert done[-1].pose[0] == pytest.approx([0, 0], abs=0.1)


def test_a_stray_time_is_refused_and_a_new_clock_followed():
    tracker = foa.Tracker(ROOM, PLAIN)
    look(tracker, 0, 0)
    with pytest.raises(foa.InputError, match="time jumps"):
        tracker.advance(1e9)
    assert len(look(tracker, 2, 0)) == 10
    with pytest.raises(foa.InputError, match="time jumps"):
        tracker.advance(-500)
    assert look(tracker, -500, 76)[-1][:2] == (-498.4, -498.2)


def test_a_room_of_devices_gets_a_model_that_is_sure_of_a_plain_look():
    tracker = foa.Tracker(ROOM)
    for start, (pan, name) in enumerate(
        [(60, "tv"), (0, "robot"), (-50, "Bo"), (170, "unfocused")]
    ):
        last = look(tracker, 20 * start, pan, 20)[-1]
        assert last.targets == {"Ann": name} and last.probability.max() > 0.9


def test_what_needs_the_future_is_refused():
    with pytest.raises(foa.InputError, match="PanMixture needs the whole meeting"):
        foa.Tracker(ROOM, "mixture", lag=5)


def test_events():
    tracker, changes = foa.Tracker(ROOM, PLAIN, adapt=False), foa.Changes()
    estimates = (
        look(tracker, 0, 0) + look(tracker, 2.5, 76) + tracker.advance(7) + look(tracker, 7, 76)
    )
    estimates += tracker.set_present(9, "Ann", False) + tracker.advance(10)
    events = [(e.time, e.event, e.target) for one in estimates for e in changes(one)]
    assert [event[1:] for event in events] == [
        ("focus", "robot"),
        ("focus", "tv"),
        ("lost", None),
        ("focus", "tv"),
        ("left", None),
    ]
    assert [event[0] for event in events] == pytest.approx([0, 2.5, 5.6, 7, 9], abs=0.21)


def test_only_a_sure_look_at_a_device_reaches_it():
    tracker, got, ignored = foa.Tracker(ROOM, PLAIN, lag=0.4, adapt=False), [], []
    router = foa.Router(
        tracker, dict.fromkeys(["robot", "tv"], got.append), otherwise=ignored.append
    )
    router.hear(0.5, 1.9, "early words wait")
    assert not got and not ignored
    for start, pan in enumerate([0, 76, -76, 170, None, 0]):
        look(tracker, 2 * start, pan)
    for start in (2.5, 4.5, 6.5, 8.5, 1.3):
        router.hear(start, start + 1.4, "late words")
    router.hear(0.5, 1.9, "who?", "Bo")
    assert [one.target for one in got] == ["robot", "tv"]
    reasons = ["looking at Bo", "unfocused", "no fresh pose", "uncertain focus", "unknown speaker"]
    assert [one.reason for one in ignored] == reasons
    with pytest.raises(foa.InputError, match="no device"):
        foa.Router(tracker, {"Bo": print})


def test_calibration_needs_no_geometry():
    random, pans = np.random.default_rng(0), {"robot": 12, "tv": 40, "Bo": -20}
    rows = [
        ("Ann", name, random.normal(pan, 2), 5) for name, pan in pans.items() for _ in range(20)
    ]
    looks = pd.DataFrame(rows, columns=["person", "target", "pan", "tilt"])
    tracker = foa.Tracker(*foa.calibrate(looks, {"Bo": "person"}))
    for start, (name, pan) in enumerate((pans | {"unfocused": 80}).items()):
        assert look(tracker, 2 * start, pan + 3)[-1].targets == {"Ann": name}
    with pytest.raises(foa.InputError, match="points alike for robot and tv"):
        foa.calibrate(looks.assign(pan=looks.pan.clip(upper=12)))


def test_other_units_are_noticed():
    def push(times, pans):
        tracker = foa.Tracker(ROOM, PLAIN)
        for time, pan in zip(times, pans):
            tracker.push_pose(time, "Ann", pan)

    with pytest.warns(foa.FoaWarning, match="radians"):
        push(np.arange(300) / 25, np.linspace(0, 1, 300))
    with pytest.warns(foa.FoaWarning, match="are 40 s apart"):
        push(np.arange(4) * 40.0, [9] * 4)
    with pytest.raises(foa.InputError, match="number of seconds"):
        push([1.7e12], [9])


def test_a_potential_that_turns_nan_gives_no_estimate(scene):
    class Brittle(foa.Unary):
        observes = ("speaking",)
        history = 0

        def features(self, meeting):
            return meeting["speaking"].values

        def log_potential(self, speaking, room):
            return jnp.maximum(jnp.sqrt(-speaking), 0)

    tracker = foa.Tracker(scene, foa.Model(foa.HeadPose(), foa.Dwell(), Brittle()))
    tracker.push_pose(0, "P1", 10)
    assert tracker.push_speech(0.2, "P1")
    with pytest.raises(foa.InputError, match="NaN"):
        tracker.advance(1)
