"""The compiled passes over joint states, in lanes. Only checkpoints of the messages are kept."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpy.typing import NDArray

from ..compiling import kept, kernel
from . import steps
from .lanes import Layout, sweep
from .semirings import Semiring, slot_peak


class Inputs(NamedTuple):
    """What varies with time, each as (blocks, frames of a block, ..., lanes)."""

    unary: Any
    transition_code: Any  # None where there is one table.
    joint_code: Any
    fresh: Any  # The frame ignores its past: it is the first, or is padding.
    real: Any  # The frame is answered for: it is neither padding nor overlap.


class Problem(NamedTuple):
    inputs: Inputs
    used_blocks: Any
    sizes: steps.Sizes
    transition: Any  # (C, K, M, M). For plain probabilities, at most 0.
    joint: Any  # (D, S), likewise.

    @classmethod
    def of(
        cls,
        layout: Layout,
        sizes: steps.Sizes,
        unary: NDArray,
        tables: Sequence[NDArray],
        codes: Sequence[NDArray],
        own: slice | None = None,
    ) -> Self:
        """`tables` and `codes` are the transition's, then the joint's. It answers for `own`."""
        fresh, real = np.zeros((2, layout.lanes * layout.blocks * layout.block_length), bool)
        fresh[0] = fresh[len(unary) :] = True
        real[own or slice(len(unary))] = True
        used = [
            layout.split(code) if len(table) > 1 else None for code, table in zip(codes, tables)
        ]
        inputs = Inputs(
            layout.split(unary, tables[0].dtype), *used, *map(layout.split, (fresh, real))
        )
        return cls(inputs, np.int32(layout.blocks), sizes, *tables)


class Trail(NamedTuple):
    """What the forward pass leaves behind, from which any block can be replayed."""

    checkpoint: Array  # The message entering the block.
    log_mass: Array  # Each frame's normaliser, once the unary's peak is taken out.


class _Chain:
    """A problem in one semiring."""

    def __init__(self, ring: Semiring, problem: Problem) -> None:
        self.ring, self.inputs, self.count = ring, problem.inputs, problem.used_blocks
        self.transition, self.joint = map(ring.from_log, (problem.transition, problem.joint))
        *_, self.slots, lanes = self.inputs.unary.shape
        self.sizes = problem.sizes
        flat = jnp.full((self.joint.shape[1], lanes), ring.one, self.joint.dtype)
        self.uniform = self.over(flat, self.total(flat))

    def frames(self, block: Inputs, log_mass: Array | None = None) -> steps.Frame:
        """A block's potentials. With its normalisers divided out, messages need no rescaling."""
        unary = block.unary - slot_peak(block.unary)[:, :, None]
        if log_mass is not None:
            unary = unary.at[:, 0].add(-log_mass[:, None])
        transition = _look_up(self.transition, block.transition_code, len(unary))
        joint, unary = _look_up(self.joint, block.joint_code, len(unary)), self.ring.from_log(unary)
        transition = jnp.where(block.fresh[:, None, None, None], self.ring.one, transition)
        moves = self.ring.times(transition, unary[:, :, None])
        return steps.Frame(self.sizes, transition, moves, joint)

    def replay(
        self, block: Inputs, trail: Trail, entering: bool = False
    ) -> tuple[Array, Array, steps.Frame]:
        """A block's last message; each frame's, or the one `entering` it; and their potentials."""

        def step(before: Array, frame: steps.Frame) -> tuple[Array, Array]:
            alpha = steps.forward(self.ring, before, frame)[0]
            return alpha, before if entering else alpha

        frames = self.frames(block, trail.log_mass)
        return *lax.scan(step, trail.checkpoint, frames), frames

    def total(self, x: Array) -> Array:
        return steps.total(self.ring, x, self.sizes)

    def over(self, x: Array, mass: Array) -> Array:
        return self.ring.times(x, kept(self.ring.inverse(mass), x))

    def matched(self, beta: Array, alpha: Array) -> Array:
        """`beta` scaled so that its product with `alpha` is the posterior."""
        return self.over(beta, self.total(self.ring.times(alpha, beta)))

    def marginals(self, x: Array) -> Array:
        return steps.person_marginals(self.ring.to_linear(x), self.sizes, self.slots)


def _look_up(tables: Array, code: Array | None, frames: int) -> Array:
    if code is None:
        return jnp.broadcast_to(tables[..., None], (frames, *tables.shape[1:], 1))
    return jnp.moveaxis(tables[code], 1, -1)


