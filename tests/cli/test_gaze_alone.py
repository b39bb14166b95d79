"""A tracker that gives gaze and no head pose."""

import json

import numpy as np
import pytest

import foa_pgm as foa
from foa_pgm.live.messages import parse_message


@pytest.fixture(scope="module")
def gazing(scene, truth):
    eyes = truth.replace("HeadPose", share=(1, 1))
    simulation = foa.simulate(scene, 60, seed=2, model=eyes)
    pose = simulation.pose.rename(columns={"pan": "gaze_pan", "tilt": "gaze_tilt"})
    return simulation._replace(pose=pose)


@pytest.mark.parametrize("name", ["default", "live", "devices", "iohmm", "iohmm-expected"])
def test_gaze_is_evidence(gazing, name):
    meeting = gazing.meeting()
    commonest = meeting["label"].to_series().value_counts(normalize=True).max()
    assert foa.score(foa.load_model(name).decode(meeting), meeting).accuracy > commonest + 0.15


def test_every_command_takes_it(gazing, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gazing.write("talk")
    for command in (
        "decode talk -o out",
        "decode talk -m fusion -o thesis",
        "measures out",
        "query out --looking anyone=screen",
        "score out talk",
        "gaze talk -o gaze.csv",
        "fit talk -m devices -o mine.yaml",
    ):
        status, printed = run(*command.split())
        assert status == 0, printed
    assert "Estimated from gaze direction" in (tmp_path / "out/report.html").read_text("utf-8")
    assert len(foa.separability(foa.read_focus("out"))) > 0
    assert run("live", "talk", "--speed", 0)[1].count('"event": "focus"') > 20


def test_an_empty_head_column_and_mapped_columns_change_nothing(gazing, tmp_path):
    gazing.write(tmp_path)
    expected = foa.read_meeting(tmp_path)
    gazing._replace(pose=gazing.pose.assign(pan=np.nan, tilt=np.nan)).write(tmp_path)
    assert foa.read_meeting(tmp_path).equals(expected)
    gazing._replace(pose=gazing.pose.rename(columns={"gaze_pan": "yaw"})).write(tmp_path)
    assert foa.read_meeting(tmp_path, settings={"pose.columns.gaze_pan": "yaw"}).equals(expected)


def test_a_live_line_needs_one_pan_or_the_other(scene, meeting):
    tracker = foa.Tracker(scene, "devices")
    pan, tilt = meeting["direction"].sel(person="P1", candidate="screen").values
    for time in np.arange(20) / 10:
        line = {"time": time, "person": "P1", "gaze_pan": pan, "gaze_tilt": tilt}
        parse_message(json.dumps(line)).apply(tracker)
    assert tracker.flush()[-1].targets == {"P1": "screen"}
    with pytest.raises(foa.InputError, match="pan or gaze_pan"):
        parse_message('{"time": 0, "person": "P1"}')
