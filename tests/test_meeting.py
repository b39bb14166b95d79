import numpy as np
import pandas as pd
import pytest

import foa_pgm as foa
from foa_pgm.data.meeting import sight_lines_of

ALONE = foa.Scene(
    participants={"A": {"position": [0, 0, 1], "facing": 0}},
    targets={"robot": {"position": [1, 0, 1]}, "tv": {"position": [0, 1, 1], "present": [1, 2]}},
)


def track(time, pan, **more):
    return pd.DataFrame({"time": time, "person": "A", "pan": pan, **more})


def test_uneven_samples_are_weighted_by_time():
    meeting = foa.make_meeting(ALONE, track([0, 0.01, 0.02, 0.05, 0.2], [0, 0, 0, 8, 8]))
    assert foa.resample(meeting, 0.2).pan[0].item() == pytest.approx(6, abs=0.01)


def test_angles_average_across_the_seam():
    meeting = foa.make_meeting(ALONE, track([0, 0.1, 0.2, 0.3], [179, -179, -268, 92]))
    assert np.abs(foa.resample(meeting, 0.2).pan.values.ravel()) == pytest.approx([180, 92])


def test_absent_rows_and_empty_cells_are_the_same_gap():
    time = np.arange(50) / 10
    pose = track(time, np.where((time >= 2) & (time < 3), np.nan, 10))
    meeting = foa.make_meeting(ALONE, pose)
    assert meeting.pan.isnull().sum() == 25
    assert meeting.pan.equals(foa.make_meeting(ALONE, pose.dropna()).pan)


def test_row_order_and_clock_do_not_matter(simulation, meeting):
    def shifted(table, *columns):
        moved = table.assign(**{column: table[column] + 1.7e9 for column in columns})
        return moved.sample(frac=1, random_state=0)

    other = foa.make_meeting(
        simulation.scene,
        shifted(simulation.pose, "time"),
        labels=shifted(simulation.labels, "start", "end"),
        speech=shifted(simulation.speech, "start", "end"),
    )
    assert np.allclose(other.pan, meeting.pan, atol=0.01)
    assert np.array_equal(other.label, meeting.label)
    assert np.array_equal(other.speaking, meeting.speaking)


def test_speech_slides_and_presence_land_on_their_times():
    speech = pd.DataFrame({"start": [1, 1.5, 2.5], "end": [2, 1.6, 99], "speaker": "Robot "})
    slides = pd.DataFrame({"time": [2.0, 0.5]})
    meeting = foa.make_meeting(ALONE, track([0, 1, 2], 0.0), speech=speech, slides=slides)
    frames = foa.resample(meeting, 0.5)
    assert frames.speaking.sel(candidate="robot").values == pytest.approx(
        [0, 0, 1, 1, 0, 1], abs=0.05
    )
    assert frames.present.sel(candidate="tv").values.tolist() == [0, 0, 1, 1, 0, 0]
    assert frames.since_slide.values == pytest.approx(
        [np.inf, 0.25, 0.75, 1.25, 0.25, 0.75], abs=0.03
    )


def test_directions_follow_a_moving_head():
    pose = track([0, 1, 2], 0.0, x=[np.nan, 0, np.nan], y=[np.nan, -1, np.nan], z=1.0)
    direction, _ = sight_lines_of(foa.resample(foa.make_meeting(ALONE, pose), 1))
    assert direction[:, 0, 1, 0] == pytest.approx([0, 45, 45])


@pytest.mark.parametrize(
    ("pose", "message"),
    [
        (track([0, 0.1, 1e12, 1e12 + 1], 0.0), "stray timestamp"),
        (track([0, 40, 80], 0.0), "in seconds"),
        (track([0, 0], [1.0, 2.0]), "row 1: A has another"),
        (track([0, np.nan], 1.0), "time is empty"),
        (track([0], np.nan), "no value of pan"),
        (track([0], 0.0, tilt=170), "beyond 90"),
        (track([0], 0.0, confidence=80), "from 0 to 1"),
        (track([0], 0.0, x=500, y=0, z=1000), "metres"),
    ],
)
def test_bad_pose_is_explained(pose, message):
    with pytest.raises(foa.InputError, match=message):
        foa.make_meeting(ALONE, pose)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(0, 2, "A", "robot"), (1, 3, "A", "tv")], "row 1: A already has another target"),
        ([(0, 1, "A", "A")], "does not let A look at A"),
        ([(0, 1, "A", "robto")], "did you mean 'robot'"),
        ([(2, 1, "A", "tv")], "before its start"),
    ],
)
def test_bad_labels_are_explained(rows, message):
    labels = pd.DataFrame(rows, columns=["start", "end", "person", "target"])
    with pytest.raises(foa.InputError, match=message):
        foa.make_meeting(ALONE, track([0, 1], 0.0), labels=labels)


def test_suspicious_input_is_reported(scene):
    with pytest.raises(foa.InputError, match="radians"):
        foa.make_meeting(ALONE, track(np.arange(50) / 10, np.linspace(-1, 1, 50)))
    with pytest.warns(foa.FoaWarning, match="no values for P2, P3"):
        foa.make_meeting(scene, track([0], 5.0).assign(person="P1"))
    speech = pd.DataFrame({"start": [50], "end": [60], "speaker": "A"})
    with pytest.warns(foa.FoaWarning, match="one clock"):
        foa.make_meeting(ALONE, track(np.arange(52), 5.0), speech=speech)
    with pytest.raises(foa.InputError, match="one clock"):
        foa.make_meeting(ALONE, track(np.arange(49), 5.0), speech=speech)
