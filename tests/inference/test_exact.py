import itertools
from functools import reduce

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import enumerate_paths, enumerated_marginals, random_graph
from scipy.special import logsumexp, softmax

from foa_pgm import inference
from foa_pgm.inference import compiling


def dense(graph):
    """The same model as one chain: emissions (T, S) and transition (S, S), in logs."""
    states = np.array(list(np.ndindex(graph.joint.shape[1:]))).T
    emission = sum(graph.unary[:, k, slots] for k, slots in enumerate(states))
    moves = sum(graph.transition[0, k][np.ix_(slots, slots)] for k, slots in enumerate(states))
    return emission + graph.joint.reshape(len(graph.joint), -1)[graph.joint_code], moves, states


def sequential(graph):
    """Plain float64 forward-backward and Viterbi: log Z, marginals, best score."""
    emission, moves, states = dense(graph)
    alpha, beta, delta = emission.copy(), np.zeros_like(emission), emission[0]
    for t in range(1, len(emission)):
        alpha[t] += np.logaddexp.reduce(alpha[t - 1][:, None] + moves, axis=0)
        beta[-t - 1] = np.logaddexp.reduce(moves + emission[-t] + beta[-t], axis=1)
        delta = emission[t] + (delta[:, None] + moves).max(0)
    one_hot = np.eye(graph.unary.shape[2])[states.T]
    return logsumexp(alpha[-1]), np.tensordot(softmax(alpha + beta, 1), one_hot, 1), delta.max()


@pytest.mark.parametrize(
    ("people", "slots", "joint", "codes", "longest"),
    [(1, 3, False, 1, 7), (2, 3, True, 1, 4), (3, 2, True, 2, 4), (2, 3, False, 2, 4)],
)
@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(
    data=st.data(),
    seed=st.integers(0, 2**32),
    scale=st.sampled_from([0.3, 2.0, 60.0]),
    forbid=st.sampled_from([0.0, 0.2]),
)
def test_agrees_with_enumeration(people, slots, joint, codes, longest, data, seed, scale, forbid):
    frames = data.draw(st.integers(1, longest))
    graph = random_graph(seed, frames, people, slots, joint, codes, scale, forbid)
    paths, scores = enumerate_paths(graph)
    if scores.max() == -np.inf:
        for method in (inference.viterbi, inference.marginals):
            with pytest.raises(inference.ImpossibleError):
                method(*graph)
        return

    best = inference.viterbi(*graph)
    assert best.score == pytest.approx(scores.max(), abs=1e-3)
    assert inference.score(best.path, *graph) == pytest.approx(scores.max(), abs=1e-3)
    assert inference.log_likelihood(*graph) == pytest.approx(logsumexp(scores), abs=1e-3)
    assert np.allclose(inference.marginals(*graph).probs, enumerated_marginals(graph), atol=2e-4)

    filtered = inference.filtered(*graph).probs
    for t in range(frames):
        past = enumerated_marginals(graph._replace(unary=graph.unary[: t + 1]))
        assert np.allclose(filtered[t], past[-1], atol=2e-4)

    counts, weights = inference.expectations(*graph), softmax(scores)
    moves = np.zeros_like(graph.transition)
    for t, k in itertools.product(range(1, frames), range(people)):
        np.add.at(moves[graph.transition_code[t], k], (paths[:, t - 1, k], paths[:, t, k]), weights)
    assert np.allclose(counts.transition, moves, atol=1e-3)
    if joint:
        states = np.zeros_like(graph.joint)
        for t in range(frames):
            np.add.at(states[graph.joint_code[t]], tuple(paths[:, t].T), weights)
        assert np.allclose(counts.joint, states, atol=1e-3)


@pytest.mark.parametrize("joint", [True, False])
@pytest.mark.parametrize("forbid", [0.0, 0.1])
def test_samples_follow_the_posterior(forbid, joint):
    graph = random_graph(1, 3, 2, 3, joint, forbid=forbid)
    paths, scores = enumerate_paths(graph)
    samples = inference.sample(*graph, count=2000, seed=0)
    index = np.ravel_multi_index(samples.reshape(2000, -1).T, (3,) * 6)
    seen, expected = np.bincount(index, minlength=len(paths)) / 2000, softmax(scores)
    assert np.all(np.abs(seen - expected) <= 4 * np.sqrt(expected / 2000) + 1e-3)
    assert not seen[expected == 0].any()
    assert np.array_equal(samples[:3], inference.sample(*graph, count=3, seed=0))


