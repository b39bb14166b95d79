"""hmmlearn, dynamax and pomegranate on one dense chain. Inputs are built outside the clock."""

import time
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import torch
from dynamax.hidden_markov_model import DiagonalGaussianHMM, hmm_posterior_mode, hmm_smoother
from hmmlearn.base import BaseHMM
from hmmlearn.hmm import GaussianHMM
from pomegranate.distributions import Normal
from pomegranate.hmm import DenseHMM

from foa_pgm.inference import GaussianChain

Calls = dict[str, Callable[[], Any]]
# Asking for one field lets XLA drop the others, which we do not compute then either.
_SMOOTHED = jax.jit(lambda *arrays: hmm_smoother(*arrays).smoothed_probs)
_MOVES = jax.jit(lambda *arrays: hmm_smoother(*arrays).trans_probs)


class Scored(BaseHMM):
    def _compute_log_likelihood(self, scores: np.ndarray) -> np.ndarray:
        return scores


def inference_calls(emission: np.ndarray, matrix: np.ndarray) -> dict[str, Calls]:
    """For each task, each peer's call. It gives states, their probabilities, or expected moves."""
    start = np.full(len(matrix), 1 / len(matrix))
    learn = Scored(len(matrix), implementation="scaling", params="t", init_params="")
    learn.startprob_, learn.transmat_ = start, matrix
    arrays = jax.device_put((start, matrix, emission))
    edges, ends = matrix.astype(np.float32), start.astype(np.float32)
    normals = [Normal([0.0], [1.0], covariance_type="diag") for _ in matrix]
    dense = DenseHMM(normals, edges=edges, starts=ends, ends=ends, check_data=False)
    scores = torch.tensor(emission[None], dtype=torch.float32)

    def pomegranate_marginals() -> torch.Tensor:
        return (dense.forward(emissions=scores) + dense.backward(emissions=scores))[0].softmax(-1)

    return {
        "Viterbi": {
            "hmmlearn": lambda: learn.predict(emission),
            "dynamax": lambda: hmm_posterior_mode(*arrays),
            "pomegranate": lambda: dense.viterbi(emissions=scores)[0],
        },
        "marginals": {
            "hmmlearn": lambda: learn.predict_proba(emission),
            "dynamax": lambda: _SMOOTHED(*arrays),
            "pomegranate": pomegranate_marginals,
        },
        "EM": {
            "hmmlearn": lambda: learn._do_estep(emission, None)[0]["trans"],
            "dynamax": lambda: _MOVES(*arrays),
            "pomegranate": lambda: dense.forward_backward(emissions=scores)[0][0],
        },
    }


def gaussian_calls(chain: GaussianChain, values: np.ndarray) -> Calls:
    """One iteration of EM, which gives the new means."""
    states, width = chain.means.shape

    def hmmlearn() -> np.ndarray:
        model = GaussianHMM(states, n_iter=1, init_params="", implementation="scaling")
        model.startprob_, model.transmat_, model.means_, model.covars_ = chain
        return model.fit(values).means_

    jaxed = DiagonalGaussianHMM(states, width)
    given = chain._replace(variances=np.sqrt(chain.variances))
    parameters, properties = jaxed.initialize(
        jax.random.key(0), "prior", *jax.device_put(tuple(given))
    )
    on_device = jax.device_put(values)

    @jax.jit
    def dynamax(parameters: Any, values: jax.Array) -> jax.Array:
        statistics, _ = jax.vmap(lambda one: jaxed.e_step(parameters, one))(values[None])
        state = jaxed.initialize_m_step_state(parameters, properties)
        return jaxed.m_step(parameters, properties, statistics, state)[0]

    start, edges, *moments = (array.astype(np.float32) for array in chain)
    tensor = torch.tensor(values[None], dtype=torch.float32)

    def pomegranate() -> np.ndarray:
        normals = [Normal(*own, covariance_type="diag") for own in zip(*map(np.copy, moments))]
        model = DenseHMM(normals, edges, start, start, check_data=False)
        model.summarize(tensor)
        model.from_summaries()
        return np.array([normal.means.numpy() for normal in normals])

    return {
        "hmmlearn": hmmlearn,
        "dynamax": lambda: dynamax(parameters, on_device).emissions.means,
        "pomegranate": pomegranate,
    }


def timed(call: Callable[[], Any], budget: float = 1.0) -> tuple[np.ndarray, float, float]:
    """The result, the seconds of the first call, and the median of those that fit in `budget`."""
    seconds: list[float] = []
    while len(seconds) < 3 or sum(seconds[1:]) < budget:
        start = time.perf_counter()
        result = np.asarray(call())
        seconds.append(time.perf_counter() - start)
    return result, seconds[0], float(np.median(seconds[1:]))
