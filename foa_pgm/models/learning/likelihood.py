"""A meeting's log-likelihood as a pure function, for other libraries' optimisers and samplers."""

from collections.abc import Mapping

import jax
import jax.numpy as jnp
from jax import Array

from foa_pgm import inference
from foa_pgm.errors import InputError, suggest

from ..graph import potentials
from ..graph.factor import Factor
from ..graph.meeting_graph import MeetingGraph
from ..graph.parameters import Value, parameters_of
from .block import local_zeros


class LogLikelihood:
    """log Z(data) - log Z(no data), which works under `jax.jit`, `jax.vmap` and `jax.grad`.

    Call it with any of the `parameters`, as in {"Speaker.pull": 0.5}; the rest keep their values.

    Attributes:
        parameters: The model's values in their own units. Those that are adapted to each meeting,
            such as "HeadPose.offset", are there too, as zeros.
    """

    def __init__(self, graph: MeetingGraph, clamp: bool) -> None:
        self._graph, self._evidence_inputs = graph, graph.evidence_inputs
        self._clamp = graph.clamp(graph.frames["label"]) if clamp else 0.0
        self._compiled = jax.jit(self._evaluate)
        self.parameters: dict[str, Value] = {
            f"{factor.key}.{name}": jax.tree.map(lambda one: jnp.asarray(one, float), value)
            for factor in graph.factors
            for name, value in (parameters_of(factor) | local_zeros(factor, graph.frames)).items()
        }

    def __call__(self, parameters: Mapping[str, Value]) -> Array:
        if unknown := sorted(parameters.keys() - self.parameters.keys()):
            advice = suggest(unknown[0], self.parameters)
            raise InputError(f"this meeting's model has no parameter {unknown[0]!r}; {advice}")
        return self._compiled(self.parameters | dict(parameters))

    def _evaluate(self, values: Mapping[str, Value]) -> float:
        graph = self._graph
        factors = [_with_values(factor, values) for factor in graph.factors]
        priors = potentials.priors(factors, graph.prior_inputs)
        data = potentials.evidence(factors, self._evidence_inputs)[: graph.length] + self._clamp
        log_z = 0.0 if graph.per_step else inference.log_likelihood(*graph.arrays(priors))
        return inference.log_likelihood(*graph.arrays(priors, data)) - log_z


def _with_values(factor: Factor, values: Mapping[str, Value]) -> Factor:
    shared = {name: values[f"{factor.key}.{name}"] for name in parameters_of(factor)}
    local = {name: values[f"{factor.key}.{name}"] for name in factor.adapts()}
    return factor.model_copy(update=shared | {"local": local})
