"""Inference beside hmmlearn, dynamax and pomegranate, in one run, with the answers checked.

The peers get the dense joint transition matrix, which is all that they accept, and fewer frames, as
their cost is linear. Our time includes everything from NumPy arrays in to out.
"""

import logging
import sys
from functools import partial, reduce

import ami
import jax
import numpy as np
import pandas as pd
from peers import gaussian_calls, inference_calls, timed

from foa_pgm import inference

FRAMES, PEER_CELLS, SLOW_PEER_FRAMES = 33_000, 400 * 1296**2, 3000
SIZES = [(6,) * 4, (10,) * 2, (7,) * 3, (7, 4, 9, 3), (5,) * 5, (3,) * 6]


def workload(sizes: tuple[int, ...], frames: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sticky but otherwise arbitrary matrices, and noisy evidence for looks of 2 s at 25 Hz."""
    random, people, slots = np.random.default_rng(0), len(sizes), max(sizes)
    looks = random.integers(sizes, size=(frames // 50, people)).repeat(50, axis=0)
    unary = random.normal(size=(frames, people, slots)) + np.eye(slots)[looks]
    transition = np.full((people, slots, slots), -np.inf)
    for person, size in enumerate(sizes):
        moves = 0.95 * np.eye(size) + 0.05 * random.dirichlet(np.ones(size), size)
        transition[person, :size, :size], unary[:, person, size:] = np.log(moves), -np.inf
    return unary, transition, 0.3 * random.normal(size=(slots,) * people)


def em_iteration(*graph: np.ndarray) -> np.ndarray:
    """New transition matrices. The peers are timed on their E-step alone."""
    counts = inference.expectations(*graph).transition
    return counts / counts.sum(-1, keepdims=True).clip(1e-30)


OURS = {
    "Viterbi": lambda *graph: inference.viterbi(*graph).path,
    "marginals": lambda *graph: inference.marginals(*graph).probs,
    "EM": em_iteration,
}


def check(task: str, peer: str, theirs: np.ndarray, graph: tuple, states: np.ndarray) -> None:
    own = np.eye(graph[0].shape[2])[states]
    if task == "Viterbi":
        best = inference.viterbi(*graph).score  # Long float32 paths may differ in a near tie.
        np.testing.assert_allclose(inference.score(states[theirs], *graph), best, rtol=1e-5)
    elif task == "marginals":
        assert np.abs(np.tensordot(theirs, own, 1) - OURS[task](*graph)).mean() < 1e-3
    else:
        # dynamax rounds small probabilities to zero, which shows with thousands of states.
        moves = np.einsum("aki,ab,bkj->kij", own, theirs, own, optimize=True)
        np.testing.assert_allclose(
            moves / moves.sum(-1, keepdims=True).clip(1e-30),
            OURS[task](*graph),
            atol=0.05 if peer == "dynamax" else 5e-3,
            err_msg=peer,
        )


def joint(sizes: tuple[int, ...]) -> pd.DataFrame:
    unary, transition, table = graph = workload(sizes, FRAMES)
    states = np.array(list(np.ndindex(sizes)))
    short = unary[: min(SLOW_PEER_FRAMES, PEER_CELLS // len(states) ** 2)]
    emission = short[:, np.arange(len(sizes)), states].sum(-1) + table[tuple(states.T)]
    matrix = reduce(np.kron, [np.exp(own[:n, :n]) for own, n in zip(transition, sizes)])
    rows = {}
    for task, calls in inference_calls(emission, matrix).items():
        _, first, ours = timed(partial(OURS[task], *graph), 2)
        rows[task] = {"µs a frame": 1e6 * ours / FRAMES, "first call": first}
        for name, call in calls.items():
            result, _, theirs = timed(call, 0.5)
            check(task, name, result, (short, transition, table), states)
            rows[task][name] = theirs / len(short) / (ours / FRAMES)
    return pd.DataFrame(rows).T


def traced(sizes: tuple[int, ...]) -> dict[str, float]:
    """How many times as long a call takes under `jax.jit`."""
    graph, ratios = workload(sizes, FRAMES), {}
    graph = graph if len(sizes) > 1 else graph[:2]
    for method in (inference.viterbi, inference.marginals, inference.expectations):
        plain, compiled = (
            timed(lambda call=call: call(*graph)[0], 2)[2] for call in (method, jax.jit(method))
        )
        ratios[method.__name__] = compiled / plain
    return ratios


def one_chain(states: int, frames: int) -> dict[str, float]:
    """Times as fast as the fastest peer. pomegranate, which is slow, gets 1,000 frames."""
    unary, transition, _ = workload((states,), frames)
    random, matrix = np.random.default_rng(1), np.exp(transition[0])
    means = 2 * random.normal(size=(states, 2))
    values = means[random.integers(states, size=frames // 50).repeat(50)] + random.normal(
        size=(frames, 2)
    )
    chain = inference.GaussianChain(
        np.full(states, 1 / states), matrix, means + 0.3, np.ones_like(means)
    )
    ours = {task: partial(OURS[task], unary, transition) for task in ("Viterbi", "marginals")}
    ours["Gaussian EM"] = lambda: chain.improved(values)[0].means

    def calls(length: int) -> dict:
        gaussian = {"Gaussian EM": gaussian_calls(chain, values[:length])}
        return inference_calls(unary[:length, 0], matrix) | gaussian

    whole, short, ratios = calls(frames), calls(1000), {}
    for task, call in ours.items():
        slow, rounds = timed(short[task]["pomegranate"], 0)[2] * frames / 1000, []
        for _ in range(
            9 if frames < 10**6 else 5 if states < 10 else 1
        ):  # The machine's speed drifts.
            answer, _, seconds = timed(call, 0.05)
            results = {name: timed(whole[task][name], 0.05) for name in ("hmmlearn", "dynamax")}
            rounds.append(min(slow, *(result[2] for result in results.values())) / seconds)
        assert np.abs(results["hmmlearn"][0] - answer.squeeze()).mean() < 1e-2, task
        ratios[task] = float(np.median(rounds))
    return ratios


def main(parts: list[str]) -> None:
    for sizes in SIZES[: 1 * ("joint" in parts)] + SIZES[1:] * ("sizes" in parts):
        ami.show(f"Targets {sizes}: times as fast as each peer", joint(sizes))
    if "traced" in parts:
        rows = {str(sizes): traced(sizes) for sizes in [*SIZES[:2], (10,)]}
        ami.show("Times as long under jax.jit", pd.DataFrame(rows).T)
    if "chain" in parts:
        rows = {(m, t): one_chain(m, t) for m in (3, 10, 50) for t in (1000, 30_000, 1_000_000)}
        ami.show(
            "One chain, by states and frames: times as fast as the fastest", pd.DataFrame(rows).T
        )


if __name__ == "__main__":
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    main(sys.argv[1:] or ["joint", "sizes", "traced", "chain"])
