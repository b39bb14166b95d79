"""What is made of one person's sightings, given those before and after."""

import numpy as np
import pandas as pd
import pytest
from studio import seconds

import foa_pgm as foa
from foa_pgm.analysis.missing_targets import missing_targets
from foa_pgm.data.meeting import DOUBTED
from foa_pgm.vision.eyes import believed_gaze
from foa_pgm.vision.sightings import SIGHTING
from foa_pgm.vision.turned_away import with_turns_away


def sightings(times):
    own = np.zeros(len(times), SIGHTING)
    own["time"], own["bearing"], own["iris"] = times, (0, 0, 5), 0.4
    own["score"] = own["confidence"] = 1
    return own


def test_a_blink_is_no_look_down_and_shut_eyes_have_no_gaze():
    own = sightings(seconds(6))
    own["gaze"][10:12, 1] = own["gaze"][20:35, 1] = -25
    own["iris"][45:55] = 0.1
    tilt = believed_gaze(own)[:, 1]
    assert np.isnan(tilt[10:12]).all() and np.isnan(tilt[45:55]).all()
    assert (tilt[24:35] == -25).all() and (tilt[12:20] == 0).all()


@pytest.mark.parametrize("pan", [70, -70])
def test_a_face_lost_in_profile_is_still_turned_that_way(pan):
    times = seconds(10)
    own = sightings(times[(times < 3) | (times > 7)])
    own["head"][:, 0] = pan
    filled = with_turns_away(own, times)
    assert list(filled["time"]) == list(times)
    assert (filled["head"][31:70, 0] / pan > 1).all()
    assert (filled["confidence"][31:70] > DOUBTED).all() and filled["confidence"][50] < 0.5


def test_a_face_lost_from_the_front_or_in_walking_off_is_a_gap():
    times = seconds(10)
    covered, walking = sightings(times[(times < 3) | (times > 7)]), sightings(times[:30])
    walking["head"][:, 0], walking["bearing"][:, 0] = 80, 15 * walking["time"]
    for own in covered, walking:
        assert len(with_turns_away(own, times)) == len(own)


def test_only_a_steady_look_at_nothing_is_a_missing_target():
    seat, ahead = {"position": [0, 0, 1], "facing": 0}, {"position": [2, 0, 1]}
    scene = foa.Scene(participants={"Ann": seat}, targets={"robot": ahead})
    times, random = seconds(40), np.random.default_rng(0)
    angles = random.normal(0, 3, (400, 2))
    angles[100:160] += -50, 20
    angles[200:210] += 60, 0
    angles[250:350] = random.uniform(-70, 70, (100, 2))
    pose = pd.DataFrame(angles, columns=["gaze_pan", "gaze_tilt"])
    pose = pose.assign(time=times, person="Ann", pan=0.0, tilt=0.0, confidence=1.0)
    (found,) = missing_targets(scene, pose)
    assert found[1:5] == pytest.approx((-50, 20, 10, 16), abs=1.5)
    door = {"angles": {"Ann": [-50, 20]}}
    declared = foa.Scene(participants={"Ann": seat}, targets={"robot": ahead, "door": door})
    assert not missing_targets(declared, pose)
