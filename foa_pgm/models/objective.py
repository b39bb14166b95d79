"""The objective of a fit, and the two steps of EM that climb it.

    objective = Σ over meetings of (log Z(data) - log Z(no data)) + log prior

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
from scipy.optimize import minimize

from .. import inference
from ..errors import InputError
from . import potentials
from .bound import Bound
from .factor import Factor, Observation
from .potentials import Priors

# It also stops once a step adds less than `ftol` of the gain so far.
_M_STEP = {"maxiter": 60, "maxls": 8, "ftol": 2e-4, "maxcor": 30}
_SAMPLED_STEPS = 100_000


class Deviations(NamedTuple):
    """By factor and then by name: for all meetings together, and for each on its own."""

    shared: dict[str, dict[str, Any]]
    local: list[dict[str, dict[str, Any]]]


def _moved(factors: list[Factor], shared: dict, local: dict) -> list[Factor]:
    return [factor.moved(shared[factor.key], local[factor.key]) for factor in factors]


@partial(jax.jit, static_argnums=0)
def _evaluate(build: Callable, deviations: tuple, factors: list[Factor], inputs: Any) -> Any:
    return build(_moved(factors, *deviations), inputs)


@partial(jax.jit, static_argnums=0)
def _expected_score(
    build: Callable, deviations: tuple, factors: list[Factor], inputs: Any, counts: Any
) -> tuple[list, tuple]:
    """Potentials times their expected counts, row by row, and the gradient of the sum."""
    values, pull_back = jax.vjp(lambda d: build(_moved(factors, *d), inputs), deviations)
    terms = jax.tree.map(lambda v, n: jnp.where(n != 0, n * v, 0), values, counts)
    return [term.reshape(len(term), -1).sum(1) for term in jax.tree.leaves(terms)], pull_back(
        counts
    )[0]


class Part:
    """The observation factors, or the priors. Each M-step improves the two separately."""

    def __init__(
        self, build: Callable, factors: Sequence[Factor], free: set[str], meetings: Sequence[Bound]
    ) -> None:
        self.build, self.factors, self.meetings = build, factors, meetings
        self.inputs = [m.evidence if build is potentials.evidence else m.context for m in meetings]
        self.active = [[f for f in factors if f.applies_to(m.frames)] for m in meetings]
        shared = {
            f.key: {
                name: jax.tree.map(lambda _: np.zeros(()), value)
                for name, value in f.parameters().items()
                if f"{f.key}.{name}" in free
            }
            for f in factors
        }
        local = [
            {
                f.key: {
                    name: np.zeros([meeting.frames.sizes[dim] for dim in own.dims])
                    for name, own in f.adapts().items()
                }
                for f in active
            }
            for meeting, active in zip(meetings, self.active)
        ]
        self._leaves, self._tree = jax.tree.flatten(Deviations(shared, local))
        self.size = sum(leaf.size for leaf in self._leaves)

    def unravel(self, vector: NDArray) -> Deviations:
        pieces = np.split(vector.astype(np.float32), np.cumsum([a.size for a in self._leaves]))
        return jax.tree.unflatten(self._tree, map(np.reshape, pieces, map(np.shape, self._leaves)))

    def potentials(self, vector: NDArray, index: int, build: Callable | None = None) -> Any:
        shared, local = self.unravel(vector)
        arguments = (shared, local[index]), self.active[index], self.inputs[index]
        return _evaluate(build or self.build, *arguments)

    def expected_score(
        self,
        vector: NDArray,
        counts: Sequence[Any],
        build: Callable | None = None,
        inputs: Any = None,
    ) -> tuple[float, NDArray]:
        """The expected sum of the potentials in all meetings, and its gradient."""
        shared, local = self.unravel(vector)
        results = [
            _expected_score(build or self.build, (shared, own), *arguments)
            for own, *arguments in zip(local, self.active, inputs or self.inputs, counts)
        ]
        terms, gradients = zip(*jax.device_get(results))
        shared = jax.tree.map(lambda *parts: sum(parts), *(gradient[0] for gradient in gradients))
        leaves = jax.tree.leaves(Deviations(shared, [gradient[1] for gradient in gradients]))
        value = sum(term.sum(dtype=float) for term in jax.tree.leaves(terms))
        return value, np.concatenate([np.ravel(leaf) for leaf in leaves]).astype(float)

    def fitted(self, vector: NDArray) -> list[Factor]:
        shared, fitted = self.unravel(vector).shared, []
        for factor in self.factors:
            moved = factor.moved(shared[factor.key], {})
            values = {name: getattr(moved, name) for name in shared[factor.key]}
            fitted.append(factor.replace(**jax.tree.map(lambda v: float(f"{v:.6g}"), values)))
        return fitted


class Objective:
    """The objective over some meetings, as a function of one flat vector of deviations."""

    def __init__(
        self,
        factors: Sequence[Factor],
        free: set[str],
        meetings: Sequence[Bound],
        clamps: Sequence[NDArray | float],
    ) -> None:
        self.meetings, self.clamps = meetings, clamps
        observations = [f for f in factors if isinstance(f, Observation)]
        priors = [f for f in factors if not isinstance(f, Observation)]
        self.observations = Part(potentials.evidence, observations, free, meetings)
        self.priors = Part(potentials.priors, priors, free, meetings)
        self.start = np.zeros(self.observations.size + self.priors.size)
        self.approximate = any(meeting.approximate for meeting in meetings)
        if self.approximate and self.priors.size:
            if not all(meeting.approximate and meeting.context.steps for meeting in meetings):
                raise InputError(
                    "in a large group, priors can be fitted only if each step is normalised; "
                    "freeze them, or use normalise: step"
                )
        self._steps: list[Any] = []
        self._fixed: dict[int, tuple[Priors, float]] = {}

    def parts(self, vector: NDArray) -> list[tuple[Part, NDArray]]:
        return list(
            zip((self.observations, self.priors), np.split(vector, [self.observations.size]))
        )

    def graph(self, vector: NDArray, index: int) -> tuple[inference.Graph, float]:
        """One meeting's graph with its data, and its log Z(no data)."""
        (_, observed), (_, prior) = self.parts(vector)
        meeting = self.meetings[index]
        evidence = np.asarray(self.observations.potentials(observed, index))[: meeting.length]
        priors, log_z = self._fixed.get(index) or self._prior(prior, index)
        if not self.priors.size:
            self._fixed[index] = priors, log_z
        return meeting.graph(priors, evidence + self.clamps[index]), log_z

    def expect(self, vector: NDArray) -> tuple[float, list[Priors]]:
        """The objective, and each meeting's expected counts."""
        value, counts, self._steps = -vector @ vector / 2, [], []
        for index, meeting in enumerate(self.meetings):
            with meeting.explaining():
                graph, log_z = self.graph(vector, index)
                if meeting.approximate and self.priors.size:
                    graph = inference.stand_in(graph)
                    self._steps.append(_sampled_steps(meeting, graph))
                log_likelihood, own = _counts(graph, tables=self.priors.size > 0)
            value += log_likelihood - log_z
            counts.append(own)
        return float(value), counts

    def improve(self, vector: NDArray, counts: list[Priors]) -> NDArray:
        """A generalised M-step: some steps of L-BFGS on the expected objective."""
        (_, observed), (_, prior) = self.parts(vector)
        unary = [own.unary for own in counts]
        return np.concatenate(
            [
                _climb(partial(self.observations.expected_score, counts=unary), observed),
                _climb(partial(self._prior_score, counts=counts), prior),
            ]
        )

    def _prior(self, vector: NDArray, index: int) -> tuple[Priors, float]:
        meeting, priors = self.meetings[index], self.priors.potentials(vector, index)
        if meeting.approximate:
            priors = priors._replace(
                joint=self.priors.potentials(vector, index, potentials.coupling)
            )
        whole = meeting.context.steps is None
        return priors, inference.log_likelihood(*meeting.graph(priors)) if whole else 0.0

    def _prior_score(self, vector: NDArray, counts: list[Priors]) -> tuple[float, NDArray]:
        value, gradient = self.priors.expected_score(vector, counts)
        if self._steps:
            inputs, weights = zip(*self._steps)
            more = self.priors.expected_score(vector, weights, potentials.pseudo_likelihood, inputs)
            return value + more[0], gradient + more[1]
        if self.meetings[0].context.steps is None:
            # The gradient of log Z(no data) comes from the counts expected without data.
            graphs = (
                m.graph(self.priors.potentials(vector, i)) for i, m in enumerate(self.meetings)
            )
            log_z, free = zip(*(_counts(graph, tables=True) for graph in graphs))
            return value - sum(log_z), gradient - self.priors.expected_score(vector, free)[1]
        return value, gradient