@pytest.mark.parametrize("joint", [np.zeros((3, 3)), None])
def test_samples_stay_whole_across_seams(joint):
    transition = np.where(np.eye(3), 0, -np.inf)[None].repeat(2, 0)
    samples = inference.sample(np.zeros((900, 2, 3)), transition, joint, count=8)
    assert np.all(samples == samples[:, :1])
    assert len(np.unique(samples)) == 3


@pytest.mark.parametrize("stickiness", [0, 9, np.inf])
def test_long_sequences_are_exact_however_slowly_they_forget(stickiness):
    graph = random_graph(2, 3001, 2, 3, scale=0.3)
    graph.transition[..., ~np.eye(3, dtype=bool)] -= stickiness
    graph.unary[500:1500] = 0
    log_z, probs, best = sequential(graph)
    result = inference.marginals(*graph)
    assert result.log_likelihood == pytest.approx(log_z, abs=1e-2)
    assert np.allclose(result.probs, probs, atol=2e-4)
    assert inference.score(inference.viterbi(*graph).path, *graph) == pytest.approx(best, abs=1e-2)


@pytest.mark.parametrize(("stickiness", "codes"), [(0, 3), (9, 1), (30, 1), (np.inf, 3)])
def test_independent_chains_are_a_joint_chain_with_a_flat_table(stickiness, codes):
    alone = random_graph(2, 3001, 2, 3, joint=False, codes=codes, scale=0.3)
    alone.transition[..., ~np.eye(3, dtype=bool)] -= stickiness
    alone.unary[500:1500] = 0
    together = alone._replace(joint=np.zeros((codes, 3, 3)))
    ours, expected = inference.expectations(*alone), inference.expectations(*together)
    np.testing.assert_allclose(ours.probs, expected.probs, atol=2e-4)
    np.testing.assert_allclose(ours.transition, expected.transition, rtol=1e-3, atol=1e-3)
    assert ours.log_likelihood == pytest.approx(expected.log_likelihood, abs=1e-2)
    best = inference.viterbi(*together).score
    assert inference.score(inference.viterbi(*alone).path, *alone) == pytest.approx(best, abs=1e-2)


@pytest.mark.parametrize("forbid", [0.0, 0.1])
def test_a_chain_with_hundreds_of_states(forbid):
    graph = random_graph(1, 40, 1, 200, joint=False, forbid=forbid)
    log_z, probs, best = sequential(graph._replace(joint=np.zeros((1, 200))))
    result = inference.marginals(*graph)
    assert result.log_likelihood == pytest.approx(log_z, abs=1e-3)
    assert np.allclose(result.probs, probs, atol=1e-5)
    assert inference.score(inference.viterbi(*graph).path, *graph) == pytest.approx(best, abs=1e-3)


def test_a_state_that_underflows_in_both_directions_can_still_win():
    unary = np.zeros((500, 1, 2))
    unary[:100, 0, 0] = unary[400:, 0, 0] = unary[100:400, 0, 1] = -1
    result = inference.marginals(unary, np.where(np.eye(2), 0, -np.inf)[None])
    assert np.allclose(result.probs[..., 0], 1)
    assert result.log_likelihood == pytest.approx(-200, abs=1e-3)


def test_forbidden_moves_stay_exactly_zero():
    graph = random_graph(3, 200, 2, 3)
    graph.transition[..., 0, 1] = -np.inf
    counts = inference.expectations(*graph)
    path = inference.viterbi(*graph).path
    assert np.isfinite(counts.probs).all()
    assert np.all(counts.transition[..., 0, 1] == 0)
    assert not ((path[:-1] == 0) & (path[1:] == 1)).any()


def test_padded_slots_change_nothing():
    graph = random_graph(4, 70, 2, 2)
    padded = [
        np.pad(array, [(0, 0)] * (array.ndim - n) + [(0, 1)] * n, constant_values=-np.inf)
        for array, n in zip(graph, (1, 2, 2))
    ]
    plain, wide = inference.marginals(*graph), inference.marginals(*padded, *graph[3:])
    assert np.allclose(wide.probs[..., :2], plain.probs, atol=1e-5)
    assert np.all(wide.probs[..., 2] == 0)
    assert wide.log_likelihood == pytest.approx(plain.log_likelihood, abs=1e-3)


