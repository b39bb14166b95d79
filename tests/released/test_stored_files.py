"""What a release wrote opens whole, and its models give the answers that it gave.

The folder 0.1.0 was written by c42fed9, from a simulated meeting. Never write it again.
"""

from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from studio import portrait

import foa_pgm as foa
from foa_pgm.models.factors.cues.inputs import input_names
from foa_pgm.models.rehearsals import invent_study

STORED = Path(__file__).with_name("0.1.0")
ANSWERS = np.load(STORED / "answers.npz")
MODELS = [name.removesuffix(" target") for name in ANSWERS if name.endswith(" target")]
# The release's live cues are gone, so a fitted model is migrated, and these presets were refitted.
# For each: the least share of frames with the same target, and the most probability that moves.
AGREEMENT = {"default": (0.6, 0.3), "live": (0.6, 0.3), "fitted-live": (0.9, 0.1)}


@pytest.fixture(scope="module")
def meeting():
    return foa.read_meeting(STORED / "meeting")


def test_the_scene():
    scene = foa.read_scene(STORED / "meeting/scene.yaml")
    assert scene.targets_of("Ann") == ["Bo", "Cy", "table", "screen", "door", "unfocused"]
    assert scene.participants["Cy"].present == ((0, 34),)
    assert scene.voices["speaker a"] == "Ann" and scene.cameras["main"].fov == 80


def test_the_result_holds_the_meeting_that_its_sources_give(meeting):
    focus, frames = foa.read_focus(STORED / "focus.nc"), foa.resample(meeting, 0.2)
    for name in ("pan", "tilt", "speaking", "since_slide", "present", "direction"):
        np.testing.assert_allclose(focus[name], frames[name], atol=1e-6)
    assert foa.utterances(focus).equals(foa.utterances(meeting))
    np.testing.assert_allclose(focus["probability"], ANSWERS["fitted-iohmm probability"], atol=1e-3)
    assert focus["HeadPose_offset"].shape == (3, 2)


def test_the_result_is_measured_again_with_its_own_model(run, tmp_path):
    assert run("measures", STORED / "focus.nc", "-o", tmp_path / "measures.csv")[0] == 0
    assert ",off," in (tmp_path / "measures.csv").read_text()


def test_a_corrected_elan_file_gives_what_the_coder_touched():
    label = foa.read_meeting(STORED / "meeting", labels=STORED / "corrected.eaf")["label"]
    assert (label.sel(person="Ann", time=slice(10, 19.9)) == "door").all()
    assert (label.sel(person="Bo", time=slice(30, 34.9)) != "").all()
    assert int((label != "").sum()) == 15 * 25


@pytest.mark.parametrize("name", ["iohmm", "default"])
def test_a_fitted_model_keeps_every_value(name, tmp_path):
    foa.save_model(foa.load_model(STORED / f"fitted-{name}.yaml"), tmp_path / "again.yaml")
    before = yaml.safe_load((STORED / f"fitted-{name}.yaml").read_text())
    after = yaml.safe_load((tmp_path / "again.yaml").read_text())
    for old, new in zip(before["factors"], after["factors"], strict=True):
        ((key, values),) = old.items()
        values.pop("most_people", None)  # A setting, which no fit learned.
        assert values.items() <= new[key].items()
    assert before["training"].items() <= after["training"].items()


def decoded(name, meeting):
    """Today's focus, and the targets that the release chose."""
    model = foa.load_model(STORED / f"{name}.yaml" if "fitted" in name else name)
    if "fitted" not in name:  # The changes to the presets. A stored file keeps its own range.
        for factor in model.factors:
            if isinstance(factor, foa.HeadPose):
                model = model.replace(factor.key, wander=(180, 90), anchored=False)
    # The networks' answers end where Cy leaves, since the release got absence wrong.
    focus = model.decode(meeting.isel(time=slice(5 * len(ANSWERS[f"{name} target"]))))
    return focus, np.append(focus["candidate"].values, "")[ANSWERS[f"{name} target"]]


@pytest.mark.parametrize("name", [name for name in MODELS if name not in AGREEMENT])
def test_a_model_gives_the_same_answers(name, meeting):
    focus, names = decoded(name, meeting)
    np.testing.assert_array_equal(focus["target"], names)
    # Rounding decides just where adaptation stops.
    np.testing.assert_allclose(focus["probability"], ANSWERS[f"{name} probability"], atol=1e-2)
    expected = ANSWERS[f"{name} log_likelihood"]
    assert focus.attrs["log_likelihood"] == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("name", AGREEMENT)
def test_other_networks_give_much_the_same_answers(name, meeting):
    focus, names = decoded(name, meeting)
    least_same, most_moved = AGREEMENT[name]
    assert (focus["target"] == names).mean() >= least_same
    moved = np.abs(focus["probability"].values - ANSWERS[f"{name} probability"]).sum(-1) / 2
    assert np.nanmean(moved) <= most_moved


def test_a_migrated_live_model_survives_its_file(tmp_path):
    model = foa.load_model(STORED / "fitted-live.yaml")
    names = [input_names(guesses) for guesses in (1, 2, 3)]
    assert [network.names for network in model["RecentCues"].networks] == names
    foa.save_model(model, tmp_path / "again.yaml")
    assert foa.load_model(tmp_path / "again.yaml").factors == model.factors


def test_old_networks_are_not_trusted_in_a_large_group():
    with pytest.warns(foa.FoaWarning, match="mislead beyond 5 people"):
        foa.load_model(STORED / "fitted-default.yaml").decode(invent_study(0, people=6, seconds=5))


def test_live_networks_out_of_order_are_not_migrated(tmp_path):
    contents = yaml.safe_load((STORED / "fitted-live.yaml").read_text())
    contents["factors"][0]["RecentCues"]["networks"].reverse()
    (tmp_path / "model.yaml").write_text(yaml.safe_dump(contents))
    with pytest.raises(foa.InputError, match="should have 118"):
        foa.load_model(tmp_path / "model.yaml")


def test_an_adapted_estimator(yunet, tmp_path):
    cv2.imwrite(str(tmp_path / "face.png"), portrait())
    pose = foa.head_poses([tmp_path / "face.png"], STORED / "adapted-cnn.npz")
    np.testing.assert_allclose(pose[["pan", "tilt"]], ANSWERS["adapted-cnn"], atol=0.5)
