"""One meeting's term of the objective: log Z(data) - log Z(no data).

The data are the observations and any labels. Where each step is normalised, Z(no data) is one.
Parameters are held as deviations from the starting model, in standard deviations of their prior.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from foa_pgm import inference
from foa_pgm.errors import InputError

from ..graph import potentials
from ..graph.bound import Bound
from ..graph.factor import Factor, Observation
from ..graph.potentials import Priors

_SAMPLED_STEPS = 100_000


class Deviations(NamedTuple):
    """By factor and then by name: for all meetings together, and for this one alone."""

    shared: dict[str, dict[str, Any]]
    local: dict[str, dict[str, Any]]


class Counts(NamedTuple):
    """What an E-step finds."""

    value: float
    expected: Priors  # In the shape of the potentials.
    steps: Any = None  # With approximate inference: sampled steps, and their weights.


def _moved(factors: list[Factor], deviations: Deviations) -> list[Factor]:
    return [f.moved(deviations.shared[f.key], deviations.local[f.key]) for f in factors]


@partial(jax.jit, static_argnums=0)
def _evaluate(build: Callable, deviations: Deviations, factors: list[Factor], inputs: Any) -> Any:
    return build(_moved(factors, deviations), inputs)


@partial(jax.jit, static_argnums=0)
def _expected_score(
    build: Callable, deviations: Deviations, factors: list[Factor], inputs: Any, counts: Any
) -> tuple[list, Deviations]:
    """Potentials times their expected counts, row by row, and the gradient of the sum."""
    values, pull_back = jax.vjp(lambda d: build(_moved(factors, d), inputs), deviations)
    terms = jax.tree.map(lambda v, n: jnp.where(n != 0, n * v, 0), values, counts)
    rows = [term.reshape(len(term), -1).sum(1) for term in jax.tree.leaves(terms)]
    return rows, pull_back(counts)[0]


class Part:
    """The observation factors, or the priors. Its vector has the `shared` deviations first."""

    def __init__(
        self, build: Callable, factors: Sequence[Factor], free: set[str], meeting: Bound
    ) -> None:
        self.build, self.factors = build, factors
        self.inputs = meeting.evidence if build is potentials.evidence else meeting.context
        self.active = [factor for factor in factors if factor.applies_to(meeting.frames)]
        shared = {
            f.key: {
                name: jax.tree.map(lambda _: np.zeros(()), value)
                for name, value in f.parameters().items()
                if f"{f.key}.{name}" in free
            }
            for f in factors
        }
        local = {
            f.key: {
                name: np.zeros([meeting.frames.sizes[dim] for dim in own.dims])
                for name, own in f.adapts().items()
            }
            for f in self.active
        }
        self._zeros = Deviations(shared, local)
        self.shared, self.size = (
            sum(a.size for a in jax.tree.leaves(z)) for z in (shared, self._zeros)
        )

    def unravel(self, vector: NDArray) -> Deviations:
        leaves, tree = jax.tree.flatten(self._zeros)
        pieces = np.split(vector.astype(np.float32), np.cumsum([leaf.size for leaf in leaves]))
        return jax.tree.unflatten(tree, map(np.reshape, pieces, map(np.shape, leaves)))

    def potentials(self, vector: NDArray, build: Callable | None = None) -> Any:
        return _evaluate(build or self.build, self.unravel(vector), self.active, self.inputs)

    def expected_score(
        self, vector: NDArray, counts: Any, build: Callable | None = None, inputs: Any = None
    ) -> NDArray:
        """The expected sum of the potentials, followed by its gradient."""
        arguments = self.unravel(vector), self.active, inputs or self.inputs, counts
        terms, gradient = jax.device_get(_expected_score(build or self.build, *arguments))
        value = sum(term.sum(dtype=float) for term in terms)
        return np.concatenate([value, *jax.tree.leaves(gradient)], axis=None, dtype=float)

    def fitted(self, vector: NDArray) -> list[Factor]:
        shared, fitted = self.unravel(vector).shared, []
        for factor in self.factors:
            moved = factor.moved(shared[factor.key], {})
            values = {name: getattr(moved, name) for name in shared[factor.key]}
            fitted.append(factor.replace(**jax.tree.map(lambda v: float(f"{v:.6g}"), values)))
        return fitted


class Term:
    """Its methods take a vector for each of its two `parts`. With `clamp`, labels are data."""

    def __init__(
        self, factors: Sequence[Factor], free: set[str], meeting: Bound, clamp: bool
    ) -> None:
        self.meeting, has_labels = meeting, clamp and "label" in meeting.frames
        self._clamp = meeting.clamp(meeting.frames["label"]) if has_labels else 0.0
        self.parts = (
            Part(
                potentials.evidence,
                [f for f in factors if isinstance(f, Observation)],
                free,
                meeting,
            ),
            Part(
                potentials.priors,
                [f for f in factors if not isinstance(f, Observation)],
                free,
                meeting,
            ),
        )
        self._learns_priors, self._per_step = (
            self.parts[1].size > 0,
            meeting.context.steps is not None,
        )
        if meeting.approximate and self._learns_priors and not self._per_step:
            raise InputError(
                "in a large group, priors can be fitted only if each step is normalised; "
                "freeze them, or use normalise: step"
            )
        self._fixed: tuple[Priors, float] | None = None

    def graph(self, vectors: Sequence[NDArray]) -> tuple[inference.Graph, float]:
        """The graph with its data, and its log Z(no data)."""
        evidence = np.asarray(self.parts[0].potentials(vectors[0]))[: self.meeting.length]
        priors, log_z = self._fixed or self._prior(vectors[1])
        self._fixed = None if self._learns_priors else (priors, log_z)
        return self.meeting.graph(priors, evidence + self._clamp), log_z

    def expect(self, vectors: Sequence[NDArray]) -> Counts:
        with self.meeting.explaining():
            (graph, log_z), steps = self.graph(vectors), None
            if self.meeting.approximate and self._learns_priors:
                graph = inference.stand_in(graph)
                steps = self._sampled_steps(graph)
            value, expected, _ = _counts(graph, self._learns_priors)
        return Counts(value - log_z, expected, steps)

    def score(self, part: int, vector: NDArray, counts: Counts) -> NDArray:
        """One part's expected objective, followed by its gradient."""
        if part == 0:
            return self.parts[0].expected_score(vector, counts.expected.unary)
        priors = self.parts[1]
        if not self._learns_priors:
            return np.zeros(1)
        score = priors.expected_score(vector, counts.expected)
        if counts.steps:
            inputs, weights = counts.steps
            score += priors.expected_score(vector, weights, potentials.pseudo_likelihood, inputs)
        if not self._per_step:
            # The gradient of log Z(no data) comes from the counts expected without data.
            free = _counts(self.meeting.graph(priors.potentials(vector)), tables=True)
            score -= np.append(free.value, priors.expected_score(vector, free.expected)[1:])
        return score

    def fitted(self, vectors: Sequence[NDArray]) -> list[Factor]:
        return [factor for part, own in zip(self.parts, vectors) for factor in part.fitted(own)]

    def _prior(self, vector: NDArray) -> tuple[Priors, float]:
        priors = self.parts[1].potentials(vector)
        if self.meeting.approximate:
            priors = priors._replace(joint=self.parts[1].potentials(vector, potentials.coupling))
        return priors, 0.0 if self._per_step else inference.log_likelihood(
            *self.meeting.graph(priors)
        )

    def _sampled_steps(self, chains: inference.Graph) -> tuple[Any, NDArray]:
        """Steps of one drawn labelling, which stand in for the joint normaliser."""
        (path,), meeting = inference.sample(*chains), self.meeting
        rows = np.arange(1, len(path))[:: 1 + path.size // _SAMPLED_STEPS]
        weights = np.full(
            (len(rows), path.shape[1]), (len(path) - 1) / max(1, len(rows)), np.float32
        )
        return (meeting.context, meeting.codes[rows], (path[rows - 1], path[rows])), weights


def _counts(graph: inference.Graph, tables: bool) -> Counts:
    result: Any = (inference.expectations if tables else inference.marginals)(*graph)
    frames = len(result.probs)
    unary = np.pad(result.probs, [(0, inference.bucket(frames) - frames), (0, 0), (0, 0)])
    counts = [unary, None, None]
    if tables:
        joint = None if result.joint is None else result.joint.reshape(len(result.joint), -1)
        counts[1:] = result.transition, joint
    return Counts(result.log_likelihood, Priors(*jax.device_put(counts)))
