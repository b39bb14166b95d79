"""Inference under JAX's transformations, against the plain calls."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from oracle import enumerate_paths, random_graph
from scipy.special import softmax

from foa_pgm import inference


@pytest.fixture(params=[True, False], ids=["joint", "independent"])
def graph(request):
    graph = random_graph(1, 300, 2, 3, joint=request.param, codes=2)
    graph.transition[0, :, 0, 1] = graph.unary[::7, 1, 2] = -np.inf
    return graph


def assert_same(ours, expected):
    assert jax.tree.structure(ours) == jax.tree.structure(expected)
    for one, other in zip(jax.tree.leaves(ours), jax.tree.leaves(expected)):
        np.testing.assert_allclose(one, other, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", ["viterbi", "marginals", "filtered", "log_likelihood"])
def test_jit(graph, name):
    method = getattr(inference, name)
    assert_same(jax.jit(method)(*graph), method(*graph))


def test_a_batch_takes_logs_only_where_probabilities_would_underflow():
    graph = random_graph(4, 200, 2, 3)
    moves = np.stack([graph.transition, 60 * graph.transition])
    batch = jax.vmap(lambda own: inference.marginals(30 * graph.unary, own, *graph[2:]))(moves)
    for probs, own in zip(batch.probs, moves):
        expected = inference.marginals(30 * graph.unary, own, *graph[2:]).probs
        np.testing.assert_allclose(probs, expected, atol=1e-3)


def test_vmap_keeps_a_nan_to_its_own_row(graph):
    batch = np.stack([graph.unary, 3 * graph.unary, graph.unary, graph.unary])
    batch[2, 100, 0, 1], batch[3, 100, 0] = np.nan, -np.inf
    best = jax.vmap(lambda unary: inference.viterbi(unary, *graph[1:]))(batch)
    result = jax.vmap(lambda unary: inference.marginals(unary, *graph[1:]))(batch)
    for row in (0, 1):
        own = jax.tree.map(lambda array, row=row: array[row], (best, result))
        plain = graph._replace(unary=batch[row])
        assert_same(own, (inference.viterbi(*plain), inference.marginals(*plain)))
    assert (best.path[2:] == -1).all() and np.isnan(result.probs[2:]).all()
    for scores in (best.score, result.log_likelihood):
        np.testing.assert_array_equal(scores[2:], [np.nan, -np.inf])


def test_the_gradient_is_the_expected_counts(graph):
    gradient = jax.jit(jax.grad(lambda given: inference.log_likelihood(*given, *graph[3:])))
    assert_same(gradient(graph[:3]), inference.expectations(*graph)[:3])
    broken = graph.transition.copy()
    broken[1, 0, 0, 0] = np.nan
    assert np.isnan(gradient(graph._replace(transition=broken)[:3])[0]).all()


@pytest.mark.parametrize("joint", [True, False])
@pytest.mark.long
def test_second_derivatives_are_covariances(joint):
    graph = random_graph(3, 3, 2, 3, joint, forbid=0.1)
    paths, scores = enumerate_paths(graph)
    covariance = np.cov(np.eye(3)[paths].reshape(-1, 18).T, aweights=softmax(scores), ddof=0)
    hessian = jax.hessian(inference.log_likelihood)(*graph)
    jacobian = jax.jacrev(lambda unary: inference.marginals(unary, *graph[1:]).probs)(graph.unary)
    for ours in (hessian, jacobian):
        np.testing.assert_allclose(ours.reshape(18, 18), covariance, atol=1e-5)


@pytest.mark.long
def test_samples_and_their_scores(graph):
    paths = jax.jit(lambda *graph: inference.sample(*graph, count=400))(*graph)
    assert np.abs(np.eye(3)[paths].mean(0) - inference.marginals(*graph).probs).max() < 0.11
    assert_same(jax.jit(inference.score)(paths[0], *graph), inference.score(paths[0], *graph))


def test_plain_calls_give_numpy_even_inside_a_trace(graph):
    def scaled(x):
        probs = inference.marginals(*graph).probs
        assert type(probs) is np.ndarray
        return x * probs.sum()

    assert jax.jit(scaled)(2.0) == pytest.approx(1200)


def test_shapes_are_still_checked_and_a_wrong_code_gives_nan(graph):
    traced = jax.jit(inference.log_likelihood)
    with pytest.raises(ValueError, match=r"shape \(T, K, M\)"):
        traced(*graph._replace(unary=jnp.zeros((300, 3))))
    assert np.isnan(traced(*graph._replace(transition_code=graph.transition_code + 1)))
