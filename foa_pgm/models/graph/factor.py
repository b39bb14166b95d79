"""The kinds of factor. docs/factors.md shows how to write one."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import jax
import jax.numpy as jnp
import xarray as xr
from jax import Array
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, model_validator

from foa_pgm.data.meeting import has_angles

from .parameters import Learned, PerMeeting
from .room import FALLBACK_ROLE, Room, group_sizes

REGISTRY: dict[str, type[Factor]] = {}


class Factor(BaseModel):
    """An immutable term of the model. Fields marked `Learned` are parameters; others, settings.

    Attributes:
        name: Needed only to tell two factors of one class apart.
        local: While a meeting is evaluated, its own values for each entry of `adapts()`.
        observes: The meeting's variables that it needs. Without one of them it adds nothing.
        optional: Those that it also explains, where the meeting has them.
        lookahead: Seconds of the future that its features use.
        history: Seconds of the past that they use, and that a live tracker keeps for them.
        trained: The fields that `learn` sets.
        storable: Whether a model file can hold its fields.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    observes: ClassVar[tuple[str, ...]] = ()
    optional: ClassVar[tuple[str, ...]] = ()
    lookahead: ClassVar[float] = 0.0
    history: ClassVar[float] = 30.0
    trained: ClassVar[tuple[str, ...]] = ()
    storable: ClassVar[bool] = True

    name: str = Field(default="", pattern=r"^\w*$", repr=False)
    local: dict[str, Any] = Field(default_factory=dict, exclude=True, repr=False)

    def features(self, meeting: xr.Dataset) -> Any:
        """What `log_potential` needs of each frame: NumPy arrays with time first, or None.

        The meeting comes at the model's step. Replace missing values here.
        """
        return None

    def recall(self, memory: Any, x: Any, room: Room) -> tuple[Any, Any]:
        """Optional, in JAX: the next memory, and the features that `log_potential` will get.

        It is called for each frame in turn. Given an empty dict, it shows the memory's shape, which
        then starts as zeros.
        """
        return memory, x

    def limited(self, seconds: float) -> Self:
        """A copy that looks no further ahead than this, if it can."""
        return self

    def for_group(self, people: int) -> Sequence[Factor]:
        """The factors that do this one's job for so many people."""
        return [self]

    @abstractmethod
    def log_potential(self, x: Any, room: Room) -> Array:
        """The log-potential of one frame, in JAX, from that frame's features `x`."""

    def adapts(self) -> dict[str, PerMeeting]:
        """What is fitted to each meeting on its own, without labels if there are none."""
        return {}

    def learn(self, meetings: Sequence[xr.Dataset]) -> Self:
        """A copy with its `trained` fields set from meetings at the model's step, before EM."""
        return self

    def untrained(self) -> Self:
        """A copy with the same settings, and the class's own values for all that is learned."""
        forgotten = {*self.learned(), *self.trained}
        return type(self)(**{name: value for name, value in self if name not in forgotten})

    @property
    def key(self) -> str:
        return self.name or type(self).__name__

    @property
    def needed_history(self) -> float:
        return 0 if type(self).features is Factor.features else self.history

    def applies_to(self, meeting: xr.Dataset) -> bool:
        return all(name in meeting for name in self.observes)

    @classmethod
    def learned(cls) -> dict[str, Learned]:
        return {
            name: mark
            for name, field in cls.model_fields.items()
            for mark in field.metadata
            if isinstance(mark, Learned)
        }

    def parameters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.learned()}

    def replace(self, **values: Any) -> Self:
        """A checked copy with other values."""
        return type(self)(**dict(self) | values)

    def with_roles(self, roles: set[str], free: set[str]) -> Self:
        """A copy whose free parameters by role have an entry to learn for each of `roles`."""
        return self.replace(
            **{
                name: table | {role: table[FALLBACK_ROLE] for role in sorted(roles - set(table))}
                for name, table in self.parameters().items()
                if isinstance(table, dict) and f"{self.key}.{name}" in free
            }
        )

    def moved(self, deviations: Mapping[str, Any], local: Mapping[str, Array]) -> Self:
        """A copy with parameters moved along their priors; unchecked, so that JAX can trace it."""
        marks = self.learned()
        values = {
            name: jax.tree.map(marks[name].moved, getattr(self, name), deviation)
            for name, deviation in deviations.items()
        }
        local = {name: self.adapts()[name].spread * value for name, value in local.items()}
        return self.model_copy(update=values | {"local": local})

    def __reduce_ex__(self, protocol: Any) -> Any:
        # A plugin's class cannot be imported, but a worker that has run the plugin knows its name.
        if type(self).__module__ == "<run_path>":
            return _by_name, (type(self).__name__, dict(self))
        return super().__reduce_ex__(protocol)

    @model_validator(mode="before")
    @classmethod
    def _complete_roles(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        defaults = {name: cls.model_fields[name].default for name in cls.learned()}
        return given | {
            name: default | given[name]
            for name, default in defaults.items()
            if isinstance(default, dict) and isinstance(given.get(name), dict)
        }

    @model_validator(mode="after")
    def _check_parameters(self) -> Self:
        for name, mark in self.learned().items():
            value = getattr(self, name)
            mark.check(name, value)
            if isinstance(value, dict) and FALLBACK_ROLE not in value:
                raise ValueError(f"{name} needs an entry for {FALLBACK_ROLE!r}, the fallback role")
        return self

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        def flatten(factor: Factor) -> tuple[list, Any]:
            parameters = factor.parameters()
            return [parameters], {k: v for k, v in factor if k not in parameters}

        def unflatten(settings: Any, children: Any) -> Factor:
            return cls.model_construct(**settings, **children[0])

        jax.tree_util.register_pytree_node(cls, flatten, unflatten)
        if not cls.__name__.startswith("_") and not getattr(
            cls.log_potential, "__isabstractmethod__", False
        ):
            REGISTRY[cls.__name__] = cls


def _by_name(name: str, fields: dict[str, Any]) -> Factor:
    return REGISTRY[name](**fields)


class Observation(Factor):
    """Evidence: (K, C) log-likelihoods of what was measured, or 0 where nothing was.

    Attributes:
        interval: Seconds of measurement that count as one independent observation. Each frame is
            weighted by step / interval, so that evidence does not grow with the frame rate.
        density: Whether the likelihood integrates to one over the measurements.
    """

    density: ClassVar[bool] = True

    interval: PositiveFloat = 0.2


class HeadObservation(Observation):
    """Evidence from `head_angles`, for which gaze will do where a tracker gives no head pose."""

    def applies_to(self, meeting: xr.Dataset) -> bool:
        return has_angles(meeting) and all(n in meeting for n in self.observes if n != "pan")


class Unary(Factor):
    """A prior on each person's focus: (K, C)."""


class Transition(Factor):
    """A prior on each person's move into this frame: (K, C, C), from row to column."""


class Joint(Factor):
    """A prior on everyone's focus together, in a form from which its table is derived."""

    @abstractmethod
    def table(self, x: Any, room: Room) -> Array:
        """The log-potential (M,) * K over slots."""


class Count(Joint):
    """(K,): a potential for each size, from 1 to K, of the largest group on one target."""

    def table(self, x: Any, room: Room) -> Array:
        by_size = jnp.broadcast_to(self.log_potential(x, room), len(room.own))
        return jnp.append(0, by_size)[group_sizes(room.shared_targets(), room.filled, jnp)]


class Pairwise(Joint):
    """(K, K, C, C): entry [a, b, i, j] applies when a looks at i and b at j. Only a < b counts."""

    def by_slots(self, x: Any, room: Room) -> Array:
        """(K, K, M, M), for both orders of each pair."""
        people, candidates = room.allowed.shape
        pairs = jnp.broadcast_to(
            self.log_potential(x, room), (people, people, candidates, candidates)
        )
        a, b, i, j = jnp.ogrid[:people, :people, : room.slots.shape[1], : room.slots.shape[1]]
        slots = jnp.asarray(room.slots)
        upper = jnp.where(a < b, pairs[a, b, slots[a, i], slots[b, j]], 0)
        return upper + upper.transpose(1, 0, 3, 2)

    def table(self, x: Any, room: Room) -> Array:
        pairs, (people, slots) = self.by_slots(x, room), room.slots.shape
        chosen = jnp.meshgrid(*[jnp.arange(slots)] * people, indexing="ij", sparse=True)
        return sum(
            (pairs[a, b, chosen[a], chosen[b]] for b in range(people) for a in range(b)),
            jnp.zeros((slots,) * people),
        )