def _sampled_steps(meeting: Bound, chains: inference.Graph) -> tuple[Any, NDArray]:
    """Steps of one drawn labelling, and their weights: they stand in for the joint normaliser."""
    (path,) = inference.sample(*chains)
    rows = np.arange(1, len(path))[:: 1 + len(path) * path.shape[1] // _SAMPLED_STEPS]
    weights = np.full((len(rows), path.shape[1]), (len(path) - 1) / max(1, len(rows)), np.float32)
    return (meeting.context, meeting.codes[rows], (path[rows - 1], path[rows])), weights


def _counts(graph: inference.Graph, tables: bool) -> tuple[float, Priors]:
    """log Z, and the expected counts in the shape of the potentials."""
    result: Any = (inference.expectations if tables else inference.marginals)(*graph)
    frames = len(result.probs)
    unary = np.pad(result.probs, [(0, inference.bucket(frames) - frames), (0, 0), (0, 0)])
    counts = [unary, None, None]
    if tables:
        joint = None if result.joint is None else result.joint.reshape(len(result.joint), -1)
        counts[1:] = result.transition, joint
    return result.log_likelihood, Priors(*jax.device_put(counts))


def _climb(score: Callable[[NDArray], tuple[float, NDArray]], start: NDArray) -> NDArray:
    """A vector at which `score` plus the log prior is no lower than at `start`."""
    if not start.size:
        return start
    baseline = score(start)[0] - start @ start / 2

    def loss(vector: NDArray) -> tuple[float, NDArray]:
        try:
            value, gradient = score(vector)
        except inference.NotFiniteError:
            return np.inf, vector
        return baseline + vector @ vector / 2 - value, vector - gradient

    return minimize(loss, start, jac=True, method="L-BFGS-B", options=_M_STEP).x
