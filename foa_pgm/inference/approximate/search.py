"""A local search for the best path of a graph with a `Coupling`."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..exact.independent import Independent
from ..graph import Graph
from .messages import SMALL_GROUP, every_frame, messages

_CROWDS = 12  # Targets. Of more, the most watched are tried.

# From everyone's path (T, K) to the joint terms' value for each slot, were one chain to take it.
type GivenPath = Callable[[NDArray], NDArray]


def searched_path(graph: Graph, start: NDArray, rounds: int) -> NDArray:
    """From `start`, each chain takes its best path given the others' paths.

    No one person can move a crowd. So a small group also starts from everyone watching each
    target, and keeps the best stretches of all those paths.
    """
    chains, targets = graph.unary.shape[1], np.asarray(graph.joint.targets)
    if chains > SMALL_GROUP:  # One person barely moves the rest, so all may change at once.
        return _improved(graph, start, lambda path: every_frame(graph, _certain(graph, path)), 1)

    given = _RememberedMessages(graph)
    paths = [_improved(graph, start, given, chains)]
    shared = np.setdiff1d(targets, -1)
    looked_at = targets[np.arange(chains), paths[0]].ravel()
    looks = np.bincount(looked_at + 1, minlength=targets.max() + 2)[shared + 1]
    for target in shared[np.argsort(-looks, kind="stable")[:_CROWDS]]:
        slots = targets == target
        crowd = np.where(slots.any(1), slots.argmax(1), paths[0])
        paths.append(_improved(graph, _improved(graph, crowd, given, 1), given, chains))
    path = _spliced(graph, paths, given)
    for _ in range(rounds):
        before, path = path, _improved(graph, path, given, chains)
        if (path == before).all():
            break
    return path


def _improved(graph: Graph, path: NDArray, given: GivenPath, turns: int) -> NDArray:
    """The chains change in so many `turns`, each to its best path given the others'."""
    path = path.copy()
    for turn in range(turns):
        own, unary = slice(turn, None, turns), given(path) + graph.unary
        part = graph._replace(unary=unary[:, own], transition=graph.transition[:, own], joint=None)
        path[:, own] = Independent().best_path(part).path
    return path


def _spliced(graph: Graph, paths: list[NDArray], given: GivenPath) -> NDArray:
    """The best labelling whose every frame is that of one of `paths`."""
    options, frames = np.stack(paths, 1), np.arange(len(graph.unary))
    unpaired = graph._replace(joint=graph.joint._replace(pairs=None))
    given_crowd = given if graph.joint.pairs is None else _RememberedMessages(unpaired)

    def score(path: NDArray) -> NDArray:
        # A crowd's potential is in every chain's message, and a pair's in two.
        crowd = given_crowd(path)
        terms = graph.unary + crowd / path.shape[1] + (given(path) - crowd) / 2
        return np.take_along_axis(terms, path[..., None], 2).sum((1, 2))

    code, before = graph.transition_code[:, None, None], np.roll(options, 1, axis=0)
    moves = sum(
        graph.transition[code, chain, before[:, :, None, chain], options[:, None, :, chain]]
        for chain in range(options.shape[2])
    )
    scores = np.stack([score(path) for path in paths], 1)
    choice = Graph.checked(scores[:, None], np.asarray(moves)[:, None], None, frames)
    return options[frames, Independent().best_path(choice).path[:, 0]]


class _RememberedMessages:
    """A search meets the same joint state in the same context over and over."""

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
            beliefs = _certain(self._graph, path[frames])
            self._known.update(zip(new, messages(self._graph, beliefs, frames)))
        by_run = np.array([self._known[key] for key in keys])
        return by_run.repeat(np.diff(starts, append=len(path)), 0)


def _certain(graph: Graph, path: NDArray) -> NDArray:
    return np.eye(graph.unary.shape[2], dtype=np.float32)[path]


def _as_bytes(rows: NDArray) -> NDArray:
    return np.ascontiguousarray(rows).view(f"V{rows[0].nbytes}")[:, 0]
