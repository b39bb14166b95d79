"""Joint terms without their table, and what they say to each person given the others."""

from operator import methodcaller
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpy.typing import NDArray

from . import crowds

_CHUNK, _BATCH = 256, 32  # Frames.


class Coupling(NamedTuple):
    """Log-potentials over K people with M slots, for each of the D values of `joint_code`.

    Attributes:
        targets: (K, M): which target each slot stands for; -1 where looks are never shared.
        by_size: (D, K): for each size, from 1, of the largest group on one target.
        pairs: (D, K, K, M, M), with [a, b] the transpose of [b, a] and 0 where a is b; or None.
        prior: (T, K, M), to normalise each step over joint states, given the state before. It is
            the priors' part of `unary`, which already holds each person's own normaliser.
    """

    targets: Any
    by_size: Any
    pairs: Any = None
    prior: Any = None


def _to_each(beliefs: Array, coupling: Coupling, code: Array) -> Array:
    """(K, M): the log expected potential if a person took a slot, given others' `beliefs`."""
    expect = crowds.exactly if len(beliefs) <= crowds.EXACT_PEOPLE else crowds.roughly
    result = expect(beliefs, coupling.targets, coupling.by_size[code])
    if coupling.pairs is not None:
        pairs = jnp.exp(coupling.pairs[code].clip(-60, 60))
        each = jnp.log(jnp.einsum("abij,bj->abi", pairs, beliefs))
        result += each.sum(1)
    return result


def messages(graph: Any, beliefs: NDArray, frames: NDArray) -> NDArray:
    """What the joint terms of N `frames` add to each person's slots, given `beliefs` (N, K, M)."""
    coupling, after = graph.joint, np.minimum(frames + 1, len(graph.unary) - 1)
    following = None
    if coupling.prior is not None:
        inputs = coupling.prior, graph.transition_code, graph.joint_code
        following = after > frames, *(np.asarray(array)[after] for array in inputs)
    each, tables = (beliefs, graph.joint_code[frames], following), coupling._replace(prior=None)
    # Chunks of one size share compiled code.
    chunks = np.arange(0, len(frames), _CHUNK)[:, None] + np.arange(_CHUNK)
    parts = [
        _messages(
            graph.transition, tables, jax.tree.map(methodcaller("take", rows, 0, mode="clip"), each)
        )
        for rows in chunks
    ]
    return np.concatenate(parts)[: len(frames)]


@jax.jit
def _messages(transition: Array, coupling: Coupling, frames: Any) -> Array:
    weights = jnp.exp(transition - transition.max((2, 3), keepdims=True))

    def frame(inputs: Any) -> Array:
        beliefs, code, following = inputs
        said = _to_each(beliefs, coupling, code)
        if following is None:
            return said
        # The next step's normaliser is the same potential, expected after everyone's own move.
        goes_on, prior, transition_code, code = following
        matrix = weights[0] if len(weights) == 1 else weights[transition_code]
        prior = jax.nn.softmax(prior)
        total = jnp.einsum("kij,kj->ki", matrix, prior).clip(1e-30)
        moved = jnp.einsum("ki,kij->kj", beliefs / total, matrix) * prior
        later = _to_each(moved, coupling, code)
        peak = later.max(1, keepdims=True)
        expected = jnp.einsum("kij,kj->ki", matrix, prior * jnp.exp(later - peak)) / total
        return said - goes_on * (jnp.log(expected.clip(1e-30)) + peak)

    return lax.map(frame, frames, batch_size=_BATCH)


def given_others(path: Array, coupling: Coupling, joint_code: Array) -> Array:
    """(T, K, M): the joint log-potential if a person took a slot, the others keeping `path`."""
    people = jnp.arange(path.shape[1])

    def frame(slots: Array, code: Array) -> Array:
        chosen = coupling.targets[people, slots]
        same = (chosen[:, None] == chosen) & (chosen >= 0)
        rest = jnp.where(jnp.eye(len(people)), 0, same.sum(1) - same).max(1)
        shares = (
            (coupling.targets[..., None] == chosen)
            & (chosen >= 0)
            & (people[:, None, None] != people)
        )
        values = coupling.by_size[code][jnp.maximum(shares.sum(-1) + 1, rest[:, None]) - 1]
        if coupling.pairs is not None:
            values += coupling.pairs[code][:, people, :, slots].sum(0)
        return values

    return jax.vmap(frame)(path, joint_code)
