"""The three arithmetics that one recursion runs in."""

import math
from collections.abc import Callable, Iterable
from functools import cache, reduce
from typing import Any, NamedTuple, TypeGuard

import jax.numpy as jnp
from jax import Array, lax
from jax.nn import logsumexp

MOST_TERMS = 64  # Written out one by one, hundreds would take many minutes to compile.


class Semiring(NamedTuple):
    """`sum` takes separate terms: XLA vectorises those, but not a reduction over a short axis."""

    sum: Callable[[Iterable[Array]], Array]
    times: Callable[[Array, Array], Array]
    inverse: Callable[[Array], Array]
    from_log: Callable[[Array], Array]
    to_log: Callable[[Array], Array]
    to_linear: Callable[[Array], Array]
    one: float

    def agree(self, a: Array, b: Array) -> Array:
        """Equal up to rounding in every entry, however small."""
        number = jnp.finfo(a.dtype)
        floor = number.tiny * 1e3 if self is LINEAR else number.eps * 32
        return jnp.isclose(a, b, rtol=number.eps * 32, atol=floor)


def _is_long(terms: Iterable[Array]) -> TypeGuard[Array]:
    return isinstance(terms, Array) and len(terms) > MOST_TERMS


def largest(terms: Iterable[Array]) -> Array:
    return terms.max(0) if _is_long(terms) else reduce(jnp.maximum, terms)


def first_largest(terms: Iterable[Array]) -> Array:
    """The index of `largest`."""
    if _is_long(terms):
        index = lax.broadcasted_iota(jnp.int32, terms.shape, 0)
        return jnp.where(terms == terms.max(0), index, len(terms)).min(0)
    best, *others = terms
    index = jnp.zeros(best.shape, jnp.int32)
    for i, term in enumerate(others, 1):
        index, best = jnp.where(term > best, i, index), jnp.maximum(term, best)
    return index


def finite_or_zero(x: Array) -> Array:
    return jnp.where(x > -jnp.inf, x, 0)


def without_peak(tables: Any, axes: tuple[int, ...]) -> tuple[Any, Any]:
    """Each table less its largest entry, and those entries; in NumPy or in JAX."""
    peak = tables.max(axes, keepdims=True)
    peak = tables.__array_namespace__().where(peak > -math.inf, peak, 0)
    return tables - peak, peak.squeeze(axes)


def slot_peak(unary: Array) -> Array:
    """The largest of (..., M, L) over the slots, or 0 where all are forbidden."""
    return finite_or_zero(largest(jnp.moveaxis(unary, -2, 0)))


def _add(terms: Iterable[Array]) -> Array:
    return terms.sum(0) if _is_long(terms) else reduce(jnp.add, terms)


def _log_add(terms: Iterable[Array]) -> Array:
    if _is_long(terms):
        return logsumexp(terms, 0)
    terms = list(terms)
    peak = finite_or_zero(largest(terms))
    return peak + jnp.log(_add(jnp.exp(term - peak) for term in terms))


def _same(x: Array) -> Array:
    return x


# Inverting zero gives one, so that an impossible message stays impossible instead of becoming NaN.
MAX = Semiring(largest, jnp.add, lambda x: -finite_or_zero(x), _same, _same, jnp.exp, 0.0)
LOG = MAX._replace(sum=_log_add)
LINEAR = Semiring(
    _add, jnp.multiply, lambda x: 1 / jnp.where(x > 0, x, 1), jnp.exp, jnp.log, _same, 1.0
)


@cache
def headroom(dtype: Any, states: int) -> float:
    """The log of how far values that `LINEAR` flushed to zero could grow, and still not matter."""
    number = jnp.finfo(dtype)
    return math.log(100 * number.eps / states) - math.log(number.tiny)
