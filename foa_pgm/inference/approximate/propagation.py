"""Belief propagation between people's chains, for groups whose joint states are too many.

Each chain is solved exactly, with what the joint terms say of the others' beliefs added to its
unary potentials. That leaves a graph of independent chains, which stands in for the coupled one.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..graph import Graph
from .coupling import messages

METHOD = "belief propagation"
_SWEEPS, _ROUNDS = 4, 6
_CROWDS = 12  # Targets. Of more, the most watched are tried.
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
    """From the best paths of `start`, each person answers the others' paths.

    No one person can move a crowd. So a small group also starts from everyone watching each
    target, and keeps the best stretches of all those paths.
    """
    people, targets = graph.unary.shape[1], np.asarray(graph.joint.targets)
    is_large = people > _EVERY_FRAME
    hear = (lambda path: _said(graph, _certain(graph, path))) if is_large else _Hearing(graph)

    def answered(path: NDArray, turns: int) -> NDArray:
        path = path.copy()
        for turn in range(turns):
            own, said = slice(turn, None, turns), hear(path) + graph.unary
            path[:, own] = viterbi(
                graph._replace(unary=said[:, own], transition=graph.transition[:, own], joint=None)
            )
        return path

    if is_large:  # One person barely moves the rest, so all may answer at once.
        return answered(viterbi(start), turns=1)
    paths = [answered(viterbi(start), people)]
    shared = np.setdiff1d(targets, -1)
    looks = np.bincount(
        targets[np.arange(people), paths[0]].ravel() + 1, minlength=targets.max() + 2
    )
    for target in shared[np.argsort(-looks[shared + 1], kind="stable")[:_CROWDS]]:
        slots = targets == target
        crowd = np.where(slots.any(1), slots.argmax(1), paths[0])
        paths.append(answered(answered(crowd, turns=1), people))
    path = _spliced(graph, paths, hear, viterbi)
    for _ in range(_ROUNDS):
        before, path = path, answered(path, people)
        if (path == before).all():
            break
    return path


def _spliced(
    graph: Graph, paths: list[NDArray], hear: Callable, viterbi: Callable[[Graph], NDArray]
) -> NDArray:
    """The best labelling whose every frame is that of one of `paths`."""
    options, frames = np.stack(paths, 1), np.arange(len(graph.unary))
    unpaired = graph._replace(joint=graph.joint._replace(pairs=None))
    hear_crowd = hear if graph.joint.pairs is None else _Hearing(unpaired)

    def score(path: NDArray) -> NDArray:
        """Everyone hears the whole of a crowd's potential, and two people hear a pair's."""
        crowd = hear_crowd(path)
        terms = graph.unary + crowd / path.shape[1] + (hear(path) - crowd) / 2
        return np.take_along_axis(terms, path[..., None], 2).sum((1, 2))

    code, before = graph.transition_code[:, None, None], np.roll(options, 1, axis=0)
    moves = sum(
        graph.transition[code, person, before[:, :, None, person], options[:, None, :, person]]
        for person in range(options.shape[2])
    )
    scores = np.stack([score(path) for path in paths], 1)
    chosen = viterbi(Graph(scores[:, None], np.asarray(moves)[:, None], None, frames, frames))
    return options[frames, chosen[:, 0]]


class _Hearing:
    """`_said` for sure beliefs. A search meets the same state in the same context over and over."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._known: dict[bytes, NDArray] = {}
        frames, prior = len(graph.unary), graph.joint.prior
        own = [graph.transition_code, graph.joint_code]
        own += [] if prior is None else [np.reshape(prior, (frames, -1))]
        step = np.unique(_as_bytes(np.column_stack(own)), return_inverse=True)[1]
        self._context = np.column_stack([graph.joint_code, np.append(step[1:], -1)])

    def __call__(self, path: NDArray) -> NDArray:
        rows = _as_bytes(np.column_stack([self._context, path]))
        starts = np.flatnonzero(np.append(True, rows[1:] != rows[:-1]))
        keys = rows[starts].tolist()
        if new := {key: t for key, t in zip(keys, starts) if key not in self._known}:
            frames = np.array(list(new.values()))
            said = messages(self._graph, _certain(self._graph, path[frames]), frames)
            self._known.update(zip(new, said))
        said = np.array([self._known[key] for key in keys])
        return said.repeat(np.diff(starts, append=len(path)), 0)


def _certain(graph: Graph, path: NDArray) -> NDArray:
    return np.eye(graph.unary.shape[2], dtype=np.float32)[path]


def _as_bytes(rows: NDArray) -> NDArray:
    return np.ascontiguousarray(rows).view(f"V{rows[0].nbytes}")[:, 0]


def _said(graph: Graph, beliefs: NDArray) -> NDArray:
    stride, frames = -(-beliefs.shape[1] // _EVERY_FRAME), np.arange(len(beliefs))
    said = messages(graph, beliefs[::stride], frames[::stride])
    return said[((frames + stride // 2) // stride).clip(max=len(said) - 1)]
