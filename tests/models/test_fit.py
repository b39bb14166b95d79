import jax.numpy as jnp
import numpy as np
import pytest

import foa_pgm as foa
from foa_pgm.models.learning.objective import Objective

pytestmark = pytest.mark.filterwarnings("ignore:fitting did not converge")
START = foa.Model(
    foa.HeadPose(), foa.Dwell(seconds=4), foa.SharedFocus(), foa.Speaker(), foa.Slides()
)


@pytest.fixture(scope="module")
def meetings(scene, truth):
    lengths = (810, 600, 700)
    return [foa.simulate(scene, n, seed=n, model=truth).meeting() for n in lengths]


def keep_labels(meeting, share):
    if not share:
        return meeting.drop_vars("label")
    return meeting.assign(label=meeting.label.where(meeting.time % 10 < 10 * share, ""))


@pytest.mark.parametrize("labelled", [1, 0.3, 0])
def test_em_recovers_the_simulator_and_never_falls(meetings, labelled):
    fitted = START.fit([keep_labels(meeting, labelled) for meeting in meetings])
    assert fitted.training.converged
    assert np.diff(fitted.training.objective).min() > -0.05  # What float32 loses of 1e5.
    assert fitted["HeadPose"].share == pytest.approx((0.7, 0.5), abs=0.04)
    assert fitted["HeadPose"].spread["person"] == pytest.approx((5, 4), rel=0.06)
    assert fitted["Dwell"].seconds == pytest.approx(2, rel=0.12)
    assert fitted["Speaker"].pull == pytest.approx(0.8, abs=0.12)
    slides, shared = fitted["Slides"], fitted["SharedFocus"].frequency
    # The screen's overall level is shared with Speaker's odds by role; its decay is not.
    decay = slides.fresh / (1 - slides.fresh) * (1 - slides.stale) / slides.stale
    assert decay == pytest.approx(0.4 / 0.6 * 0.85 / 0.15, rel=0.3)
    alone = (shared[0] + shared[1] / 3) / sum(shared)
    assert alone == pytest.approx(0.55, abs=0.05)


@pytest.mark.long
def test_a_globally_normalised_model_is_recovered_too(scene):
    def model(seconds, pull):
        priors = foa.Dwell(seconds=seconds), foa.Speaker(pull=pull)
        return foa.Model(foa.HeadPose(spread={"object": (5, 4)}), *priors, normalise="graph")

    meeting = foa.simulate(scene, 800, model=model(2, 1.0)).meeting()
    fitted = model(5, 0.0).fit(keep_labels(meeting, 0.3))
    assert fitted.training.converged
    assert fitted["Dwell"].seconds == pytest.approx(2, rel=0.2)
    assert fitted["Speaker"].pull == pytest.approx(1, rel=0.2)


def test_frozen_parameters_keep_their_hand_set_values(meeting):
    start = START.replace("HeadPose", share=(0.123456789, 0.5))
    fitted = start.fit(meeting, freeze=["Dwell", "HeadPose.share"], iterations=2)
    assert fitted["Dwell"] == start["Dwell"]
    assert fitted["HeadPose"].share == (0.123456789, 0.5)
    assert fitted["Speaker"].pull != start["Speaker"].pull
    with pytest.raises(foa.InputError, match=r"did you mean 'Dwell\.seconds'"):
        start.fit(meeting, freeze="Dwell.second")


def test_fitting_starts_from_the_given_model(truth, meeting):
    fitted = truth.fit(meeting.drop_vars("label"), iterations=1)
    start = truth.adapt(meeting, iterations=0).log_likelihood()
    assert fitted.training.objective[0] == pytest.approx(start, abs=0.01)


def test_constant_and_missing_poses_stay_finite(meeting):
    frozen = (meeting.pan * 0).where(meeting.time < 60)
    fitted = START.fit(meeting.assign(pan=frozen, tilt=frozen).drop_vars("label"), iterations=15)
    assert fitted.training.status in ("converged", "capped")
    assert np.min(list(fitted["HeadPose"].spread.values())) >= 1
    assert np.isfinite(fitted.decode(meeting, adapt=False).probability).all()


def test_an_unvisited_target_keeps_its_prior(meeting):
    label = meeting.label.where(meeting.label != "screen", "unfocused")
    fitted = START.fit(meeting.assign(label=label))
    assert fitted["HeadPose"].spread["screen"] == (12, 12)
    assert (fitted.decode(meeting).target == "screen").any()


def test_more_iterations_and_meetings_compile_nothing_new(meeting, compilations):
    START.fit(meeting, iterations=1)
    compilations.clear()
    START.fit([meeting, meeting.sel(time=slice(0, 97))], iterations=4)
    assert not compilations


def test_reaching_the_cap_is_not_convergence(meeting):
    with pytest.warns(foa.FoaWarning, match="did not converge: capped"):
        assert not START.fit(meeting, iterations=1).training.converged


@pytest.mark.parametrize("method", ["exact", "approximate"])
@pytest.mark.parametrize(("step", "status"), [(-3.0, "decreased"), (np.nan, "non-finite")])
def test_a_bad_step_is_reported_and_undone(meeting, monkeypatch, step, status, method):
    monkeypatch.setattr(Objective, "improve", lambda self, vector, counts: vector + step)
    fitted = START.fit(meeting, method=method)
    assert fitted.training.status == status
    assert fitted.training.approximate == (method == "approximate")
    if status == "decreased":  # The record holds the fall, so "never falls" above can fail.
        assert np.diff(fitted.training.objective).min() < -1
    assert fitted["Dwell"].seconds == 4


class Broken(foa.Unary):
    weight: foa.Real = 1.0

    def log_potential(self, x, room):
        return jnp.log(-self.weight)


def test_a_factor_that_gives_nan_is_named(meeting):
    with pytest.raises(foa.InputError, match="Broken"):
        foa.Model(foa.HeadPose(), Broken()).decode(meeting)


def test_em_from_the_truth_stays_there_in_a_dyad():
    """With the density of `unfocused` spread over the sphere, the toy took over the looks away."""
    people = {
        "A": {"position": [0, 0, 1.2], "facing": 0},
        "B": {"position": [1.4, 0, 1.2], "facing": 180},
    }
    scene = foa.Scene(participants=people, targets={"toy": {"position": [0.7, 0.4, 0.8]}})
    head = foa.HeadPose(share=(0.92, 0.6), spread={"object": (20, 12)}, offset_prior=0)
    truth = foa.Model(
        head, foa.Dwell(), foa.Speaker(quiet={"person": 1.0}, listening={"person": 1.0})
    )
    meeting = foa.simulate(scene, 800, model=truth).meeting()

    def fitted(**settings):
        model = truth.replace("HeadPose", **settings).fit(meeting.drop_vars("label"))
        away = model.decode(meeting).probability.sel(candidate="unfocused").mean()
        return model["HeadPose"], float(away / (meeting.label == "unfocused").mean())

    head, away = fitted()
    assert head.share == pytest.approx((0.92, 0.6), abs=0.08)
    assert head.spread["object"] == pytest.approx((20, 12), rel=0.08)
    assert away == pytest.approx(1, abs=0.05)
    assert fitted(wander=(180, 90))[1] < 0.85
