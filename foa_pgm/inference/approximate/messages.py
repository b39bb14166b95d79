"""What the joint terms of a `Coupling` add to each chain, given beliefs about the others."""

from collections.abc import Sequence
from operator import methodcaller
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpy.typing import NDArray

from ..exact.lanes import MEMORY_LIMIT, TooLargeError, bucket
from ..graph import Coupling, Graph
from . import crowds

_CHUNK, _BATCH = 256, 32  # Frames.
SMALL_GROUP = 8  # Chains. The state of a larger group changes slowly, and is looked at less often.


def check_pairs(sizes: Sequence[int], tables: int) -> None:
    """Raise `TooLargeError` if a `Coupling` with so many tables of pairs cannot fit."""
    if (needed := 4 * bucket(tables) * (len(sizes) * max(sizes)) ** 2) > MEMORY_LIMIT:
        raise TooLargeError(
            f"the terms between {len(sizes)} chains of up to {max(sizes)} states would need about "
            f"{needed / 2**30:.3g} GiB, and the limit is {MEMORY_LIMIT // 2**30} GiB"
        )


def to_each(beliefs: Array, coupling: Coupling, code: Array) -> Array:
    """(K, M): the log expected potential if a person took a slot, given others' `beliefs`."""
    expect = crowds.exactly if len(beliefs) <= crowds.EXACT_PEOPLE else crowds.roughly
    result = expect(beliefs, coupling.targets, coupling.by_size[code])
    if coupling.pairs is not None:
        pairs = jnp.exp(coupling.pairs[code].clip(-60, 60))
        each = jnp.log(jnp.einsum("abij,bj->abi", pairs, beliefs))
        result += each.sum(1)
    return result


def every_frame(graph: Graph, beliefs: NDArray) -> NDArray:
    """`messages` for all frames. In a large group, neighbouring frames share one."""
    stride, frames = -(-beliefs.shape[1] // SMALL_GROUP), np.arange(len(beliefs))
    sampled = messages(graph, beliefs[::stride], frames[::stride])
    return sampled[((frames + stride // 2) // stride).clip(max=len(sampled) - 1)]


def messages(graph: Graph, beliefs: NDArray, frames: NDArray) -> NDArray:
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
        now = to_each(beliefs, coupling, code)
        if following is None:
            return now
        # The next step's normaliser is the same potential, expected after everyone's own move.
        goes_on, prior, transition_code, code = following
        matrix = weights[0] if len(weights) == 1 else weights[transition_code]
        prior = jax.nn.softmax(prior)
        total = jnp.einsum("kij,kj->ki", matrix, prior).clip(1e-30)
        moved = jnp.einsum("ki,kij->kj", beliefs / total, matrix) * prior
        later = to_each(moved, coupling, code)
        peak = later.max(1, keepdims=True)
        expected = jnp.einsum("kij,kj->ki", matrix, prior * jnp.exp(later - peak)) / total
        return now - goes_on * (jnp.log(expected.clip(1e-30)) + peak)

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