@pytest.mark.parametrize("stay", [3, 60])
@pytest.mark.long
def test_pieces_give_what_one_run_does(stay, monkeypatch):
    """The stickier chain never forgets, so its seams disagree and it is run again whole."""
    unary, _, joint, *_ = random_graph(5, 13_000, 2, 6, scale=0.3, codes=1)
    unary[:, 0, 4:], moves = -np.inf, np.tile(stay * np.eye(6), (2, 1, 1))
    moves[0, :, 4:] = moves[0, 4:] = -np.inf
    graph = unary, moves, np.reshape(joint, (6, 6))
    cut = inference.viterbi(*graph), inference.expectations(*graph)
    monkeypatch.setattr("foa_pgm.inference.exact.pieces._LEAST_FRAMES", 10**9)
    whole = inference.viterbi(*graph), inference.expectations(*graph)
    np.testing.assert_array_equal(cut[0].path, whole[0].path)
    for ours, expected in zip(cut[1], whole[1]):
        np.testing.assert_allclose(ours, expected, rtol=1e-3, atol=1e-3)
    assert cut[1].joint.sum() == pytest.approx(13_000, rel=1e-4) and not cut[1].joint[4:].any()


def test_gaussian_em_agrees_with_hmmlearn(hmmlearn):
    from hmmlearn.hmm import GaussianHMM

    random, moves = np.random.default_rng(0), 0.7 * np.eye(3) + 0.1
    means = 1000 + 3 * random.normal(size=(3, 2))
    values = means[random.integers(3, size=50).repeat(10)] + random.normal(size=(500, 2))
    chain = inference.GaussianChain(np.full(3, 1 / 3), moves, means + 0.5, np.ones((3, 2)))
    peer = GaussianHMM(3, n_iter=1, init_params="", covars_prior=0)
    peer.startprob_, peer.transmat_, peer.means_, peer.covars_ = chain
    better, log_likelihood = chain.improved(values)
    assert log_likelihood == pytest.approx(peer.score(values), rel=1e-5)
    peer.fit(values)
    for ours, theirs in zip(better, (peer.startprob_, peer.transmat_, peer.means_, peer._covars_)):
        np.testing.assert_allclose(ours, theirs, atol=1e-3)


def test_a_code_picks_the_transition_into_its_frame():
    stay, swap = np.where(np.eye(2), 0, -np.inf), np.where(np.eye(2), -np.inf, 0)
    unary = np.zeros((4, 1, 2))
    unary[0, 0, 0] = 1
    graph = unary, np.array([[stay], [swap]]), None, np.array([1, 0, 1, 0])
    assert inference.viterbi(*graph).path[:, 0].tolist() == [0, 0, 1, 1]
    assert inference.expectations(*graph).transition.sum((1, 2, 3)) == pytest.approx([2, 1])


def test_counts_stay_accurate_over_many_frames():
    graph = random_graph(5, 500_000, 1, 3, joint=False)
    assert inference.expectations(*graph).transition.sum() == pytest.approx(499_999, rel=1e-5)


def test_an_impossible_frame_is_named():
    graph = random_graph(6, 2000, 2, 3)
    graph.unary[1234, 1] = -np.inf
    for joint in (graph.joint[0], None):
        with pytest.raises(inference.ImpossibleError, match="frame 1234"):
            inference.marginals(graph.unary, graph.transition[0], joint)


def test_float64_is_used_where_jax_allows_it():
    graph = random_graph(7, 300, 2, 3)
    with jax.enable_x64():
        result = inference.marginals(*graph)
    assert np.allclose(result.probs, sequential(graph)[1], rtol=0, atol=1e-10)


def test_similar_lengths_share_compiled_code(compilations):
    inference.expectations(*random_graph(8, 2100, 2, 4))
    assert compilations
    compilations.clear()
    for frames in (2500, 3333, 4096):
        inference.expectations(*random_graph(8, frames, 2, 4))
    assert not compilations


