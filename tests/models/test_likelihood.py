"""The log-likelihood as a pure function, and the standard errors that its curvature gives."""

import runpy
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import foa_pgm as foa


@pytest.mark.parametrize("normalise", ["step", "graph"])
def test_it_is_the_models_own_at_any_parameters(truth, meeting, normalise):
    model = foa.Model(*truth.factors, normalise=normalise)

    def expected(pull):
        return model.replace("Speaker", pull=pull).adapt(meeting, iterations=0).log_likelihood()

    function = model.log_likelihood_of(meeting)
    values, slopes = jax.vmap(jax.value_and_grad(lambda pull: function({"Speaker.pull": pull})))(
        jnp.array([0.2, 1.5])
    )
    assert values.tolist() == pytest.approx([expected(0.2), expected(1.5)], abs=0.02)
    assert slopes[0] == pytest.approx((expected(0.25) - expected(0.15)) / 0.1, rel=0.02)


def test_it_takes_labels_and_what_is_adapted_but_no_unknown_name(truth, meeting):
    model = truth.without("SharedFocus")
    function, adapted = (
        model.log_likelihood_of(meeting, clamp=True),
        model.adapt(meeting, clamp=True),
    )
    local = {f"HeadPose.{n}": adapted.local[f"HeadPose_{n}"].values for n in ("offset", "shift")}
    assert function(local) == pytest.approx(adapted.log_likelihood(), abs=0.02)
    assert function(local) > function(function.parameters)
    with pytest.raises(foa.InputError, match=r"did you mean 'Dwell\.seconds'"):
        function({"Dwell.second": 2.0})


@pytest.mark.long
def test_standard_errors_are_the_inverse_curvature(scene):
    head = foa.HeadPose(share=(0.7, 0.5), spread={"object": (12, 9)}, shift_prior=0)
    model = foa.Model(head, foa.Dwell(), foa.Speaker())
    meeting = foa.simulate(scene, 200, model=model).meeting().drop_vars("label")
    frozen = ["HeadPose.spread", "Speaker.quiet", "Speaker.listening"]
    fitted = model.fit(meeting, freeze=frozen, tolerance=1e-5, standard_errors=True)
    function, offset = (
        fitted.log_likelihood_of(meeting),
        fitted.adapt(meeting).local.HeadPose_offset,
    )
    share, seconds = np.array(fitted["HeadPose"].share), fitted["Dwell"].seconds

    def log_posterior(move):
        parameters = {
            "Speaker.pull": fitted["Speaker"].pull + move[0],
            "Dwell.seconds": seconds * jnp.exp(move[1]),
            "HeadPose.share": share * jnp.exp(0.5 * move[2:4]),
            "HeadPose.offset": offset.values + 15 * move[4:].reshape(3, 2),
        }
        return function(parameters) - move @ move / 2

    spread = np.sqrt(np.linalg.inv(-jax.hessian(log_posterior)(jnp.zeros(10))).diagonal())
    errors = fitted.training.standard_errors
    assert set(errors) == {"Speaker.pull", "Dwell.seconds", "HeadPose.share"}
    assert [errors["Speaker.pull"], errors["Dwell.seconds"], *errors["HeadPose.share"]] == (
        pytest.approx(spread[:4] * [1, seconds, *0.5 * share], rel=0.05)
    )


def test_meetings_that_differ_widen_them_and_a_file_keeps_them(scene, tmp_path):
    def fitted(*pulls):
        models = [foa.Model(foa.HeadPose(), foa.Dwell(), foa.Speaker(pull=pull)) for pull in pulls]
        meetings = [
            foa.simulate(scene, 200, seed=i, model=m).meeting() for i, m in enumerate(models)
        ]
        return models[0].fit(meetings, freeze="HeadPose", standard_errors=True)

    alike, unlike = fitted(0.8, 0.8, 0.8), fitted(-1, 0.8, 2.6)
    errors = [one.training.standard_errors["Speaker.pull"] for one in (alike, unlike)]
    assert errors[1] > 3 * errors[0]
    foa.save_model(alike, tmp_path / "model.yaml")
    assert foa.load_model(tmp_path / "model.yaml").training == alike.training
    assert " ± " in repr(alike) and " ± " not in repr(alike.replace("Speaker", pull=2.0))


def test_approximate_inference_gives_none(truth, meeting):
    with pytest.raises(foa.InputError, match="need exact inference"):
        truth.fit(meeting, method="approximate", standard_errors=True)


@pytest.mark.long
def test_the_example_with_optax_and_blackjax():
    pytest.importorskip("blackjax", reason="needs the blackjax extra")
    best, drawn = runpy.run_path(Path(__file__).parents[2] / "examples/gradients.py")["main"]()
    assert drawn["pull"].mean() == pytest.approx(float(best["pull"]), abs=0.04)
    assert 0.03 < drawn["pull"].std() < 0.2
    assert abs(best["pull"] - 0.8) < 3 * drawn["pull"].std()
