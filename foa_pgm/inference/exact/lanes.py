"""Time cut into lanes that run side by side, and the sweep that makes their seams exact.

One frame is too little work for a vector unit, so a sequence is cut into consecutive stretches,
which lie along the last axis of every array. Each lane is cut again into blocks. Only the message
that enters a block is kept; the rest is recomputed when needed, which bounds memory.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpy.typing import DTypeLike, NDArray

MEMORY_LIMIT = 4 * 2**30
_CHECKPOINT_BYTES = 2**23


class TooLargeError(MemoryError):
    """Exact inference would need more than `MEMORY_LIMIT` bytes."""


def bucket(size: int) -> int:
    """The next power of two: arrays padded to it share compiled code."""
    return 1 << (size - 1).bit_length()


def pad_to_bucket(array: NDArray) -> NDArray:
    """Repeat the last row until the number of rows is a bucket."""
    if len(array) == bucket(len(array)):
        return array
    filler = np.broadcast_to(array[-1], (bucket(len(array)) - len(array), *array.shape[1:]))
    return np.concatenate([array, filler])


def lanes_for(frames: int, on_cpu: int) -> int:
    """A GPU gets as many as leave each lane time to forget its guess."""
    if jax.default_backend() == "cpu":
        return on_cpu
    return max(on_cpu, min(1024, bucket(frames) // 512))


class Layout(NamedTuple):
    """Maps (frames, ...) to (blocks, frames of a block, ..., lanes) and back."""

    frames: int
    blocks: int
    block_length: int
    lanes: int

    @classmethod
    def choose(cls, frames: int, sizes: Sequence[int]) -> Layout:
        # With few slots, LLVM unrolls 16 lanes instead of vectorising them, at five times the cost.
        states, least = math.prod(sizes), 32 if min(sizes) <= 4 and len(sizes) > 1 else 16
        lanes = lanes_for(frames, least if states > 256 or frames <= 4096 else 64)
        # Longer blocks need fewer checkpoints; past the square root, they save no memory.
        needed = bucket(frames) * states * 4 // _CHECKPOINT_BYTES
        block_length = max(8, bucket(max(1, min(needed, math.isqrt(bucket(frames) // lanes)))))
        return cls(frames, -(-frames // (lanes * block_length)), block_length, lanes)

    @property
    def stored_blocks(self) -> int:
        """With padding, so that similar lengths, and all short ones, share compiled code."""
        return max(8, bucket(self.blocks))

    def split(self, array: Any, dtype: DTypeLike | None = None) -> Any:
        """Padding is zero."""
        if isinstance(array, Array):
            rows = self.split(np.arange(1, len(array) + 1, dtype=np.int32))
            return jnp.moveaxis(jnp.insert(array, 0, 0, axis=0)[rows], 2, -1)
        rest, each = array.shape[1:], self.blocks * self.block_length
        out = np.zeros(
            (self.stored_blocks * self.block_length, *rest, self.lanes), dtype or array.dtype
        )
        whole, left = divmod(len(array), each)
        lanes = out.transpose(-1, *range(out.ndim - 1))
        lanes[:whole, :each] = array[: whole * each].reshape(whole, each, *rest)
        lanes[whole : whole + 1, :left] = array[whole * each :]
        return out.reshape(-1, self.block_length, *out.shape[1:])

    def join[A: (NDArray, Array)](self, array: A) -> A:
        lanes = array[: self.blocks].transpose(-1, *range(array.ndim - 1))
        return lanes.reshape(-1, *lanes.shape[3:])[: self.frames]


def check_memory(frames: int, sizes: Sequence[int], tables: int = 1) -> None:
    """Raise `TooLargeError` if exact joint inference with so many joint tables cannot fit."""
    states, layout = math.prod(sizes), Layout.choose(frames, sizes)
    messages = layout.lanes * (2 * layout.stored_blocks + 4 * layout.block_length + 2 * len(sizes))
    needed = 4 * states * (messages + 4 * bucket(tables))
    if needed > MEMORY_LIMIT:
        raise TooLargeError(
            f"{len(sizes)} chains of up to {max(sizes)} states make {states:.3g} joint states; "
            f"exact inference over {frames} frames would need about {needed / 2**30:.3g} GiB, "
            f"and the limit is {MEMORY_LIMIT // 2**30} GiB"
        )


def sweep(
    advance: Callable[[Array, Any], tuple[Array, Any]],
    guess: Array,
    blocks: Any,
    count: Array,
    agree: Callable[[Array, Array], Array],
    reverse: bool = False,
) -> tuple[Array, Any]:
    """Pass a message through the first `count` blocks, as exactly as if there were one lane.

    Every lane starts from `guess`. After a lap, each takes over its neighbour's last message and
    starts again, until the messages `agree` with those of the lap before: from there on nothing
    would change. Chains forget, so that takes a few blocks; one that never forgets takes a lap
    for each lane.

    Returns:
        The message that enters each block, and the outputs of `advance` for each block.
    """

    def position(step: Array) -> Array:
        return count - 1 - step % count if reverse else step % count

    def take(index: Array | int) -> Any:
        return jax.tree.map(lambda array: array[index], blocks)

    def hand_over(message: Array) -> Array:
        if reverse:
            return jnp.concatenate([message[..., 1:], guess[..., -1:]], axis=-1)
        return jnp.concatenate([guess[..., :1], message[..., :-1]], axis=-1)

    def unsettled(state: Any) -> Array:
        step, _, settled, _ = state
        return ~settled & (step < count * guess.shape[-1])

    def visit(state: Any) -> Any:
        step, entering, _, kept = state
        index = position(step)
        message, output = advance(entering, take(index))
        kept = jax.tree.map(lambda whole, part: whole.at[index].set(part), kept, (entering, output))
        step += 1
        message = lax.cond(step % count == 0, hand_over, lambda same: same, message)
        settled = lax.cond(
            step >= count, lambda: agree(message, kept[0][position(step)]).all(), lambda: False
        )
        return step, message, settled, kept

    rows, advance = len(jax.tree.leaves(blocks)[0]), jax.jit(advance, inline=True)  # Traced once.
    shapes = jax.eval_shape(advance, guess, take(0))
    kept = jax.tree.map(lambda one: jnp.zeros((rows, *one.shape), one.dtype), shapes)
    return lax.while_loop(unsettled, visit, (jnp.zeros_like(count), guess, False, kept))[-1]
