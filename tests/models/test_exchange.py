from importlib import import_module

import numpy as np
import pytest

import foa_pgm as foa

ROLES = ["person", "table", "screen", "unfocused"]


@pytest.fixture(scope="module")
def window(meeting):
    """Three frames, in which P1 cannot see the screen."""
    hidden = (meeting.person == "P1") & (meeting.candidate == "screen")
    return meeting.assign(allowed=meeting.allowed & ~hidden).sel(time=slice(10, 10.59))


@pytest.fixture
def discrete(pgmpy):
    return import_module("pgmpy.factors.discrete")


@pytest.fixture
def pomegranate():
    return pytest.importorskip("pomegranate.distributions", reason="needs the pomegranate extra")


def test_an_unrolled_window_gives_the_same_answers_in_pgmpy(truth, window, pgmpy):
    from pgmpy.inference import BeliefPropagation

    adapted = truth.replace("HeadPose", interval=3).adapt(window.isel(time=slice(10)), iterations=0)
    graph = foa.to_pgmpy(adapted)
    assert graph.check_model()
    assert np.log(graph.get_partition_function()) == pytest.approx(adapted.log_likelihood(), 1e-5)
    answer = BeliefPropagation(graph).query(["P1@1"], show_progress=False)
    ours = adapted.decode().probability[1, 0].sel(candidate=answer.state_names["P1@1"])
    assert np.allclose(answer.values / answer.values.sum(), ours, atol=1e-5)


def test_a_cpd_over_roles_with_an_input(meeting, tmp_path, discrete):
    values = [[0.1, 0.3], [0.2, 0.1], [0.4, 0.2], [0.3, 0.4]]
    states = {"focus": ROLES, "phase": ["talk", "break"]}
    factor = foa.from_pgmpy(
        discrete.TabularCPD("focus", 4, values, ["phase"], [2], state_names=states)
    )
    foa.save_model(foa.Model(factor), tmp_path / "model.yaml")
    phased = meeting.assign(phase=("time", np.where(meeting.time < 50, "talk", "break")))
    probability = foa.load_model(tmp_path / "model.yaml").decode(phased).probability[:, 0]
    assert np.allclose(probability[0], np.array([0, 1, 1, 2, 4, 3]) / 11)
    assert np.allclose(probability[-1], np.array([0, 3, 3, 1, 2, 4]) / 13)
    with pytest.raises(foa.InputError, match="variable 'phase'"):
        foa.Model(factor).decode(meeting)


def test_a_transition_table_that_follows_the_speaker(meeting, discrete):
    targets, speakers = list(meeting.candidate.values), ["P1", "P2", "P3", "none"]
    values = np.ones((6, 6, 4))
    values[:, :, 1] = np.eye(6)[targets.index("screen")]
    states = {"previous": targets, "focus": targets, "speaker": speakers}
    factor = foa.from_pgmpy(
        discrete.DiscreteFactor(list(states), values.shape, values, state_names=states)
    )
    screen = foa.Model(factor).decode(meeting).probability.sel(person="P1", candidate="screen")
    speaking = foa.resample(meeting, 0.2).speaking
    alone = (speaking.sel(candidate="P2") == 1) & (speaking.sum("candidate") == 1)
    assert alone.any() and np.allclose(screen[1:][alone[1:]], 1)
    assert np.allclose(screen[speaking.sum("candidate") == 0], 0.2)


def test_a_table_over_two_named_people(window, discrete):
    states = {"focus:P3": ROLES, "focus:P1": ["P3", *ROLES]}
    values = np.zeros((4, 5))
    values[ROLES.index("screen"), 0] = 1
    factor = foa.from_pgmpy(
        discrete.DiscreteFactor(list(states), (4, 5), values, state_names=states)
    )
    focus = foa.Model(factor).decode(window)
    assert (focus.target.sel(person=["P1", "P3"]) == np.array(["P3", "screen"])).all()
    with pytest.raises(foa.InputError, match="no state for 'table'"):
        partial = discrete.DiscreteFactor(["focus"], [3], [1] * 3, {"focus": ROLES[:1] + ROLES[2:]})
        foa.Model(foa.from_pgmpy(partial)).decode(window)


@pytest.mark.parametrize("without", [(), ("SharedFocus",)])
def test_a_dense_hmm_gives_the_same_answers(pomegranate, truth, meeting, window, without):
    longer = meeting.assign(allowed=window.allowed).sel(time=slice(0, 12))
    adapted = truth.without(*without).adapt(longer, iterations=0)
    (hmm, emissions, states), focus = foa.to_pomegranate(adapted), adapted.decode()
    states = np.array(states)
    assert np.array_equal(states[hmm.viterbi(emissions=emissions)[0]], focus.target)
    _, posterior, _, _, log_z = hmm.forward_backward(emissions=emissions)
    assert log_z.item() == pytest.approx(adapted.log_likelihood(), rel=1e-5)
    on_table = posterior[0].exp().numpy() @ (states == "table")
    assert np.allclose(on_table, focus.probability.sel(candidate="table"), atol=1e-3)


def test_input_dependent_transitions_are_not_exported(pomegranate, meeting):
    class Restless(foa.Transition):
        def features(self, meeting):
            return meeting.speaking.values.any(1)

        def log_potential(self, speech, room):
            return speech * np.eye(len(room.roles))

    with pytest.raises(foa.InputError, match="one transition matrix"):
        foa.to_pomegranate(foa.Model(Restless()).adapt(meeting))


def test_a_pomegranate_distribution_is_an_observation_model(pomegranate, meeting, tmp_path):
    points = meeting.assign(extent=meeting.extent * 0)
    normal = pomegranate.Normal([0.0, 0.0], [144.0, 144.0], covariance_type="diag")
    model = foa.Model(foa.PomegranatePose(distributions={"object": normal}), foa.Dwell())
    ours = foa.Model(foa.HeadPose(), foa.Dwell()).decode(points, adapt=False)
    assert np.allclose(model.decode(points).probability, ours.probability, atol=1e-4)

    start = {"object": normal, "person": pomegranate.Normal(covariance_type="diag")}
    fitted = model.replace("PomegranatePose", distributions=start, share=(0.7, 0.5)).fit(meeting)
    variance = fitted["PomegranatePose"].distributions["person"].covs
    assert np.allclose(variance.sqrt(), [5, 4], rtol=0.1)
    assert normal.covs.tolist() == [144, 144]
    with pytest.raises(foa.InputError, match="a model file cannot"):
        foa.save_model(fitted, tmp_path / "model.yaml")
