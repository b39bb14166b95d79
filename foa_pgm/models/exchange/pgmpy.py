"""To and from pgmpy, which is an extra."""

from typing import Any, Self

import jax.numpy as jnp
import numpy as np
import xarray as xr
from jax import Array
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, model_validator

from foa_pgm.errors import InputError, require, suggest

from ..adapted import Adapted
from ..graph.factor import Factor, Joint, Transition, Unary
from ..graph.room import Room

_MAX_VALUES = 20_000_000
_FOCUS, _PREVIOUS, _OF = "focus", "previous", "focus:"


def to_pgmpy(adapted: Adapted) -> Any:
    """The unrolled graph as a `FactorGraph`, with variables "PERSON@FRAME" and named states."""
    factors, models = (require(f"pgmpy.{m}", "pgmpy") for m in ("factors.discrete", "models"))
    graph, names = adapted.exact_graph, adapted.states
    tables = graph.transition[0].size + (0 if graph.joint is None else graph.joint[0].size)
    if len(graph.unary) * tables > _MAX_VALUES:
        raise InputError("too long to unroll; adapt a window, as meeting.sel(time=slice(60, 62))")
    result = models.FactorGraph()

    def add(scope: list[tuple[str, int]], log_values: NDArray) -> None:
        states = {f"{person}@{frame}": names[person] for person, frame in scope}
        values = np.exp(log_values[tuple(slice(len(s)) for s in states.values())], dtype=float)
        factor = factors.DiscreteFactor(list(states), values.shape, values, state_names=states)
        result.add_nodes_from([*states, factor])
        result.add_edges_from((variable, factor) for variable in states)
        result.add_factors(factor)

    for t, unary in enumerate(graph.unary):
        for k, person in enumerate(names):
            add([(person, t)], unary[k])
            if t:
                add([(person, t - 1), (person, t)], graph.transition[graph.transition_code[t], k])
        if graph.joint is not None:
            add([(person, t) for person in names], graph.joint[graph.joint_code[t]])
    return result


def from_pgmpy(factor: Any, name: str = "") -> Factor:
    """A `DiscreteFactor` or `TabularCPD` as a factor here. Its variables' names give its scope.

    "focus" is each person's focus, "previous" the one before, and "focus:Ann" one person's. Their
    states are names of targets, or roles. Any other variable is an input: "speaker" (a name, or
    "none"), or a variable of the meeting over time.
    """
    states = {str(v): tuple(map(str, factor.state_names[v])) for v in factor.variables}
    people = sum(variable.startswith(_OF) for variable in states)
    kind = TransitionTable if _PREVIOUS in states else JointTable if people > 1 else UnaryTable
    return kind(name=name, states=states, values=tuple(np.ravel(factor.values).tolist()))


class _Table(Factor):
    """Weights `values`, flat, over the variables of `states`."""

    states: dict[str, tuple[str, ...]]
    values: tuple[NonNegativeFloat, ...]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.values) != np.prod([len(states) for states in self.states.values()]):
            raise ValueError("`values` needs one entry for each combination of `states`")
        named = any(variable.startswith(_OF) for variable in self.states)
        if named == (_FOCUS in self.states) or (named and _PREVIOUS in self.states):
            raise ValueError("name the variables `focus` (and `previous`), or `focus:PERSON`")
        return self

    def applies_to(self, meeting: xr.Dataset) -> bool:
        return "speaker" not in self.states or "speaking" in meeting

    def features(self, meeting: xr.Dataset) -> dict[str, Any]:
        """For an input, each person's state; for a focus, each candidate's, and whose it is."""
        frames, people = meeting.sizes["time"], meeting["person"].values
        features: dict[str, Any] = {}
        for variable, states in self.states.items():
            if variable in (_FOCUS, _PREVIOUS) or variable.startswith(_OF):
                whose = people == variable[len(_OF) :] if _OF in variable else people == people
                if not whose.any():
                    raise InputError(f"{variable}: {suggest(variable[len(_OF) :], people)}")
                names = meeting["candidate"].values
                keys = np.where(np.isin(names, states), names, meeting["role"].values)
                keys = np.where(meeting["allowed"].values[whose].any(0), keys, states[0])
                arrays = self._indices(variable, keys), whose
                features[variable] = [np.broadcast_to(a, (frames, len(a))) for a in arrays]
            else:
                features[variable] = self._indices(variable, self._input(meeting, variable))
        return features

    def _input(self, meeting: xr.Dataset, variable: str) -> NDArray:
        if variable == "speaker" and variable not in meeting:
            speaking = meeting["speaking"]
            values = speaking.idxmax("candidate").where(speaking.max("candidate") >= 0.5, "none")
        elif variable in meeting:
            values = meeting[variable]
        else:
            raise InputError(f"{self.key} needs the meeting to have a variable {variable!r}")
        return values.broadcast_like(meeting["time"] * xr.ones_like(meeting["person"], int)).values

    def _indices(self, variable: str, keys: NDArray) -> NDArray:
        distinct, inverse = np.unique(keys.astype(str), return_inverse=True)
        if unknown := sorted(set(distinct.tolist()) - set(self.states[variable])):
            raise InputError(f"{self.key}: {variable} has no state for {unknown[0]!r}; add one")
        return np.array([self.states[variable].index(key) for key in distinct])[inverse]

    def _look_up(self, indices: dict[str, Any]) -> Array:
        shape = [len(states) for states in self.states.values()]
        return jnp.log(jnp.array(self.values)).reshape(shape)[tuple(map(indices.get, self.states))]


class UnaryTable(_Table, Unary):
    def log_potential(self, x: dict, room: Room) -> Array:
        (focus,) = (variable for variable in x if isinstance(x[variable], list))
        inputs = {variable: x[variable][:, None] for variable in x if variable != focus}
        return jnp.where(x[focus][1][:, None], self._look_up(inputs | {focus: x[focus][0]}), 0)


class TransitionTable(_Table, Transition):
    def log_potential(self, x: dict, room: Room) -> Array:
        inputs = {v: x[v][:, None, None] for v in x if v not in (_FOCUS, _PREVIOUS)}
        return self._look_up(inputs | {_PREVIOUS: x[_PREVIOUS][0][:, None], _FOCUS: x[_FOCUS][0]})


class JointTable(_Table, Joint):
    def log_potential(self, x: dict, room: Room) -> Array:
        def index(variable: str) -> Array:
            if not variable.startswith(_OF):
                return x[variable][0]
            states, whose = x[variable]
            each = jnp.ix_(*[states] * len(whose))
            return sum((own * is_theirs for own, is_theirs in zip(each, whose)), jnp.int32(0))

        return self._look_up({variable: index(variable) for variable in x})
