"""The hidden chains of a meeting, and what each of their states stands for.

Factors speak of K people and C candidates. Inference knows only N chains, padded to M states: one
chain for each person, and then any of the group's own. This is the map between the two.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from foa_pgm.errors import InputError
from foa_pgm.scene.scene import UNFOCUSED

from .factor import Factor, GroupChain, Staged
from .room import Room


class Group(NamedTuple):
    """A chain of the group's own: its factor's key, and the names of its states."""

    key: str
    names: tuple[str, ...]


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class StateSpace:
    """A person's states are the stages of their first target, then those of the next, and so on.

    Attributes:
        target: (K, M): the candidate that each of a person's states stands for; 0 in padding.
        shared: (N, M): the same where looks can be shared, and otherwise -1. Being unfocused
            together is not sharing a focus.
        sizes: How many states each chain has.
        stages: How many of a person's states stand for one target.
    """

    target: NDArray
    shared: NDArray
    sizes: tuple[int, ...] = field(metadata={"static": True})
    stages: int = field(metadata={"static": True})
    groups: tuple[Group, ...] = field(metadata={"static": True})

    @classmethod
    def of(cls, factors: Sequence[Factor], room: Room) -> Self:
        staged = [factor for factor in factors if isinstance(factor, Staged)]
        if len(staged) > 1:
            raise InputError(f"{staged[0].key} and {staged[1].key} both have stages; keep one")
        stages = staged[0].stages if staged else 1
        groups = tuple(Group(f.key, tuple(f.states)) for f in factors if isinstance(f, GroupChain))
        targets = [np.flatnonzero(own).repeat(stages) for own in room.allowed]
        sizes = (*map(len, targets), *(len(group.names) for group in groups))

        target = np.zeros((len(targets), max(sizes)), int)
        shared = np.full((len(sizes), max(sizes)), -1)
        for person, own in enumerate(targets):
            target[person, : len(own)] = own
            shared[person, : len(own)] = np.where(room.has_role(UNFOCUSED)[own], -1, own)
        return cls(target, shared, sizes, stages, groups)

    @property
    def people(self) -> int:
        return len(self.sizes) - len(self.groups)

    @property
    def filled(self) -> NDArray:
        """(N, M): the states that are not padding."""
        return np.arange(max(self.sizes)) < np.array(self.sizes)[:, None]

    def chain_of(self, key: str) -> int:
        return self.people + [group.key for group in self.groups].index(key)

    # From what factors give to the arrays of inference.

    def unary(self, values: Array) -> Array:
        """(K, C) as (N, M)."""
        return jnp.where(self.filled, self._padded(jnp.take_along_axis(values, self.target, 1)), 0)

    def possible[A: (NDArray, Array)](self, targets: A) -> A:
        """The states (..., N, M) that are left by the possible targets (..., K, C)."""
        own = targets[..., np.arange(self.people)[:, None], self.target]
        is_group = np.arange(len(self.sizes))[:, None] >= self.people
        rows = np.arange(len(self.sizes)).clip(max=self.people - 1)
        return (own[..., rows, :] | is_group) & self.filled

    def transition(self, values: Array) -> Array:
        """(K, C, C), or with stages (K, C, S, C, S), as (N, M, M)."""
        person = np.arange(self.people)[:, None, None]
        before, after = self.target[:, :, None], self.target[:, None]
        if values.ndim == 3:
            return self._padded(values[person, before, after])
        stage = np.arange(max(self.sizes)) % self.stages
        return self._padded(values[person, before, stage[:, None], after, stage])

    def group_transition(self, key: str, values: Array) -> Array:
        """(R, R) as (N, M, M)."""
        moves = jnp.zeros((*self.filled.shape, max(self.sizes)))
        return moves.at[self.chain_of(key), : len(values), : len(values)].set(values)

    def by_size(self, values: Array) -> Array:
        """(K,) as (N,)."""
        return jnp.pad(values, (0, len(self.groups)), "edge")

    def pairs(self, values: Array) -> Array:
        """(K, K, C, C) as (N, N, M, M), for both orders of each pair."""
        a, b, i, j = np.ogrid[: self.people, : self.people, : max(self.sizes), : max(self.sizes)]
        target = jnp.asarray(self.target)
        upper = jnp.where(a < b, values[a, b, target[a, i], target[b, j]], 0)
        return self._both_orders(jnp.pad(upper, [(0, len(self.groups))] * 2 + [(0, 0)] * 2))

    def group_pairs(self, key: str, values: Array) -> Array:
        """A group chain's (R, K, C) as `pairs`."""
        pairs = jnp.zeros((len(self.sizes), *self.filled.shape, max(self.sizes)))
        by_person = jax.vmap(self.unary, out_axes=1)(values)
        return self._both_orders(pairs.at[self.chain_of(key), :, : len(values)].set(by_person))

    def table(self, values: Array) -> Array:
        """(C,) * K as a table over joint states."""
        return values[*self._on_axes(self.target)]

    def table_of_sizes(self, by_size: Array) -> Array:
        return by_size[largest_group(self._on_axes(self.shared), jnp) - 1]

    def table_of_pairs(self, pairs: Array) -> Array:
        index = np.ix_(*map(range, self.sizes))
        terms = (pairs[a, b, index[a], index[b]] for b in range(len(index)) for a in range(b))
        return sum(terms, jnp.zeros(()))

    # From the answers of inference back to people and candidates.

    def targets(self, path: NDArray) -> NDArray:
        """States (..., N) as candidates (..., K)."""
        return self.target[np.arange(self.people), path[..., : self.people]]

    def by_candidate[A: (NDArray, Array)](self, probs: A, candidates: int) -> A:
        """(T, N, M) as (T, K, C), summed over stages."""
        stands_for = (self.target[..., None] == np.arange(candidates)).astype(probs.dtype)
        return (probs[:, : self.people].swapaxes(0, 1) @ stands_for).swapaxes(0, 1)

    def _padded(self, by_person: Array) -> Array:
        return jnp.pad(by_person, [(0, len(self.groups))] + [(0, 0)] * (by_person.ndim - 1))

    def _both_orders(self, pairs: Array) -> Array:
        pairs = jnp.where(self.filled[:, None, :, None] & self.filled[:, None], pairs, 0)
        return pairs + pairs.transpose(1, 0, 3, 2)

    def _on_axes(self, rows: NDArray) -> list[Array]:
        """Each chain's row without its padding, along that chain's axis of a joint table."""
        index = np.ix_(*map(range, self.sizes))
        return [jnp.asarray(row)[own] for row, own in zip(rows, index)]


def largest_group(targets: Sequence[Any], numpy: ModuleType) -> Any:
    """How many at most share one target. Each person's array broadcasts; -1 is never shared."""
    size = 1
    for one in targets:
        size = numpy.maximum(size, sum((one == other) & (one >= 0) for other in targets))
    return size
