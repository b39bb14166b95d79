import jax.numpy as jnp
import numpy as np
import pytest

import foa_pgm as foa
from foa_pgm import inference
from foa_pgm.inference import Coupling
from foa_pgm.inference.approximate import crowds
from foa_pgm.inference.approximate.messages import given_others, messages
from foa_pgm.live.feeds import replay
from foa_pgm.models import model_of
from foa_pgm.models.graph.states import largest_group
from foa_pgm.models.rehearsals import invent_study


class Mutual(foa.Pairwise):
    def log_potential(self, x, room):
        at = jnp.eye(len(room.roles))[room.own]
        return 0.3 * at[None, :, :, None] * at[:, None, None, :]


def test_given_sure_beliefs_the_messages_are_the_tables_entries():
    random, targets = np.random.default_rng(0), np.tile([0, 1, 2, -1], (5, 1))
    coupling = Coupling(targets, random.normal(size=(1, 5)))
    table = coupling.by_size[0][largest_group(np.ix_(*targets), np) - 1]
    path, codes = random.integers(4, size=(40, 5)), np.zeros(40, int)
    expected = [[table[(*own[:k], slice(None), *own[k + 1 :])] for k in range(5)] for own in path]
    graph = inference.Graph.checked(np.zeros((40, 5, 4)), np.zeros((5, 4, 4)), coupling)
    said = messages(graph, np.eye(4)[path], np.arange(40))
    np.testing.assert_allclose(said, expected, atol=1e-5)
    np.testing.assert_allclose(given_others(path, jax_arrays(coupling), codes), expected, atol=1e-5)


@pytest.mark.parametrize("people", [2, 4, 7])
def test_a_small_groups_messages_are_exact_for_any_beliefs(people):
    random = np.random.default_rng(0)
    targets = np.array([[*random.permutation(4)[:3], -1] for _ in range(people)])
    by_size, beliefs = 1.5 * np.arange(people), random.dirichlet([0.3] * 4, people)
    table = np.exp(by_size[largest_group(np.ix_(*targets), np) - 1])
    said = crowds.exactly(*map(jnp.asarray, (beliefs, targets, by_size)))
    for person in range(people):
        others = [item for k in range(people) if k != person for item in (beliefs[k], [k])]
        expected = np.einsum(table, range(people), *others, [person])
        np.testing.assert_allclose(said[person], np.log(expected), atol=1e-4)


def test_a_crowd_moves_where_no_one_would_alone():
    """Each slightly prefers target 1, but the first to leave the crowd on 0 would lose more."""
    unary = np.zeros((60, 4, 3))
    unary[:20, :, 0] = unary[40:, :, 0] = 3
    unary[20:40, :, 1], transition = 0.15, np.tile(2.5 * np.eye(3), (4, 1, 1))
    unary[20:40, :, 1] += np.array([0.6, 0.6, -0.2, -0.2])
    targets, by_size = np.tile([0, 1, -1], (4, 1)), np.array([0, 0, 1.0, 3])
    exact = inference.viterbi(unary, transition, by_size[largest_group(np.ix_(*targets), np) - 1])
    near = inference.viterbi(unary, transition, Coupling(targets, by_size[None]))
    assert (exact.path[20:40] == 1).all()
    np.testing.assert_array_equal(near.path, exact.path)


def jax_arrays(coupling):
    return Coupling(*map(jnp.asarray, coupling[:2]))


@pytest.mark.parametrize("normalise", ["step", "graph"])
@pytest.mark.long
def test_it_agrees_with_exact_inference(meeting, truth, normalise):
    model = foa.Model(*truth.factors, Mutual(), normalise=normalise).replace("HeadPose", interval=1)
    exact, near = (model.decode(meeting, adapt=False, method=m) for m in ("exact", "approximate"))
    alone = model.without("SharedFocus", "Mutual").decode(meeting, adapt=False)
    errors = [float(abs(one.probability - exact.probability).mean()) for one in (near, alone)]
    assert near.method == "belief propagation" and errors[0] < errors[1] / 3
    assert (near.target == exact.target).mean() > 0.99


@pytest.mark.long
def test_fitting_agrees_with_exact_inference(scene, truth):
    meeting = foa.simulate(scene, 800, seed=4, model=truth).meeting()
    start = foa.Model(truth["HeadPose"], foa.Dwell(seconds=4), foa.SharedFocus(frequency=(1, 1, 1)))
    exact, near = (
        start.fit(meeting, freeze="HeadPose", method=m) for m in ("exact", "approximate")
    )
    assert near["Dwell"].seconds == pytest.approx(exact["Dwell"].seconds, rel=0.15)
    shares = [np.array(one["SharedFocus"].frequency) for one in (exact, near)]
    np.testing.assert_allclose(*(one / one.sum() for one in shares), atol=0.06)


def test_a_large_group_switches_by_itself(truth):
    scene = foa.Scene(layout={"shape": "round_table", "people": 9})
    meeting = foa.simulate(scene, 40, model=truth.without("SharedFocus")).meeting()
    focus = truth.decode(meeting)
    assert focus.method == "belief propagation" and foa.score(focus, meeting).accuracy > 0.5
    np.testing.assert_allclose(focus.probability.sum("candidate"), 1, atol=1e-4)


@pytest.mark.filterwarnings("ignore:.*off the scene")  # One of them mostly looks at nothing.
def test_the_default_is_the_same_model_in_a_large_group():
    meeting = invent_study(0, people=16, seconds=30, social=False, tracker="head", ease=0)
    default = foa.load_model()
    focus = default.decode(meeting)
    assert model_of(focus).factors == default.factors
    assert foa.score(focus, meeting).accuracy > 0.45  # Chance is 0.06.


def test_a_large_group_is_tracked_live(truth):
    scene = foa.Scene(layout={"shape": "round_table", "people": 9})
    meeting = foa.resample(foa.simulate(scene, 30, model=truth).meeting(), 0.2)
    offline = truth.decode(meeting, adapt=False)["probability"].values
    gaps = []
    for model in truth, truth.without("SharedFocus"):
        tracker, seen = foa.Tracker(scene, model, lag=2, adapt=False), []
        tracker.listeners.append(lambda estimate, seen=seen: seen.append(estimate.probability))
        for one in replay(meeting):
            one.apply(tracker)
        tracker.flush()
        gaps.append(np.abs(np.array(seen) - offline).sum(-1).mean() / 2)
    assert gaps[0] < min(0.1, gaps[1])
