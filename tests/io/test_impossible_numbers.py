"""Numbers that cannot be right are named, with the setting that then gives the right meeting."""

import numpy as np
import pandas as pd
import pytest

import foa_pgm as foa


def rewrite(path, change):
    change(pd.read_csv(path)).to_csv(path, index=False)


def same_poses(read, meeting):
    return all(np.allclose(read[name], meeting[name], atol=0.01) for name in ("pan", "tilt"))


@pytest.mark.parametrize("mark", [-999, 9999, -1, 0, 360])
def test_a_number_that_stands_for_no_pose(folder, mark):
    pose = pd.read_csv(folder / "pose.csv")
    pose.loc[pose["time"].between(20, 40), ["pan", "tilt"]] = mark
    pose.to_csv(folder / "pose.csv", index=False)
    with pytest.raises(foa.InputError, match=rf"pan {mark} cannot.*pose\.missing={mark}"):
        foa.read_meeting(folder)
    pan = foa.read_meeting(folder, settings={"pose.missing": mark}).pan
    assert pan.sel(time=slice(21, 39)).isnull().all() and pan.sel(time=slice(19)).notnull().all()


def test_a_placeholder_is_refused_once_it_is_a_habit(folder):
    pose = pd.read_csv(folder / "pose.csv")
    assert 0.05 * len(pose) > 100
    pose.assign(pan=pose.pan.mask(pose.index < 5, -999)).to_csv(folder / "pose.csv", index=False)
    with pytest.warns(foa.FoaWarning, match="leaving out 5 of"):
        foa.read_meeting(folder)
    pose.assign(pan=pose.pan.mask(pose.index < 100, -999)).to_csv(folder / "pose.csv", index=False)
    with pytest.raises(foa.InputError, match=r"pose\.missing=-999"):
        foa.read_meeting(folder)


@pytest.mark.parametrize("turn", [0, 360])
def test_radians_from_zero_or_about_it(folder, meeting, turn):
    def radians(angles):
        return np.radians(angles % turn if turn else angles)

    rewrite(folder / "pose.csv", lambda t: t.assign(pan=radians(t.pan), tilt=radians(t.tilt)))
    with pytest.raises(foa.InputError, match=r"pose\.angle_unit=radians"):
        foa.read_meeting(folder)
    assert same_poses(foa.read_meeting(folder, settings={"pose.angle_unit": "radians"}), meeting)


def test_a_wrapped_pan_is_valid(folder, meeting):
    rewrite(folder / "pose.csv", lambda pose: pose.assign(pan=pose.pan % -360))
    assert same_poses(foa.read_meeting(folder), meeting)


def test_frame_numbers_are_not_seconds(folder, meeting):
    rate = round(1 / np.diff(np.unique(pd.read_csv(folder / "pose.csv")["time"]))[0])
    rewrite(folder / "pose.csv", lambda pose: pose.assign(time=(pose.time * rate).round()))
    with pytest.raises(foa.InputError, match=r"whole numbers.*pose\.time_unit=frames"):
        foa.read_meeting(folder)
    stated = {"pose.time_unit": "frames", "pose.rate": rate}
    assert same_poses(foa.read_meeting(folder, settings=stated), meeting)


def test_one_pose_a_second_is_valid(folder):
    rewrite(folder / "pose.csv", lambda pose: pose[pose.time % 1 == 0])
    assert foa.read_meeting(folder).end[-1] == pytest.approx(100)


@pytest.mark.parametrize(("kind", "variable"), [("speech", "speaking"), ("labels", "label")])
@pytest.mark.parametrize(("unit", "scale"), [("ms", 1000), ("frames", 25)])
def test_spans_in_another_unit(folder, simulation, meeting, kind, variable, unit, scale):
    (folder / "speech.rttm").unlink()
    spans = getattr(simulation, kind).copy()
    spans[["start", "end"]] = (spans[["start", "end"]] * scale).round()
    spans.to_csv(folder / f"{kind}.csv", index=False)
    with pytest.raises(foa.InputError, match=rf"{kind}\.time_unit={unit}"):
        foa.read_meeting(folder)
    read = foa.read_meeting(folder, settings={f"{kind}.time_unit": unit, f"{kind}.rate": 25})
    assert (read[variable] == meeting[variable]).mean() > 0.98


@pytest.mark.parametrize("labels", [None, False])
@pytest.mark.parametrize("angle", ["pan", "tilt"])
def test_a_flipped_sign_is_pointed_out(folder, meeting, angle, labels):
    rewrite(folder / "pose.csv", lambda pose: pose.assign(**{angle: -pose[angle]}))
    with pytest.warns(foa.FoaWarning, match=rf"sign flipped.*pose\.columns\.{angle}=-{angle}"):
        foa.read_meeting(folder, labels=labels)
    stated = {f"pose.columns.{angle}": f"-{angle}"}
    assert same_poses(foa.read_meeting(folder, labels=labels, settings=stated), meeting)


@pytest.mark.parametrize(
    ("column", "cell", "meant"),
    [
        ("speech_ofset", "1.5", "speech_offset"),
        ("lables", "meeting/labels.csv", "labels"),
        ("grup", "a", "group"),
    ],
)
def test_a_misspelt_column_of_a_manifest_is_no_condition(folder, column, cell, meant):
    (corpus := folder.parent / "corpus.csv").write_text(f"meeting,{column}\nmeeting,{cell}\n")
    with pytest.raises(foa.InputError, match=f"did you mean '{meant}'"):
        foa.read_manifest(corpus)


def test_a_condition_may_resemble_a_column_of_ours(folder):
    (corpus := folder.parent / "corpus.csv").write_text("meeting,label,speed\nmeeting,calm,2\n")
    row = foa.measure(foa.read_manifest(corpus)[0].read()).iloc[0]
    assert list(row[["label", "speed"]]) == ["calm", "2"]