def test_too_many_states_are_refused_before_any_work():
    joint = np.broadcast_to(np.float32(0), (12,) * 12)
    with pytest.raises(inference.TooLargeError, match="GiB"):
        inference.viterbi(np.zeros((100, 12, 12)), np.zeros((12, 12, 12)), joint)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"unary": np.full((5, 2, 3), np.nan)}, "unary holds NaN"),
        ({"unary": np.zeros((5, 3))}, r"shape \(T, K, M\)"),
        ({"transition_code": None}, "transition_code"),
        ({"joint_code": np.ones(5, int)}, "between 0 and 0"),
        ({"joint": np.zeros((1, 3, 4))}, r"shape \(3, 3\)"),
    ],
)
def test_bad_arrays_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        inference.viterbi(*random_graph(0, 5, 2, 3)._replace(**change))


@pytest.mark.parametrize("place", ["unary", "transition", "joint", "pairs", "prior", "by_size"])
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e300])
def test_a_potential_that_is_not_finite_gives_no_answer(place, value):
    graph = random_graph(0, 5, 2, 3)
    coupling = inference.Coupling(
        np.tile(np.arange(3), (2, 1)), np.zeros((1, 2)), np.zeros((1, 2, 2, 3, 3)), 0 * graph.unary
    )
    graph = graph._replace(joint=coupling) if place in coupling._fields else graph
    getattr(coupling if place in coupling._fields else graph, place).flat[-1] = value
    for method in (inference.viterbi, inference.marginals, inference.log_likelihood):
        with pytest.raises(inference.NotFiniteError, match=place):
            method(*graph)


def test_an_option_that_xla_refuses_is_left_out(monkeypatch):
    monkeypatch.setitem(compiling._WANTED, "xla_cpu_no_longer_there", True)
    monkeypatch.setattr(compiling, "_accepted_options", compiling._accepted_options.__wrapped__)
    assert compiling.kernel(lambda power, x: x**power)(2, 3.0) == 9
    assert "xla_cpu_prefer_vector_width" in compiling._accepted_options()


def test_agrees_with_hmmlearn(hmmlearn):
    from hmmlearn.base import BaseHMM

    class Scored(BaseHMM):
        def _compute_log_likelihood(self, scores):
            return scores

    graph = random_graph(9, 1500, 3, 4)
    matrices = softmax(graph.transition + 3 * np.eye(4), axis=-1)
    graph = graph._replace(transition=np.log(matrices))
    emission, _, states = dense(graph)
    peer = Scored(64)
    peer.startprob_, peer.transmat_ = np.full(64, 1 / 64), reduce(np.kron, matrices[0])
    log_z, posterior = peer.score_samples(emission)
    result = inference.marginals(*graph)
    assert result.log_likelihood == pytest.approx(log_z + np.log(64), abs=1e-2)
    assert np.allclose(result.probs, np.tensordot(posterior, np.eye(4)[states.T], 1), atol=1e-4)
    assert np.array_equal(inference.viterbi(*graph).path, states.T[peer.predict(emission)])


def test_agrees_with_pgmpy(pgmpy):
    from pgmpy.factors.discrete import DiscreteFactor
    from pgmpy.inference import VariableElimination
    from pgmpy.models import DiscreteMarkovNetwork

    graph = random_graph(10, 4, 2, 3, codes=2)
    network = DiscreteMarkovNetwork()

    def add(names, log_values):
        network.add_nodes_from(names)
        network.add_edges_from(itertools.combinations(names, 2))
        network.add_factors(DiscreteFactor(names, log_values.shape, np.exp(log_values)))

    for t in range(4):
        add([f"{t}0", f"{t}1"], graph.joint[graph.joint_code[t]])
        for k in range(2):
            add([f"{t}{k}"], graph.unary[t, k])
            if t:
                add([f"{t - 1}{k}", f"{t}{k}"], graph.transition[graph.transition_code[t], k])
    peer, result = VariableElimination(network), inference.marginals(*graph)
    best = peer.map_query(list(network.nodes), show_progress=False)
    path = inference.viterbi(*graph).path
    assert result.log_likelihood == pytest.approx(np.log(network.get_partition_function()), 1e-5)
    for t, k in np.ndindex(4, 2):
        expected = peer.query([f"{t}{k}"], show_progress=False).values
        assert np.allclose(result.probs[t, k], expected / expected.sum(), atol=1e-5)
        assert path[t, k] == best[f"{t}{k}"]
