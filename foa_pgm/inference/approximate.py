"""Belief propagation between people's chains, for groups whose joint states are too many.

Each chain is solved exactly, with what the joint terms say of the others' beliefs added to its
unary potentials. That leaves a graph of independent chains, which stands in for the coupled one.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .coupling import Coupling, messages
from .graph import Graph

METHOD = "belief propagation"
_SWEEPS, _ROUNDS = 4, 6
_SETTLED = 0.002  # The share of frames that may still change.
_EVERY_FRAME = 8  # People. The state of a larger group changes slowly, and is looked at less often.


def stand_in(graph: Graph, marginals: Callable[[Graph], NDArray]) -> Graph:
    """Independent chains with nearly the same marginals and log Z."""
    alone, said, before = graph._replace(joint=None), np.zeros(1, np.float32), None
    for _ in range(_SWEEPS):
        beliefs = marginals(alone)
        best = beliefs.argmax(-1)
        if before is not None and np.mean(best != before) < _SETTLED:
            break
        # Without what this frame's own message said, which would otherwise come back as evidence.
        beliefs *= np.exp(np.clip(-said, -30, 30))
        beliefs /= beliefs.sum(-1, keepdims=True)
        said, before = _said(graph, beliefs), best
        level = said.max(-1, keepdims=True)
        level += np.log((beliefs * np.exp(said - level)).sum(-1, keepdims=True).clip(1e-30))
        said -= level
        # Everyone hears the whole potential, but it counts once.
        alone = alone._replace(unary=graph.unary + (said + level / beliefs.shape[1]))
    return alone


def best_path(graph: Graph, start: Graph, viterbi: Callable[[Graph], NDArray]) -> NDArray:
    """From the best paths of `start`, each person in turn answers the others' paths."""
    path, (people, slots) = viterbi(start), graph.unary.shape[1:]
    # In a large group one person barely moves the rest, so everyone may answer at once.
    turns = people if people <= _EVERY_FRAME else 1
    for _ in range(_ROUNDS if turns > 1 else 1):
        before = path.copy()
        for turn in range(turns):
            said = _said(graph, np.eye(slots, dtype=np.float32)[path])
            own = slice(turn, None, turns)
            said += graph.unary
            path[:, own] = viterbi(
                graph._replace(unary=said[:, own], transition=graph.transition[:, own], joint=None)
            )
        if (path == before).all():
            break
    return path


def _said(graph: Graph, beliefs: NDArray) -> NDArray:
    assert isinstance(graph.joint, Coupling)
    stride, codes = -(-beliefs.shape[1] // _EVERY_FRAME), (graph.transition_code, graph.joint_code)
    said = np.asarray(messages(beliefs, graph.transition, graph.joint, codes, stride))
    return said[((np.arange(len(beliefs)) + stride // 2) // stride).clip(max=len(said) - 1)]
