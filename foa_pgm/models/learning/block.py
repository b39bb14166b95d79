"""Some factors' free parameters as one vector, and the potentials and gradients that it gives.

The vector holds deviations from the starting model, in standard deviations of their priors.
"""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ..graph.factor import Factor
from ..graph.parameters import Value, moved, parameters_of

# One of the functions in `graph.potentials`: from factors and their inputs to arrays.
type Build = Callable[[Sequence[Factor], Any], Any]


class Deviations(NamedTuple):
    """By factor and then by name: for all meetings together, and for this one alone."""

    shared: dict[str, dict[str, Value]]
    local: dict[str, dict[str, Any]]


class ParameterBlock:
    """The observation factors, or the priors. Of its `size` values, the `shared` come first."""

    def __init__(
        self, factors: Sequence[Factor], free: Collection[str], frames: xr.Dataset
    ) -> None:
        self.factors = factors
        self.active = [factor for factor in factors if factor.applies_to(frames)]
        shared = {
            factor.key: {
                name: jax.tree.map(lambda _: np.zeros(()), value)
                for name, value in parameters_of(factor).items()
                if f"{factor.key}.{name}" in free
            }
            for factor in factors
        }
        self._zeros = Deviations(shared, {f.key: local_zeros(f, frames) for f in self.active})
        self.shared = sum(leaf.size for leaf in jax.tree.leaves(shared))
        self.size = sum(leaf.size for leaf in jax.tree.leaves(self._zeros))

    def unravel(self, vector: NDArray) -> Deviations:
        leaves, tree = jax.tree.flatten(self._zeros)
        vector = vector.astype(jax.dtypes.canonicalize_dtype(float))
        pieces = np.split(vector, np.cumsum([leaf.size for leaf in leaves]))
        return jax.tree.unflatten(tree, map(np.reshape, pieces, map(np.shape, leaves)))

    def potentials(self, vector: NDArray, build: Build, inputs: object) -> Any:
        return _evaluate(build, self.unravel(vector), self.active, inputs)

    def expected_score(self, vector: NDArray, build: Build, inputs: object, counts: Any) -> NDArray:
        """The sum of the potentials times their `counts`, followed by its gradient."""
        arguments = build, self.unravel(vector), self.active, inputs, counts
        rows, gradient = jax.device_get(_expected_score(*arguments))
        value = sum(own.sum(dtype=float) for own in rows)
        return np.concatenate([value, *jax.tree.leaves(gradient)], axis=None, dtype=float)

    def values(self, vector: NDArray) -> dict[str, dict[str, Value]]:
        """The free parameters in their own units, by factor and then by name."""
        shared = self.unravel(vector).shared
        factors = [moved(factor, shared[factor.key], {}) for factor in self.factors]
        return {f.key: {name: getattr(f, name) for name in shared[f.key]} for f in factors}


def local_zeros(factor: Factor, frames: xr.Dataset) -> dict[str, NDArray]:
    """Each value that a factor adapts to this meeting, before it has."""
    shapes = {
        name: [frames.sizes[dim] for dim in own.dims] for name, own in factor.adapts().items()
    }
    return {name: np.zeros(shape) for name, shape in shapes.items()}


@partial(jax.jit, static_argnums=0)
def _evaluate(build: Build, deviations: Deviations, factors: list[Factor], inputs: object) -> Any:
    shared, local = deviations
    return build([moved(f, shared[f.key], local[f.key]) for f in factors], inputs)


@partial(jax.jit, static_argnums=0)
def _expected_score(
    build: Build, deviations: Deviations, factors: list[Factor], inputs: object, counts: Any
) -> tuple[list[jax.Array], Deviations]:
    """The sum is given row by row, to be finished in float64."""
    values, pull_back = jax.vjp(lambda at: _evaluate(build, at, factors, inputs), deviations)
    terms = jax.tree.map(lambda value, n: jnp.where(n != 0, n * value, 0), values, counts)
    rows = [term.reshape(len(term), -1).sum(1) for term in jax.tree.leaves(terms)]
    return rows, pull_back(counts)[0]
