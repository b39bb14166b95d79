"""The expected weight of the largest group on one target, where people choose independently.

Each function takes `beliefs` (K, M), the `targets` (K, M) of their slots, and log-weights `by_size`
(K,). It gives the log expected weight (K, M) if one person took one slot.
"""

import math
from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpy.typing import NDArray

EXACT_PEOPLE = 7  # They can be split into groups in 877 ways.
_LARGEST = 4  # Targets. Only those with most viewers can hold the largest group.


def exactly(beliefs: Array, targets: Array, by_size: Array) -> Array:
    """By inclusion and exclusion over the ways to split people into groups."""
    people, level = len(beliefs), by_size.max()
    groups, counts = _splits(people)
    weights = jnp.matmul(counts, jnp.exp(by_size - level), precision="highest")
    same = (targets[:, :, None, None] == targets) & (targets >= 0)

    def expected(beliefs: Array) -> Array:
        # For each bit mask, the chance that its people share a target. The last person is bit 0.
        together = [jnp.ones(1)]
        for first in reversed(range(people)):
            chance = beliefs[first][None]
            for other in reversed(range(first + 1, people)):
                joins = (same[first, :, other] * beliefs[other]).sum(-1)
                chance = jnp.concatenate([chance, chance * joins])
            together.append(chance.sum(-1))
        table = jnp.concatenate(together)
        return (weights * math.prod(table[column] for column in groups.T)).sum()

    # It is linear in each person's beliefs, so its gradient is its value for each of their slots.
    return jnp.log(jax.grad(expected)(beliefs).clip(1e-30)) + level


@cache
def _splits(people: int) -> tuple[NDArray, NDArray]:
    """Each split's groups as bit masks, and its coefficient in P(the largest group has n people).

    The chance that each group of a split shares a target counts coarser splits too. The factor
    that corrects for this is, for each group, a cumulant of "at most n people".
    """
    splits: list[list[int]] = [[]]
    for person in 1 << np.arange(people):
        splits = [
            [*groups[:i], sum(groups[i : i + 1]) + person, *groups[i + 1 :]]
            for groups in splits
            for i in range(len(groups) + 1)
        ]
    groups = np.array([[*one, *[0] * (people - len(one))] for one in splits])
    fits = np.arange(people + 1)[:, None] <= np.arange(1, people + 1)
    cumulants = np.ones(fits.shape)
    for size in range(1, people + 1):
        smaller = (
            math.comb(size - 1, i - 1) * cumulants[i] * fits[size - i] for i in range(1, size)
        )
        cumulants[size] = fits[size] - sum(smaller)
    return groups, np.diff(cumulants[np.bitwise_count(groups)].prod(1), prepend=0)


def roughly(beliefs: Array, targets: Array, by_size: Array) -> Array:
    """From the most watched targets, taking their audiences to be independent."""
    people, slots = beliefs.shape
    crowd = jnp.zeros(people * slots + 1).at[targets].add(beliefs * (targets >= 0))
    sizes, largest = lax.top_k(crowd, min(_LARGEST, people, slots))
    is_largest = targets == largest[:, None, None]
    there = (beliefs * is_largest).sum(-1).T  # (K, target)

    def count(counts: Array, person: Any) -> tuple[Array, None]:
        chance = (person[0] * person[1][:, None])[:, None]
        more = jnp.pad(counts[:, :-1], [(0, 0), (1, 0), (0, 0)], constant_values=1)
        return counts + chance * (more - counts), None

    # P(at least n others on the target), for each target, n from 1, and person.
    none = jnp.zeros((len(largest), people, people))
    others = lax.scan(count, none, (1 - jnp.eye(people), there))[0]
    joined = jnp.pad(others[:, :-1], [(0, 0), (1, 0), (0, 0)], constant_values=1)
    options = jnp.where(
        np.eye(len(largest), len(largest) + 1, dtype=bool)[..., None, None],
        joined[:, None],
        others[:, None],
    )
    at_least = (
        at_least_one(options, np.arange(1, people + 1)[:, None] <= people / 2).at[:, 0].set(1)
    )
    sized = (at_least - jnp.pad(at_least[:, 1:], [(0, 0), (0, 1), (0, 0)])).clip(0)
    # In a class the potentials span more than float32 does.
    level = by_size[jnp.round(sizes[0] - 1).astype(int).clip(0, people - 1)].clip(-1e4)
    expected = (sized * jnp.exp((by_size - level).clip(-60, 60))[:, None]).sum(1)
    values = jnp.log(expected.clip(1e-30)) + level
    return values[-1][:, None] + (is_largest * (values[:-1] - values[-1])[..., None]).sum(0)


def at_least_one(chances: Any, compatible: Any) -> Any:
    """P(any event on the first axis). They are independent if `compatible`, else disjoint."""
    total = chances[0]
    for chance in chances[1:]:
        total = total + chance - total * chance * compatible
    return total
