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
