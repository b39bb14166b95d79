"""The compiled passes over one person's chain. It has few states, so every message is kept.

Each task gives the log total of each block, then its output as (blocks, lanes, frames, ...).
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
from jax import Array, lax
from numpy.typing import NDArray

from ..compiling import as_one_function, kernel
from . import steps
from .lanes import bucket, lanes_for, sweep
from .semirings import LINEAR, MAX, MOST_TERMS, Semiring, finite_or_zero, first_largest, slot_peak

_BLOCK_LENGTH = 16
_LEAST_ROWS = 1024  # Shorter chains share compiled code.


class Plan(NamedTuple):
    task: Callable[[Passes], tuple[Array, ...]]
    ring: Semiring
    lanes: int

    @classmethod
    def choose(cls, task: Callable, ring: Semiring, frames: int) -> Self:
        # Short lanes need many laps to agree. Best paths merge sooner than filters forget.
        return cls(
            task, ring, lanes_for(frames, 64 if frames > 4096 else 32 if ring is MAX else 16)
        )

    def blocks(self, frames: int) -> int:
        return -(-frames // (self.lanes * _BLOCK_LENGTH))

    def rows(self, frames: int) -> int:
        """What the inputs are padded to."""
        return max(_LEAST_ROWS, bucket(self.blocks(frames)) * self.lanes * _BLOCK_LENGTH)

    def in_order[A: (NDArray, Array)](self, output: A, frames: int) -> A:
        """A task's output as (frames, ...)."""
        return output[: self.blocks(frames)].swapaxes(0, 1).reshape(-1, *output.shape[3:])[-frames:]


class _Step(NamedTuple):
    """What a pass knows in one frame. Messages are (M, lanes)."""

    before: Array  # The last frame's message, which sums to one.
    moves: Array
    predicted: Array
    after: Array  # With this frame's evidence.


