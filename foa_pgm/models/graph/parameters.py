"""How a factor marks what can be learned, and what is done with those fields."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.special import logit

from .room import FALLBACK_ROLE

if TYPE_CHECKING:
    from .factor import Factor

# A number, a tuple of numbers, or a dict of either by role.
type Value = Any

_RANGES = {"real": (-np.inf, np.inf), "positive": (0, np.inf), "probability": (0, 1)}


@dataclass(frozen=True)
class Learned:
    """Marks a field as a parameter: a number, a tuple, or a dict of those by role.

    Fitting puts a normal prior on each number, or on its log or logit, centred on its value in the
    model that the fit starts from.

    Attributes:
        spread: That prior's standard deviation.
        above: A floor for a positive parameter.
    """

    spread: float = 1.0
    kind: Literal["real", "positive", "probability"] = "real"
    above: float = 0.0

    def moved(self, value: Array, deviation: Array) -> Array:
        """The value at `deviation` standard deviations of the prior."""
        shift = self.spread * deviation
        if self.kind == "positive":
            return self.above + (value - self.above) * jnp.exp(shift)
        if self.kind == "probability":
            return jnp.clip(jax.nn.sigmoid(logit(value) + shift), 1e-6, 1 - 1e-6)
        return value + shift

    def check(self, name: str, value: Value) -> None:
        low, high = _RANGES[self.kind]
        low = max(low, self.above) if self.kind == "positive" else low
        if not all(low < number < high for number in jax.tree.leaves(value)):
            limit = f"above {low:g}" if high == np.inf else f"between {low:g} and {high:g}"
            raise ValueError(f"{name} must be {limit}")


class PerMeeting(NamedTuple):
    """Values that are fitted afresh to every meeting, with a normal prior around zero.

    Attributes:
        dims: Dimensions of the meeting, such as ("person", "angle").
        spread: The prior's standard deviation.
        limit: Beyond this size, the user is warned that the scene does not fit the data.
    """

    dims: tuple[str, ...]
    spread: float
    limit: float = np.inf


Real = Annotated[float, Learned()]
Positive = Annotated[float, Learned(kind="positive")]
Probability = Annotated[float, Learned(kind="probability")]


def marks_of(kind: type[Factor]) -> dict[str, Learned]:
    return {
        name: mark
        for name, field in kind.model_fields.items()
        for mark in field.metadata
        if isinstance(mark, Learned)
    }


def parameters_of(factor: Factor) -> dict[str, Value]:
    return {name: getattr(factor, name) for name in marks_of(type(factor))}


def learned_fields(factor: Factor) -> list[str]:
    """Those that a fit sets, by EM or by `learn`."""
    return [*marks_of(type(factor)), *factor.trained]


def check_parameters(factor: Factor) -> None:
    for name, mark in marks_of(type(factor)).items():
        value = getattr(factor, name)
        mark.check(name, value)
        if isinstance(value, dict) and FALLBACK_ROLE not in value:
            raise ValueError(f"{name} needs an entry for {FALLBACK_ROLE!r}, the fallback role")


def with_default_roles(kind: type[Factor], given: dict[str, Value]) -> dict[str, Value]:
    """A table by role that is given in part is completed from the class's own."""
    defaults = {name: kind.model_fields[name].default for name in marks_of(kind)}
    return given | {
        name: default | given[name]
        for name, default in defaults.items()
        if isinstance(default, dict) and isinstance(given.get(name), dict)
    }


def with_roles[F: Factor](factor: F, roles: set[str], free: Collection[str]) -> F:
    """A copy whose `free` parameters by role have an entry to learn for each of `roles`."""
    tables = {
        name: table | {role: table[FALLBACK_ROLE] for role in sorted(roles - set(table))}
        for name, table in parameters_of(factor).items()
        if isinstance(table, dict) and f"{factor.key}.{name}" in free
    }
    return factor.replace(**tables)


def untrained[F: Factor](factor: F) -> F:
    """A copy with the same settings, and the class's own values, where it has any, for the rest."""
    fields = type(factor).model_fields
    forgotten = {name for name in learned_fields(factor) if not fields[name].is_required()}
    return factor.model_validate({name: value for name, value in factor if name not in forgotten})


def moved[F: Factor](factor: F, shared: Mapping[str, Value], local: Mapping[str, Array]) -> F:
    """A copy with values moved by so many standard deviations of their priors.

    It is unchecked, so that JAX can trace it.
    """
    marks = marks_of(type(factor))
    values = {
        name: jax.tree.map(marks[name].moved, getattr(factor, name), deviation)
        for name, deviation in shared.items()
    }
    local = {name: factor.adapts()[name].spread * value for name, value in local.items()}
    return factor.model_copy(update=values | {"local": local})
