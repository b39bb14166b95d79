"""What a factor is, and its kinds. docs/factors.md shows how to write one.

Shapes are for K people and C candidates.
"""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Protocol, Self, runtime_checkable

import jax
import numpy as np
import xarray as xr
from jax import Array
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, model_validator

from foa_pgm.data.meeting import has_angles

from .parameters import PerMeeting, check_parameters, parameters_of, with_default_roles
from .room import Room

REGISTRY: dict[str, type[Factor]] = {}

# Arrays, or any nesting of them in tuples and dicts, or None.
type Features = Any


class Factor(BaseModel):
    """An immutable term of the model. Fields marked `Learned` are parameters; others, settings.

    Subclass one of its kinds, which say what `log_potential` gives.

    Attributes:
        name: Needed only to tell two factors of one class apart.
        local: While a meeting is evaluated, its own values for each entry of `adapts()`.
        observes: The meeting's variables that it needs. Without one of them it adds nothing.
        optional: Those that it also explains, where the meeting has them.
        lookahead: Seconds of the future that its features use.
        history: Seconds of the past that they use, and that a live tracker keeps for them.
        trained: The fields that `learn` sets.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    observes: ClassVar[tuple[str, ...]] = ()
    optional: ClassVar[tuple[str, ...]] = ()
    lookahead: ClassVar[float] = 0.0
    history: ClassVar[float] = 30.0
    trained: ClassVar[tuple[str, ...]] = ()

    name: str = Field(default="", pattern=r"^\w*$", repr=False)
    local: dict[str, Any] = Field(default_factory=dict, exclude=True, repr=False)

    def features(self, meeting: xr.Dataset) -> Features:
        """What `log_potential` needs of each frame: NumPy arrays with time first, or None.

        The meeting comes at the model's step. Replace missing values here.
        """
        return None

    @abstractmethod
    def log_potential(self, x: Features, room: Room) -> Array:
        """The log-potential of one frame, in JAX, from that frame's features `x`."""

    def adapts(self) -> dict[str, PerMeeting]:
        """What is fitted to each meeting on its own, without labels if there are none."""
        return {}

    def learn(self, meetings: Sequence[xr.Dataset]) -> Self:
        """A copy with its `trained` fields set from meetings at the model's step, before EM."""
        return self

    def applies_to(self, meeting: xr.Dataset) -> bool:
        return all(name in meeting for name in self.observes)

    def replace(self, **values: object) -> Self:
        """A checked copy with other values."""
        return self.model_validate(dict(self) | values)

    @property
    def key(self) -> str:
        return self.name or type(self).__name__

    @model_validator(mode="before")
    @classmethod
    def _complete_roles(cls, given: object) -> object:
        return with_default_roles(cls, given) if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _check_parameters(self) -> Self:
        check_parameters(self)
        return self

    def __reduce_ex__(self, protocol: Any) -> str | tuple:
        # A plugin's class cannot be imported, but a worker that has run the plugin knows its name.
        if type(self).__module__ == "<run_path>":
            return _by_name, (type(self).__name__, dict(self))
        return super().__reduce_ex__(protocol)

    @classmethod
    def __pydantic_init_subclass__(cls, **_: object) -> None:
        """To JAX a factor is its parameters, so new values of them compile nothing."""

        def flatten(factor: Factor) -> tuple[list[dict], Any]:
            parameters = parameters_of(factor)
            return [parameters], {name: value for name, value in factor if name not in parameters}

        def unflatten(settings: Any, children: Any) -> Factor:
            return cls.model_construct(**settings, **children[0])

        jax.tree_util.register_pytree_node(cls, flatten, unflatten)
        is_abstract = getattr(cls.log_potential, "__isabstractmethod__", False)
        if not is_abstract and not cls.__name__.startswith("_"):
            REGISTRY[cls.__name__] = cls


def _by_name(name: str, fields: dict[str, object]) -> Factor:
    return REGISTRY[name].model_validate(fields)


class Observation(Factor):
    """Evidence: (K, C) log-likelihoods of what was measured, or 0 where nothing was.

    Attributes:
        interval: Seconds of measurement that count as one independent observation. Each frame is
            weighted by step / interval, so that evidence does not grow with the frame rate.
        density: Whether the likelihood integrates to one over the measurements.
    """

    density: ClassVar[bool] = True

    interval: PositiveFloat = 0.2

    def draw(self, target: NDArray, room: Room, random: np.random.Generator) -> dict[str, NDArray]:
        """For `simulate`: each measured variable, as (T, K) or (T, K, C), given the candidate
        that each person looks at in each frame, (T, K).
        """
        return {}


class HeadObservation(Observation):
    """Evidence from `head_angles`, for which gaze will do where a tracker gives no head pose."""

    def applies_to(self, meeting: xr.Dataset) -> bool:
        return has_angles(meeting) and all(n in meeting for n in self.observes if n != "pan")


class Unary(Factor):
    """A prior on each person's focus: (K, C)."""


class Transition(Factor):
    """A prior on each person's move into this frame: (K, C, C), from row to column."""


class Staged(Transition):
    """A transition that gives each target S hidden states: (K, C, S, C, S).

    Entry [k, i, a, j, b] is the move from stage a of a look at i to stage b of a look at j.
    """

    stages: int = Field(default=3, ge=1, le=32)


class Joint(Factor):
    """A prior on everyone's focus together: (C,) * K.

    Only its three special forms can be solved approximately.
    """


class Count(Joint):
    """(K,): a potential for each size, from 1 to K, of the largest group on one target."""


class Pairwise(Joint):
    """(K, K, C, C): entry [a, b, i, j] applies when a looks at i and b at j. Only a < b counts."""


class GroupChain(Joint):
    """A hidden chain of the group's own, whose R `states` each draw people's focus: (R, K, C)."""

    states: ClassVar[tuple[str, ...]]

    @abstractmethod
    def log_transition(self, room: Room) -> Array:
        """(R, R), from row to column."""


KINDS = Observation, Unary, Transition, Joint


# What a factor may do besides. It needs only to have the method.


@runtime_checkable
class Recalling(Protocol):
    def recall(self, memory: Features, x: Features, room: Room) -> tuple[Features, Features]:
        """In JAX: the next memory, and the features that `log_potential` will get.

        It is called for each frame in turn. Given an empty dict, it shows the memory's shape, which
        then starts as zeros.
        """


@runtime_checkable
class Limitable(Protocol):
    def limited(self, seconds: float) -> Factor:
        """A copy that looks no further ahead than this."""


@runtime_checkable
class Anchoring(Protocol):
    def anchors(self, meeting: xr.Dataset) -> NDArray | None:
        """(T, K): the candidates to hold the focus to while adapting, or -1 where it is free."""
