"""Belief propagation between the chains, for groups whose joint states are too many.

Each chain is solved exactly, with what the joint terms expect of the others' beliefs added to its
unary potentials. That leaves a graph of independent chains, which stands in for the coupled one.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..exact.independent import Independent
from ..graph import Graph
from ..results import BestPath, Expectations, Marginals, Method
from ..solver import Solver
from .messages import every_frame
from .search import searched_path

_SETTLED = 0.002  # The share of frames that may still change.


@dataclass(frozen=True)
class Approximate(Solver):
    """For a graph with a `Coupling`. Its log-likelihood is an estimate, and its path has no score.

    Attributes:
        sweeps: The most times that the beliefs are passed round.
        rounds: The most times that each chain's path is improved at the end of the search.
    """

    method = Method("belief propagation")

    sweeps: int = 4
    rounds: int = 6

    def stand_in(self, graph: Graph) -> Graph:
        """Independent chains with nearly the same marginals and log Z."""
        chains, messages, before = graph._replace(joint=None), np.zeros(1, np.float32), None
        for _ in range(self.sweeps):
            beliefs = Independent().marginals(chains).probs
            best = beliefs.argmax(-1)
            if before is not None and np.mean(best != before) < _SETTLED:
                break
            # A frame's own last message is taken out, or it would come back as evidence.
            beliefs *= np.exp(np.clip(-messages, -30, 30))
            beliefs /= beliefs.sum(-1, keepdims=True)
            messages, before = every_frame(graph, beliefs), best
            level = messages.max(-1, keepdims=True)
            level += np.log((beliefs * np.exp(messages - level)).sum(-1, keepdims=True).clip(1e-30))
            messages -= level
            # Each chain's message holds the whole joint potential, which must count only once.
            chains = chains._replace(unary=graph.unary + (messages + level / beliefs.shape[1]))
        return chains

    def best_path(self, graph: Graph) -> BestPath:
        return self._searched(graph, self.stand_in(graph))

    def marginals(self, graph: Graph) -> Marginals:
        return Independent().marginals(self.stand_in(graph))._replace(method=self.method)

    def decode(self, graph: Graph) -> tuple[BestPath, Marginals]:
        chains = self.stand_in(graph)
        marginals = Independent().marginals(chains)._replace(method=self.method)
        return self._searched(graph, chains), marginals

    def filtered(self, graph: Graph, leaving: NDArray | None = None) -> Marginals:
        raise ValueError("filtering needs the joint table, not a Coupling")

    def log_likelihood(self, graph: Graph) -> float:
        return Independent().log_likelihood(self.stand_in(graph))

    def expectations(self, graph: Graph) -> Expectations:
        return Independent().expectations(self.stand_in(graph))

    def sample(self, graph: Graph, count: int, seed: int) -> NDArray:
        return Independent().sample(self.stand_in(graph), count, seed)

    def _searched(self, graph: Graph, chains: Graph) -> BestPath:
        start = Independent().best_path(chains).path
        return BestPath(searched_path(graph, start, self.rounds), np.nan, self.method)