@kernel
def filter_forward(
    ring: Semiring, problem: Problem, readout: Array | None
) -> tuple[Trail, Array, Array | None]:
    """The trail, each block's log total and least log mass, and with a `readout` probabilities.

    `readout` (D, S) holds log-weights that apply to a frame's probabilities but are not passed on.
    """
    chain = _Chain(ring, problem)

    def step(carry: tuple[Array, Array], now: tuple[steps.Frame, Any]) -> tuple[Any, Any]:
        (alpha, mass), (frame, weights) = carry, now
        # Rescaling one person's moves saves a pass over the joint states.
        frame = frame._replace(moves=frame.moves.at[0].set(chain.over(frame.moves[0], mass)))
        alpha = steps.forward(ring, alpha, frame)[0]
        mass = chain.total(alpha)
        probs = (
            None
            if weights is None
            else chain.marginals(ring.times(chain.over(alpha, mass), weights))
        )
        return (alpha, mass), (ring.to_log(mass), probs)

    def advance(alpha: Array, block: Inputs) -> tuple[Array, Any]:
        weights = (
            None
            if readout is None
            else ring.from_log(_look_up(readout, block.joint_code, len(block.real)))
        )
        start = alpha, jnp.full_like(alpha[0], ring.one)
        last, (log_mass, probs) = lax.scan(step, start, (chain.frames(block), weights))
        alpha = chain.over(*last)
        totals = jnp.where(block.real, log_mass + slot_peak(block.unary).sum(1), 0).sum(0)
        return alpha, (
            log_mass,
            probs,
            jnp.stack([totals, jnp.where(block.real, log_mass, 0).min(0)]),
        )

    checkpoints, (log_mass, probs, summary) = sweep(
        advance, chain.uniform, chain.inputs, chain.count, ring.agree
    )
    return Trail(checkpoints, log_mass), summary, probs


@kernel
def trace_back(
    ring: Semiring, problem: Problem, trail: Trail, noise: Array | None
) -> tuple[Array, Array]:
    """The message into each block, and the best or a sampled path.

    The message is each person's column of the next transition.
    """
    chain = _Chain(ring, problem)
    free = jnp.full_like(chain.inputs.unary[0, 0], ring.one)

    def step(onward: Array, now: Any) -> tuple[Array, Array]:
        alpha, frame, noise = now
        state = steps.choose(
            ring, chain.sizes, alpha, onward, jnp.zeros_like(free) if noise is None else noise
        )
        onward = jnp.take_along_axis(frame.transition, state[:, None, None], axis=2)[:, :, 0]
        return onward, state

    def advance(onward: Array, block: Any) -> tuple[Array, Array]:
        inputs, trail, noise = block
        return lax.scan(step, onward, (*chain.replay(inputs, trail)[1:], noise), reverse=True)

    blocks = chain.inputs, trail, noise
    return sweep(advance, free, blocks, chain.count, jnp.equal, reverse=True)


@kernel
def smooth(ring: Semiring, problem: Problem, trail: Trail) -> tuple[Array, Array]:
    """The backward message entering each block, and each person's marginals."""
    chain = _Chain(ring, problem)

    def step(beta: Array, now: tuple[Array, steps.Frame]) -> tuple[Array, Array]:
        alpha, frame = now
        return steps.backward(ring, beta, frame), chain.marginals(ring.times(alpha, beta))

    def advance(beta: Array, block: tuple[Inputs, Trail]) -> tuple[Array, Array]:
        last, alphas, frames = chain.replay(*block)
        beta, probs = lax.scan(step, chain.matched(beta, last), (alphas, frames), reverse=True)
        return chain.over(beta, chain.total(beta)), probs

    blocks = chain.inputs, trail
    return sweep(advance, chain.uniform, blocks, chain.count, ring.agree, reverse=True)


@kernel
def count_uses(ring: Semiring, problem: Problem, trail: Trail, betas: Array) -> tuple[Array, Array]:
    """The expected number of uses of each transition and joint entry."""
    chain = _Chain(ring, problem)

    def step(carry: tuple[Array, Array], now: tuple[Array, steps.Frame, Array]) -> tuple[Any, Any]:
        (beta, so_far), (previous, frame, real) = carry, now
        alpha, turns = steps.forward(ring, previous, frame)
        earlier, pairs = steps.pair_marginals(ring, turns, beta, frame)
        states = ring.to_linear(ring.times(alpha, beta)) * real
        if chain.inputs.joint_code is None:
            return (earlier, so_far + states), (pairs, None)
        return (earlier, so_far), (pairs, states)

    def tally(counts: Array, code: Array | None, weights: Array) -> Array:
        if code is None:
            return counts + weights.sum((0, -1))
        # Summing a block on its own first keeps small terms from vanishing in a large total.
        block = jnp.zeros_like(counts).at[code].add(jnp.moveaxis(weights, -1, 1))
        return counts + lax.optimization_barrier(block)

    def add_block(index: Array, counts: tuple[Array, Array]) -> tuple[Array, Array]:
        block, start, beta = jax.tree.map(lambda a: a[index], (chain.inputs, trail, betas))
        last, previous, frames = chain.replay(block, start, entering=True)
        carry, each = (
            (chain.matched(beta, last), jnp.zeros_like(beta)),
            (previous, frames, block.real * 1.0),
        )
        (_, summed), (pairs, states) = lax.scan(step, carry, each, reverse=True)
        moved = block.real & ~block.fresh
        moves = tally(
            counts[0], block.transition_code, jnp.where(moved[:, None, None, None], pairs, 0)
        )
        return moves, tally(counts[1], block.joint_code, summed[None] if states is None else states)

    zeros = jnp.zeros_like(chain.transition), jnp.zeros_like(chain.joint)
    return lax.fori_loop(0, chain.count, add_block, zeros)
