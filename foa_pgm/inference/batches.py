"""Many graphs in one call, which is what keeps a GPU busy."""

from collections.abc import Sequence

import numpy as np

from .graph import Coupling, Graph
from .methods import solver_for
from .results import BestPath, Marginals


def decode_many(graphs: Sequence[Graph]) -> list[tuple[BestPath, Marginals]]:
    """The best path and marginals of each. Tables of one shape run together, with NaN totals."""
    graphs, batches = [Graph.checked(*graph) for graph in graphs], dict[tuple, list[int]]()
    for index, graph in enumerate(graphs):
        joint = index if isinstance(graph.joint, Coupling) else np.shape(graph.joint)[1:]
        batches.setdefault((graph.unary.shape[1:], joint), []).append(index)
    results = {}
    for indices in batches.values():
        own = [graphs[index] for index in indices]
        whole = own[0] if len(own) == 1 else _end_to_end(own)
        best, marginals = solver_for(whole).decode(whole)
        if len(own) > 1:
            best, marginals = best._replace(score=np.nan), marginals._replace(log_likelihood=np.nan)
        cuts = np.cumsum([len(graph.unary) for graph in own[:-1]], dtype=int)
        for index, path, probs in zip(
            indices, np.split(best.path, cuts), np.split(marginals.probs, cuts)
        ):
            results[index] = best._replace(path=path), marginals._replace(probs=probs)
    return [results[index] for index in range(len(graphs))]


def _end_to_end(graphs: list[Graph]) -> Graph:
    """Each is entered by a transition of zeros, which forgets the one before."""
    transitions, joints = [np.zeros_like(graphs[0].transition[:1])], list[np.ndarray]()
    transition_codes, joint_codes = [], []
    for graph in graphs:
        transition_codes += [[0], graph.transition_code[1:] + sum(map(len, transitions))]
        joint_codes.append(graph.joint_code + sum(map(len, joints)))
        transitions.append(graph.transition)
        joints += [] if graph.joint is None else [graph.joint]
    return Graph(
        np.concatenate([graph.unary for graph in graphs]),
        np.concatenate(transitions),
        np.concatenate(joints) if joints else None,
        np.concatenate(transition_codes),
        np.concatenate(joint_codes),
    )
