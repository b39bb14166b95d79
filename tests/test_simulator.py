import numpy as np
import pytest

import foa_pgm as foa


def test_the_seed_decides_everything(scene, truth, simulation):
    again, other = (foa.simulate(scene, 100, seed=seed, model=truth) for seed in (1, 2))
    assert all(a.equals(b) for a, b in zip(again[1:], simulation[1:]))
    assert not other.labels.equals(simulation.labels)


def test_a_tracker_s_faults_leave_the_meeting_alone(scene, truth, simulation):
    faulty = foa.simulate(scene, 100, seed=1, model=truth, dropout=0.2, lag=0.5)
    assert faulty.labels.equals(simulation.labels)
    assert faulty.pose.pan.isna().mean() == pytest.approx(0.2, abs=0.06)
    slow, quick = (np.abs(s.pose.groupby("person").pan.diff()).mean() for s in (faulty, simulation))
    assert slow < quick / 2


class Pupils(foa.Observation):
    """Pupils are narrower on a bright screen."""

    observes = ("pupil",)
    narrowing: foa.Real = 2.0

    def features(self, meeting):
        return meeting["pupil"].fillna(0).values, meeting["pupil"].notnull().values

    def log_potential(self, x, room):
        pupil, seen = (values[:, None] for values in x)
        return -1.0 * seen * (pupil + self.narrowing * room.has_role("screen")) ** 2 / 2

    def draw(self, target, room, random):
        return {"pupil": random.normal(-self.narrowing * room.has_role("screen")[target])}


def test_a_users_own_observation_is_drawn(scene):
    away = scene.model_dump()
    away["participants"]["P3"]["present"] = [0, 200]
    model = foa.Model(Pupils(), foa.Dwell())
    meeting = foa.simulate(foa.Scene(**away), 300, model=model).meeting()
    assert "pan" not in meeting and meeting["pupil"].sel(person="P3", time=250).isnull()
    fitted = model.replace("Pupils", narrowing=1.0).fit(meeting.drop_vars("label"), freeze="Dwell")
    assert fitted["Pupils"].narrowing == pytest.approx(2, abs=0.15)


def test_eyes_are_drawn_too_and_a_model_that_cannot_be_is_refused(scene):
    pose = foa.simulate(scene, 10, model=foa.load_model("devices")).pose
    assert list(pose)[2:] == ["pan", "tilt", "gaze_pan", "gaze_tilt"]
    with pytest.raises(foa.InputError, match="give one `draw`"):
        foa.simulate(scene, 10, model=foa.load_model("mixture"))


@pytest.mark.long
def test_a_large_group_is_drawn_with_its_coupling(scene, monkeypatch):
    model = foa.Model(foa.HeadPose(), foa.Dwell(), foa.SharedFocus(frequency=(0.5, 0.45, 0.05)))

    def together():
        drawn = (foa.simulate(scene, 3000, seed=seed, model=model) for seed in range(5))
        label = np.vstack([one.meeting()["label"].values for one in drawn])
        return np.mean((label == label[:, :1]).all(1))

    exact = together()
    monkeypatch.setattr("foa_pgm.models.graph.meeting_graph._EXACT_STATES", 1)
    assert exact > 0.08  # By chance it is 0.02.
    assert together() == pytest.approx(exact, rel=0.15)
