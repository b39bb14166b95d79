"""Joint Viterbi and marginals beside hmmlearn, dynamax and pomegranate, in one run.

Four people with six targets each and a joint factor make 1,296 states. The peers get the dense
transition matrix, which is all that they accept, and fewer frames, as their cost is linear. Their
inputs are built outside the clock; our time includes everything from NumPy arrays in to out.
"""

import time
from collections.abc import Callable
from functools import reduce
from typing import Any

import jax
import numpy as np
import torch
from dynamax.hidden_markov_model import hmm_posterior_mode, hmm_smoother
from hmmlearn.base import BaseHMM
from pomegranate.distributions import Normal
from pomegranate.hmm import DenseHMM

from foa_pgm import inference

PEOPLE, SLOTS, FRAMES, PEER_FRAMES = 4, 6, 33_000, 400
STATES = np.array(list(np.ndindex((SLOTS,) * PEOPLE)))


class Scored(BaseHMM):
    def _compute_log_likelihood(self, scores: np.ndarray) -> np.ndarray:
        return scores


def workload() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sticky but otherwise arbitrary matrices, and noisy evidence for looks of 2 s at 25 Hz."""
    random = np.random.default_rng(0)
    looks = random.integers(SLOTS, size=(FRAMES // 50, PEOPLE)).repeat(50, axis=0)
    unary = random.normal(size=(FRAMES, PEOPLE, SLOTS)) + np.eye(SLOTS)[looks]
    moves = 0.95 * np.eye(SLOTS) + 0.05 * random.dirichlet(np.ones(SLOTS), (PEOPLE, SLOTS))
    return unary, np.log(moves), 0.3 * random.normal(size=(SLOTS,) * PEOPLE)


def peers(unary: np.ndarray, transition: np.ndarray, joint: np.ndarray) -> dict[str, dict]:
    """For each task, each peer's call. It gives joint states, or their probabilities."""
    emission = unary[:, np.arange(PEOPLE), STATES].sum(-1) + joint.ravel()
    matrix, start = reduce(np.kron, np.exp(transition)), np.full(len(STATES), 1 / len(STATES))

    learn = Scored(len(STATES), implementation="scaling")
    learn.startprob_, learn.transmat_ = start, matrix
    arrays = jax.device_put((start, matrix, emission))
    # Asking for one field lets XLA drop the pair marginals, which we do not compute here either.
    smoother = jax.jit(lambda *a: hmm_smoother(*a).smoothed_probs)
    edges, ends = matrix.astype(np.float32), start.astype(np.float32)
    normals = [Normal([0.0], [1.0], covariance_type="diag") for _ in STATES]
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
            "dynamax": lambda: smoother(*arrays),
            "pomegranate": pomegranate_marginals,
        },
    }


def timed(call: Callable[[], Any], repeats: int = 5) -> tuple[np.ndarray, float, float]:
    """The result, the seconds of the first call, and the median seconds of later ones."""
    seconds = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        result = np.asarray(call())
        seconds.append(time.perf_counter() - start)
    return result, seconds[0], float(np.median(seconds[1:]))


def main() -> None:
    unary, transition, joint = workload()
    short = unary[:PEER_FRAMES], transition, joint
    ours = {
        "Viterbi": lambda *graph: inference.viterbi(*graph).path,
        "marginals": lambda *graph: inference.marginals(*graph).probs,
    }
    for task, calls in peers(*short).items():
        _, first, seconds = timed(lambda task=task: ours[task](unary, transition, joint))
        print(f"{task}: foa_pgm {seconds / FRAMES * 1e6:.1f} µs a frame; first call {first:.2f} s")
        expected = ours[task](*short)
        for name, call in calls.items():
            result, _, theirs = timed(call)
            if task == "Viterbi":
                np.testing.assert_array_equal(STATES[result], expected, err_msg=name)
            else:
                by_person = np.tensordot(result, np.eye(SLOTS)[STATES], 1)
                np.testing.assert_allclose(by_person, expected, atol=2e-3, err_msg=name)
            ratio = theirs / PEER_FRAMES / (seconds / FRAMES)
            print(f"  {name}: {theirs / PEER_FRAMES * 1e6:.0f} µs, {ratio:.0f} times ours; agrees")


if __name__ == "__main__":
    main()
