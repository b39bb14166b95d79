import numpy as np
import pytest
import xarray as xr

import foa_pgm as foa
from foa_pgm.models import PRESETS


@pytest.fixture(scope="module")
def default():
    return foa.load_model("default")


def accuracy(model, meeting, **options):
    return foa.score(model.decode(meeting, **options), meeting).accuracy


@pytest.mark.parametrize("absent", [[], ["speaking"], ["since_slide"], ["speaking", "since_slide"]])
def test_it_works_in_another_room_with_any_streams(default, meeting, absent):
    assert accuracy(default, meeting.drop_vars(absent)) > 0.6  # Chance is 0.2.


@pytest.mark.parametrize("people", [2, 5, pytest.param(12, marks=pytest.mark.long)])
def test_any_number_of_people(default, truth, people):
    robot = {"robot": {"position": [3, 3, 1.2], "size": [0.3, 0.3, 0.5]}}
    scene = foa.Scene(layout={"shape": "round_table", "people": people}, targets=robot)
    meeting = foa.simulate(scene, 100, model=truth.without("SharedFocus")).meeting()
    assert accuracy(default, meeting) > {2: 0.55, 5: 0.5, 12: 0.25}[people]  # Chance at 12 is 0.07.


def test_mirroring_and_reordering_change_nothing(default, meeting):
    flip = xr.DataArray([-1, 1], dims="angle")
    other = meeting.assign(pan=-meeting.pan, direction=meeting.direction * flip)
    other = other.isel(person=[2, 0, 1], candidate=slice(None, None, -1))
    one, two = (default.decode(m).probability for m in (meeting, other))
    assert np.allclose(two.reindex_like(one), one, atol=1e-3)


def test_a_camera_offset_is_found_and_a_huge_one_reported(default, meeting):
    def turned(degrees):
        return meeting.assign(pan=meeting.pan + degrees * (meeting.person == "P2"))

    assert accuracy(default, turned(20)) == pytest.approx(accuracy(default, meeting), abs=0.02)
    with pytest.warns(foa.FoaWarning, match="P2's pose is"):
        default.decode(turned(70))


def test_labels_reach_it_only_when_clamped(default, meeting):
    free = default.decode(meeting)
    assert free.probability.equals(default.decode(meeting.drop_vars("label")).probability)
    half = meeting.assign(label=meeting.label.where(meeting.time < 50, ""))
    clamped = default.decode(half, clamp=True)
    assert foa.score(foa.glances(clamped.target), half).accuracy == pytest.approx(1)
    assert np.abs(clamped.probability - free.probability).sel(time=slice(60, None)).max() > 0.02


def test_eye_direction_helps(default, meeting):
    chosen = meeting.indexes["candidate"].get_indexer(meeting.label.values.ravel()).reshape(-1, 3)
    pan, tilt = np.moveaxis(meeting.direction.values[range(3), chosen] + 5, -1, 0)
    eyes = meeting.assign(gaze_pan=(meeting.pan.dims, pan), gaze_tilt=(meeting.pan.dims, tilt))
    assert accuracy(default, eyes) > accuracy(default, meeting) + 0.03


def test_one_frame_and_the_per_frame_choice(default, meeting):
    assert np.allclose(default.decode(meeting.isel(time=[0])).probability.sum("candidate"), 1)
    focus = default.decode(meeting, per_frame=True)
    assert np.array_equal(focus.target, focus.probability.idxmax("candidate"))
    assert not focus.target.equals(default.decode(meeting).target)


@pytest.mark.long
def test_it_trains_from_nothing_and_survives_its_file(scene, truth, meeting, tmp_path):
    untrained = foa.Model(foa.Cues(passes=2, rehearsals=6), foa.Smooth())
    with pytest.raises(foa.InputError, match="not trained"):
        untrained.decode(meeting)
    fitted = untrained.fit(foa.simulate(scene, 300, seed=5, model=truth).meeting())
    assert accuracy(fitted, meeting) > 0.8
    foa.save_model(fitted, tmp_path / "model.yaml")
    assert foa.load_model(tmp_path / "model.yaml").factors == fitted.factors
    assert fitted.untrained().factors == untrained.factors


def test_without_labels_or_when_frozen_the_networks_stay(default, meeting):
    with pytest.warns(foa.FoaWarning, match="learns only from labels"):
        unlabelled = default.fit(meeting.drop_vars("label"))
    for fitted in unlabelled, default.fit(meeting, freeze="Cues"):
        assert fitted["Cues"] == default["Cues"]
        assert fitted.training.converged


def test_damaged_weights_are_refused(default, tmp_path):
    foa.save_model(default, path := tmp_path / "model.yaml")
    path.write_text(path.read_text().replace("values: ", "values: AAAA", 1))
    with pytest.raises(foa.InputError, match="damaged"):
        foa.load_model(path)


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_decodes(meeting, name):
    focus = foa.load_model(name).decode(meeting, adapt=False)
    assert np.allclose(focus.probability.sum("candidate"), 1, atol=1e-4)
    assert foa.score(focus, meeting).accuracy > 0.25


@pytest.mark.parametrize("name", ["default", "live"])
def test_someone_who_leaves_does_not_make_the_others_unfocused(scene, truth, name):
    away = scene.model_dump()
    away["participants"]["P3"]["present"] = [0, 30]
    meeting = foa.simulate(foa.Scene(**away), 100, seed=1, model=truth).meeting()
    later = {"person": ["P1", "P2"], "time": slice(30, None)}
    focus = foa.load_model(name).decode(meeting)
    assert foa.score(focus.sel(later), meeting.sel(later)).accuracy > 0.68  # Chance is 0.25.
