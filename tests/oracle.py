"""Small random graphs, and their answers by enumerating every path."""

import itertools

import numpy as np
from scipy.special import softmax

from foa_pgm.inference import Graph


def random_graph(seed, frames, people, slots, joint=True, codes=1, scale=1.0, forbid=0.0):
    random = np.random.default_rng(seed)

    def table(*shape):
        return np.where(random.random(shape) < forbid, -np.inf, scale * random.normal(size=shape))

    return Graph(
        table(frames, people, slots),
        table(codes, people, slots, slots),
        table(codes, *(slots,) * people) if joint else None,
        random.integers(codes, size=frames),
        random.integers(codes, size=frames),
    )


def enumerate_paths(graph):
    frames, people, slots = graph.unary.shape
    paths = np.array(list(itertools.product(range(slots), repeat=frames * people)))
    paths = paths.reshape(-1, frames, people)
    scores = np.zeros(len(paths))
    for t, k in np.ndindex(frames, people):
        scores += graph.unary[t, k, paths[:, t, k]]
        if t:
            matrix = graph.transition[graph.transition_code[t], k]
            scores += matrix[paths[:, t - 1, k], paths[:, t, k]]
        if k == 0 and graph.joint is not None:
            scores += graph.joint[graph.joint_code[t]][tuple(paths[:, t].T)]
    return paths, scores


def enumerated_marginals(graph):
    paths, scores = enumerate_paths(graph)
    return np.tensordot(softmax(scores), np.eye(graph.unary.shape[2])[paths], 1)
