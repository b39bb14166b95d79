"""The questions that every solver answers."""

from abc import ABC, abstractmethod
from typing import ClassVar

from numpy.typing import NDArray

from .graph import Graph
from .results import BestPath, Expectations, Marginals, Method


class Solver(ABC):
    """One way to do inference. Its methods take what `Graph.checked` gives."""

    method: ClassVar[Method]

    @abstractmethod
    def best_path(self, graph: Graph) -> BestPath: ...

    @abstractmethod
    def marginals(self, graph: Graph) -> Marginals: ...

    @abstractmethod
    def filtered(self, graph: Graph, leaving: NDArray | None = None) -> Marginals: ...

    @abstractmethod
    def log_likelihood(self, graph: Graph) -> float: ...

    @abstractmethod
    def expectations(self, graph: Graph) -> Expectations: ...

    @abstractmethod
    def sample(self, graph: Graph, count: int, seed: int) -> NDArray: ...

    def decode(self, graph: Graph) -> tuple[BestPath, Marginals]:
        return self.best_path(graph), self.marginals(graph)
