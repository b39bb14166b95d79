import numpy as np
import pandas as pd
import pytest

import foa_pgm as foa
from foa_pgm.analysis.outcome import Outcome, summarise
from foa_pgm.data.focus import make_focus

PLAIN = foa.Model(foa.HeadPose(), foa.Dwell())


@pytest.fixture(scope="module")
def meetings(scene, truth):
    simulations = (foa.simulate(scene, 100, seed=seed, model=truth) for seed in range(3))
    return [s.meeting().assign_attrs(name=f"m{i}") for i, s in enumerate(simulations)]


def test_every_measure_on_a_case_small_enough_to_work_out():
    scene = foa.Scene(layout={"shape": "row", "people": ["A", "B"]})
    pose = pd.DataFrame({"time": np.tile(np.arange(12), 2), "person": np.repeat(["A", "B"], 12)})
    labels = pd.DataFrame(
        [(0, 6, "A", "B"), (6, 10, "A", "unfocused")], columns=["start", "end", "person", "target"]
    )
    meeting = foa.make_meeting(scene, pose.assign(pan=9.0), labels=labels)
    chosen = np.array([[1, 1, 1, 1, 2, 2, 2, 2, 2, 1, 2, 2], [0] * 12]).T
    probability = np.where(np.eye(3)[chosen], 0.9, 0.1) * (1 - np.eye(2, 3))
    focus = make_focus(foa.resample(meeting, 1), chosen, probability)
    assert summarise([Outcome.of(focus, meeting)]) == pytest.approx(
        {
            "accuracy": 0.7,
            "per_frame": 0.7,
            "person_time": 4 / 6,
            "which_person": 1,
            "macro_f1": (8 / 11 + 6 / 9) / 2,
            "kappa": 0.4,
            "event_f1": 2 * 1 / (3 + 2),
            "calibration_error": 0.2,
            "share_error": 0.1,
            "glances": 3,
            "labelled_glances": 2,
            "seat A": 0.7,
        }
    )


def test_folds_start_untrained_and_never_see_their_own_group(meetings, monkeypatch):
    fits, fit = [], foa.Model.fit

    def spy(model, given):
        fits.append((model["Dwell"].seconds, [meeting.attrs["name"] for meeting in given]))
        return fit(model, given)

    fitted = PLAIN.fit(meetings[0])
    monkeypatch.setattr(foa.Model, "fit", spy)
    result = foa.compare(meetings, {"fitted": fitted}, groups=["a", "b", "a"])
    assert fits == [(2.5, ["m1"]), (2.5, ["m0", "m2"])]
    assert "fitted was trained on m0; each fold was refitted" in str(result)
    assert "Too few groups (2)" in str(result)
    with pytest.warns(foa.FoaWarning, match="trained on m0; its figures are too good"):
        foa.compare(meetings, {"fitted": fitted}, refit=False)


@pytest.mark.long
def test_ablation_intervals_and_likelihoods(meetings):
    models = {"plain": PLAIN, "same": PLAIN, "tempered": PLAIN.replace("HeadPose", interval=1)}
    table = foa.compare(meetings, models, groups="abc").table
    assert table.loc["same", ["gain", "gain_low", "gain_high"]].tolist() == [0, 0, 0]
    assert table["log_likelihood"].isna().tolist() == [False, False, True]

    table = foa.compare(meetings, {"plain": PLAIN}, groups="abc", ablate=True).table
    assert list(table.index) == ["plain", "plain - HeadPose", "plain - Dwell"]
    blind = table.loc["plain - HeadPose"]
    assert blind.gain_low <= blind.gain <= blind.gain_high < -0.4
    assert table.log_likelihood["plain"] > table.log_likelihood["plain - Dwell"] + 1


def test_without_labels_only_likelihood_is_scored(meetings):
    unlabelled = [meeting.drop_vars("label") for meeting in meetings]
    result = foa.compare(unlabelled, {"plain": PLAIN}, groups="abc")
    table = result.table
    assert "accuracy" not in table and np.isfinite(table.log_likelihood["plain"])
    assert f"{table.log_likelihood['plain']:.4f}" in str(result)
    with pytest.raises(foa.InputError, match="nothing can be scored"):
        foa.compare(unlabelled, ["mixture"], groups="abc")


def test_unsafe_groups(folder, meetings):
    twice = [foa.read_meeting(folder)] * 2
    with pytest.raises(foa.InputError, match="same recording"):
        foa.compare(twice, ["mixture"], groups="ab")
    with pytest.raises(foa.InputError, match="two groups"):
        foa.compare(twice, ["mixture"], groups="aa")
    with pytest.warns(foa.FoaWarning, match="No groups were declared"):
        foa.compare(meetings, ["mixture"])


class PanAlone(foa.Observation):
    observes = ("pan",)

    def log_potential(self, x, room):
        return -np.log(360.0)


def test_likelihoods_of_different_data_are_not_compared(meetings):
    models = {"plain": PLAIN, "pan": foa.Model(PanAlone(), foa.Dwell())}
    for dropped, compared in ([], [True, False]), (["tilt"], [True, True]):
        table = foa.compare([meetings[0].drop_vars(dropped)], models, refit=False).table
        assert table["log_likelihood"].notna().tolist() == compared