class Passes:
    """The chain is `unary[:frames]`. Padding comes before it, so the last lane ends with it."""

    def __init__(
        self,
        plan: Plan,
        frames: Array,
        unary: Array,
        transition: Array,
        code: Array | None,
        noise: Array | None,
    ) -> None:
        self.ring, lanes, self.length = plan.ring, plan.lanes, _BLOCK_LENGTH
        self.frames, self.unary, self.code, self.noise = frames, unary, code, noise
        self.peaks = finite_or_zero(transition.max((1, 2)))
        self.transition = self.ring.from_log(transition - self.peaks[:, None, None])
        self.count = lax.div(frames - 1, jnp.int32(lanes * self.length)) + 1
        self.starts = frames - jnp.arange(lanes, 0, -1) * self.count * self.length
        self.blocks = jnp.arange(len(unary) // (lanes * self.length))

    def compiled(self, passes: Callable[[], Any]) -> Any:
        return as_one_function(passes) if self.unary.shape[1] <= MOST_TERMS else passes()

    def times(self, block: Array) -> Array:
        """(frames of a block, lanes)."""
        return self.starts + block * self.length + jnp.arange(self.length)[:, None]

    def moves(self, code: Array | None) -> Array:
        return self.transition[0, ..., None] if code is None else _at(self.transition, code)

    def scaled(self, x: Array) -> Array:
        return self.ring.times(x, self.ring.inverse(self.ring.sum(x)))

    def run(
        self,
        read: Callable[[_Step, Any], Any],
        given: Callable[[Array], Any] = lambda block: None,
        reverse: bool = False,
    ) -> tuple[Array, Any, Array]:
        """The totals, what `read` makes of each frame and its part of `given`, the last message."""
        ring = self.ring

        def step(carry: tuple[Array, Array], now: Any) -> Any:
            (message, mass), (evidence, code, fresh, extra) = carry, now
            moves, scale = self.moves(code), ring.inverse(mass)
            moved = steps.turn(ring, message, moves.swapaxes(0, 1) if reverse else moves)[0]
            predicted = jnp.where(fresh, ring.one, ring.times(moved, scale))
            after = ring.times(predicted, evidence)
            known, mass = (
                _Step(ring.times(message, scale), moves, predicted, after),
                ring.sum(after),
            )
            return (after, mass), (mass, read(known, extra))

        def advance(message: Array, block: Array) -> Any:
            times = self.times(block)
            unary = _at(self.unary, times)
            peak = slot_peak(unary)
            code = None if self.code is None else _at(self.code, times + reverse)
            fresh = times == self.frames - 1 if reverse else times <= 0
            (last, mass), (masses, outputs) = lax.scan(
                step,
                (message, jnp.full_like(message[0], ring.one)),
                (ring.from_log(unary - peak[:, None]), code, fresh, given(block)),
                reverse=reverse,
            )
            totals = ring.to_log(masses) + peak + ~fresh * self.peaks[0 if code is None else code]
            last = ring.times(last, ring.inverse(mass))
            return last, (jnp.where(times >= 0, totals, 0).sum(0), outputs, last)

        guess = jnp.full((self.unary.shape[1], len(self.starts)), ring.one, self.unary.dtype)
        _, kept = sweep(advance, guess, self.blocks, self.count, ring.agree, reverse)
        totals, outputs, last = kept
        return totals, outputs, last[self.count - 1]

    def smoothed(self, predicted: Array, keep: bool = False) -> tuple[Array, Any]:
        """Each frame's probabilities and, to `keep`, their ratio to the `predicted` messages."""
        ring = self.ring

        def meet(back: _Step, predicted: Array) -> Any:
            mass = ring.sum(ring.times(predicted, back.after))
            onward = ring.times(back.after, ring.inverse(mass))
            return ring.to_linear(ring.times(predicted, onward)), onward if keep else None

        return self.run(meet, lambda block: predicted[block], reverse=True)[1]


def _at(array: Array, index: Array) -> Array:
    """The rows at `index`, with its lanes last."""
    rows = array.at[index].get(mode="clip", wrap_negative_indices=False)
    return jnp.moveaxis(rows, index.ndim - 1, -1)


def _by_lane(blocks: Array) -> Array:
    return jnp.moveaxis(blocks, -1, 1)


def path(chain: Passes) -> tuple[Array, Array]:
    """The best path in `MAX`; a drawn one in the other semirings, with Gumbel noise."""
    ring, small = chain.ring, jnp.int8 if chain.unary.shape[1] < 128 else jnp.int32

    def noise(times: Array) -> Array | None:
        return None if chain.noise is None else _at(chain.noise, times)

    def choose(weights: Array, noise: Array | None) -> Array:
        return first_largest(ring.to_log(weights) + (0 if noise is None else noise[:, None]))

    def back(state: Array, pointers: Array) -> tuple[Array, Array]:
        if len(pointers) > MOST_TERMS:
            return jnp.take_along_axis(pointers, state[None], 0)[0].astype(jnp.int32), state
        return lax.select_n(state, *pointers).astype(jnp.int32), state

    def advance(state: Array, pointers: Array) -> tuple[Array, Array]:
        state, states = lax.scan(back, state, pointers, reverse=True)
        return state, states.T.astype(small)

    def trace() -> tuple[Array, Array]:
        totals, pointers, last = chain.run(
            lambda at, noise: choose(ring.times(at.before[:, None], at.moves), noise).astype(small),
            lambda block: noise(chain.times(block) - 1),
        )
        end = choose(last[:, None], noise(chain.frames[None] - 1))[0]
        return totals, sweep(advance, end, pointers, chain.count, jnp.equal, reverse=True)[1]

    return chain.compiled(trace)


def filtered(chain: Passes) -> tuple[Array, Array]:
    def read(known: _Step, _: None) -> Array:
        return chain.ring.to_linear(chain.scaled(known.after))

    totals, probs, _ = chain.compiled(lambda: chain.run(read))
    return totals, _by_lane(probs)


def marginals(chain: Passes) -> tuple[Array, Array]:
    def both_ways() -> tuple[Array, Array]:
        totals, predicted, _ = chain.run(lambda known, _: known.predicted)
        return totals, chain.smoothed(predicted)[0]

    totals, probs = chain.compiled(both_ways)
    return totals, _by_lane(probs)


def expectations(chain: Passes) -> tuple[Array, Array, Array]:
    """`marginals`, and the expected uses of each transition."""

    def both_ways() -> tuple[Array, ...]:
        totals, (before, predicted), _ = chain.run(lambda at, _: (at.before, at.predicted))
        return totals, before, *chain.smoothed(predicted, keep=True)

    totals, before, probs, onward = chain.compiled(both_ways)
    ring, probs = chain.ring, _by_lane(probs)
    if ring is LINEAR and chain.code is None:
        onward = jnp.where(jax.vmap(chain.times)(chain.blocks)[:, :, None] > 0, onward, 0)
        # Block by block, since one long float32 sum loses its small terms.
        pairs = jnp.einsum("bfil,bfjl->bij", before, onward, precision="highest")
        return totals, probs, lax.optimization_barrier(pairs).sum(0) * chain.transition

    def add_block(block: Array, counts: Array) -> Array:
        times = chain.times(block)
        code = jnp.zeros_like(times) if chain.code is None else _at(chain.code, times)
        ends = ring.times(before[block, :, :, None], onward[block, :, None])
        pairs = ring.to_linear(ring.times(jnp.moveaxis(ends, -1, 1), chain.transition[code]))
        # Summing a block on its own first keeps small terms from vanishing in a large total.
        own = jnp.zeros_like(counts).at[code].add(jnp.where(times[..., None, None] > 0, pairs, 0))
        return counts + lax.optimization_barrier(own)

    return totals, probs, lax.fori_loop(0, chain.count, add_block, jnp.zeros_like(chain.transition))


@kernel
def solve(plan: Plan, *arrays: Any) -> tuple[Array, ...]:
    return plan.task(Passes(plan, *arrays))
