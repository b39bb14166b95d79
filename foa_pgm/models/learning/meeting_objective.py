"""One meeting's share of the objective: log Z(data) - log Z(no data).

The data are the observations and any labels. Where each step is normalised, Z(no data) is one.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import jax
import numpy as np
from numpy.typing import NDArray

from foa_pgm import inference
from foa_pgm.errors import InputError

from ..graph import potentials
from ..graph.factor import Factor, Observation
from ..graph.meeting_graph import MeetingGraph
from ..graph.potentials import Priors, SampledSteps
from .block import ParameterBlock

EVIDENCE, PRIORS = 0, 1  # The places of the two blocks.
_SAMPLED_STEPS = 100_000


class Counts(NamedTuple):
    """What an E-step finds."""

    value: float
    expected: Priors  # In the shape of the potentials.
    steps: tuple[SampledSteps, NDArray] | None = None  # With their weights.


class MeetingObjective:
    """Its methods take a vector for each of its two `blocks`. With `clamp`, labels are data."""

    def __init__(
        self, factors: Sequence[Factor], free: Collection[str], graph: MeetingGraph, clamp: bool
    ) -> None:
        self.graph, frames = graph, graph.frames
        self._clamp = graph.clamp(frames["label"]) if clamp and "label" in frames else 0.0
        self.blocks = (
            ParameterBlock([f for f in factors if isinstance(f, Observation)], free, frames),
            ParameterBlock([f for f in factors if not isinstance(f, Observation)], free, frames),
        )
        self.learns_priors = self.blocks[PRIORS].size > 0
        if graph.is_approximate and self.learns_priors and not graph.per_step:
            raise InputError(
                "in a large group, priors can be fitted only if each step is normalised; "
                "freeze them, or use normalise: step"
            )
        self._fixed_priors: tuple[Priors, float] | None = None

    def arrays(self, vectors: Sequence[NDArray]) -> tuple[inference.Graph, float]:
        """The graph with its data, and its log Z(no data)."""
        evidence = self.blocks[EVIDENCE].potentials(
            vectors[EVIDENCE], potentials.evidence, self.graph.evidence_inputs
        )
        priors, log_z = self._fixed_priors or self._priors(vectors[PRIORS])
        self._fixed_priors = None if self.learns_priors else (priors, log_z)
        data = np.asarray(evidence)[: self.graph.length] + self._clamp
        return self.graph.arrays(priors, data), log_z

    def expect(self, vectors: Sequence[NDArray]) -> Counts:
        with self.graph.explaining():
            (arrays, log_z), solver, steps = self.arrays(vectors), self.graph.solver, None
            if isinstance(solver, inference.Approximate) and self.learns_priors:
                arrays, solver = solver.stand_in(arrays), inference.Independent()
                steps = self._sampled_steps(solver.sample(arrays, count=1, seed=0)[0])
            counts = _counts(solver, arrays, with_tables=self.learns_priors)
        return Counts(counts.value - log_z, counts.expected, steps)

    def score(self, place: int, vector: NDArray, counts: Counts) -> NDArray:
        """One block's expected objective, followed by its gradient."""
        block, graph = self.blocks[place], self.graph
        if not block.size:
            return np.zeros(1)
        if place == EVIDENCE:
            return block.expected_score(
                vector, potentials.evidence, graph.evidence_inputs, counts.expected.unary
            )
        score = block.expected_score(vector, potentials.priors, graph.prior_inputs, counts.expected)
        if counts.steps:
            score += block.expected_score(vector, potentials.pseudo_likelihood, *counts.steps)
        if not graph.per_step:
            # The gradient of log Z(no data) comes from the counts expected without data.
            priors = block.potentials(vector, potentials.priors, graph.prior_inputs)
            log_z, expected, _ = _counts(graph.solver, graph.arrays(priors), with_tables=True)
            unseen = block.expected_score(vector, potentials.priors, graph.prior_inputs, expected)
            score -= np.append(log_z, unseen[1:])
        return score

    def fitted(self, vectors: Sequence[NDArray]) -> list[Factor]:
        factors = []
        for block, vector in zip(self.blocks, vectors):
            values = jax.tree.map(lambda value: float(f"{value:.6g}"), block.values(vector))
            factors += [factor.replace(**values[factor.key]) for factor in block.factors]
        return factors

    def _priors(self, vector: NDArray) -> tuple[Priors, float]:
        block, graph = self.blocks[PRIORS], self.graph
        priors = block.potentials(vector, potentials.priors, graph.prior_inputs)
        if graph.is_approximate:
            coupling = block.potentials(vector, potentials.coupling, graph.prior_inputs)
            priors = priors._replace(joint=coupling)
        return priors, 0.0 if graph.per_step else graph.solver.log_likelihood(graph.arrays(priors))

    def _sampled_steps(self, path: NDArray) -> tuple[SampledSteps, NDArray]:
        """Steps of one drawn labelling, which stand in for the joint normaliser."""
        frames = np.arange(1, len(path))[:: 1 + path.size // _SAMPLED_STEPS]
        weight = (len(path) - 1) / max(1, len(frames))
        rows = self.graph.codes.rows[frames]
        steps = SampledSteps(self.graph.prior_inputs, rows, path[frames - 1], path[frames])
        return steps, np.full(steps.now.shape, weight, np.float32)


def _counts(solver: inference.Solver, arrays: inference.Graph, with_tables: bool) -> Counts:
    if with_tables:
        probs, transition, joint, log_total = solver.expectations(arrays)
    else:
        (probs, log_total, _), transition, joint = solver.marginals(arrays), None, None
    unary = np.pad(probs, [(0, inference.bucket(len(probs)) - len(probs)), (0, 0), (0, 0)])
    return Counts(log_total, Priors(*jax.device_put((unary, transition, joint))))
