"""The compiled passes over a whole sequence in lanes."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from . import steps
from .lanes import sweep
from .semirings import LINEAR, Semiring, finite_or_zero, largest

COMPILER_OPTIONS: dict[str, Any] = {
    # A frame's operations last microseconds; handing them to other threads doubles their cost.
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
    "xla_cpu_prefer_vector_width": 512,
    "xla_cpu_enable_fast_min_max": True,
}
if jax.__version_info__ < (0, 11):
    # There the default emitter leaves a person's turn unvectorised, which is 15 times slower.
    COMPILER_OPTIONS["xla_cpu_use_fusion_emitters"] = False
_kernel = partial(jax.jit, static_argnums=0, compiler_options=COMPILER_OPTIONS)


class Inputs(NamedTuple):
    """What varies with time, each as (blocks, frames of a block, ..., lanes)."""

    unary: Array
    transition_code: Array
    joint_code: Array
    fresh: Array  # The frame ignores its past: it starts a chain, or is padding.
    real: Array  # The frame is not padding.


class Problem(NamedTuple):
    inputs: Inputs
    used_blocks: Array
    transition: Array  # (C, K, M, M), at most 0.
    joint: Array  # (D, S), at most 0.


class Trail(NamedTuple):
    """What the forward pass leaves behind, from which any block can be replayed."""

    checkpoint: Array  # The message entering the block.
    log_mass: Array  # Each frame's normaliser, once the unary's peak is taken out.


class _Chain:
    """A problem in one semiring."""

    def __init__(self, ring: Semiring, problem: Problem) -> None:
        self.ring, self.inputs, self.count = ring, problem.inputs, problem.used_blocks
        self.transition, self.joint = map(ring.from_log, (problem.transition, problem.joint))
        *_, self.people, self.slots, lanes = self.inputs.unary.shape
        flat = jnp.full((self.joint.shape[1], lanes), ring.one, self.joint.dtype)
        self.uniform = self.over(flat, self.total(flat))

    def frames(self, block: Inputs, log_mass: Array | None = None) -> steps.Frame:
        """A block's potentials. With its normalisers divided out, messages need no rescaling."""
        unary = block.unary - _peak(block.unary)[:, :, None]
        if log_mass is not None:
            unary = unary.at[:, 0].add(-log_mass[:, None])
        transition = _look_up(self.transition, block.transition_code)
        transition = jnp.where(block.fresh[:, None, None, None], self.ring.one, transition)
        moves = self.ring.times(transition, self.ring.from_log(unary)[:, :, None])
        return steps.Frame(transition, moves, _look_up(self.joint, block.joint_code))

    def replay(self, block: Inputs, trail: Trail) -> tuple[Array, steps.Frame]:
        """The filtered message and the potentials of each frame of a block."""

        def step(alpha: Array, frame: steps.Frame) -> tuple[Array, Array]:
            alpha = steps.forward(self.ring, alpha, frame)[0]
            return alpha, alpha

        frames = self.frames(block, trail.log_mass)
        return lax.scan(step, trail.checkpoint, frames)[1], frames

    def total(self, x: Array) -> Array:
        return steps.total(self.ring, x, self.slots)

    def over(self, x: Array, mass: Array) -> Array:
        return self.ring.times(x, self.ring.inverse(mass))

    def matched(self, beta: Array, alpha: Array) -> Array:
        """`beta` scaled so that its product with `alpha` is the posterior."""
        return self.over(beta, self.total(self.ring.times(alpha, beta)))

    def marginals(self, x: Array) -> Array:
        return steps.person_marginals(self.ring.to_linear(x), self.people, self.slots)

    def agree(self, a: Array, b: Array) -> Array:
        """Equal up to rounding in every entry, however small."""
        number = jnp.finfo(a.dtype)
        floor = number.tiny * 1e3 if self.ring is LINEAR else number.eps * 32
        return jnp.isclose(a, b, rtol=number.eps * 32, atol=floor)


def _peak(unary: Array) -> Array:
    return finite_or_zero(largest(jnp.moveaxis(unary, -2, 0)))


def _look_up(tables: Array, code: Array) -> Array:
    if len(tables) == 1:
        return jnp.broadcast_to(tables[..., None], (len(code), *tables.shape[1:], 1))
    return jnp.moveaxis(tables[code], 1, -1)


@_kernel
def filter_forward(
    ring: Semiring, problem: Problem, readout: Array | None
) -> tuple[Trail, Array, Array | None]:
    """The trail, each frame's sum of unary peaks, and with a `readout` the probabilities.

    `readout` (D, S) holds log-weights that apply to a frame's probabilities but are not passed on.
    """
    chain = _Chain(ring, problem)

    def step(alpha: Array, now: tuple[steps.Frame, Array | None]) -> tuple[Array, Any]:
        frame, weights = now
        alpha = steps.forward(ring, alpha, frame)[0]
        mass = chain.total(alpha)
        alpha = chain.over(alpha, mass)
        probs = None if weights is None else chain.marginals(ring.times(alpha, weights))
        return alpha, (ring.to_log(mass), probs)

    def advance(alpha: Array, block: Inputs) -> tuple[Array, Any]:
        weights = None if readout is None else ring.from_log(_look_up(readout, block.joint_code))
        alpha, outputs = lax.scan(step, alpha, (chain.frames(block), weights))
        return alpha, (*outputs, _peak(block.unary).sum(1))

    checkpoints, (log_mass, probs, peaks) = sweep(
        advance, chain.uniform, chain.inputs, chain.count, chain.agree
    )
    return Trail(checkpoints, log_mass), peaks, probs


@_kernel
def trace_back(ring: Semiring, problem: Problem, trail: Trail, noise: Array | None) -> Array:
    """The best or a sampled path. The message is each person's column of the next transition."""
    chain = _Chain(ring, problem)
    free = jnp.full_like(chain.inputs.unary[0, 0], ring.one)

    def step(onward: Array, now: Any) -> tuple[Array, Array]:
        alpha, frame, noise = now
        state = steps.choose(ring, alpha, onward, jnp.zeros_like(free) if noise is None else noise)
        return jnp.take_along_axis(frame.transition, state[:, None, None], axis=2)[:, :, 0], state

    def advance(onward: Array, block: Any) -> tuple[Array, Array]:
        inputs, trail, noise = block
        return lax.scan(step, onward, (*chain.replay(inputs, trail), noise), reverse=True)

    blocks = chain.inputs, trail, noise
    return sweep(advance, free, blocks, chain.count, jnp.equal, reverse=True)[1]


@_kernel
def smooth(ring: Semiring, problem: Problem, trail: Trail) -> tuple[Array, Array]:
    """The backward message entering each block, and each person's marginals."""
    chain = _Chain(ring, problem)

    def step(beta: Array, now: tuple[Array, steps.Frame]) -> tuple[Array, Array]:
        alpha, frame = now
        return steps.backward(ring, beta, frame)[0], chain.marginals(ring.times(alpha, beta))

    def advance(beta: Array, block: tuple[Inputs, Trail]) -> tuple[Array, Array]:
        alphas, frames = chain.replay(*block)
        beta, probs = lax.scan(
            step, chain.matched(beta, alphas[-1]), (alphas, frames), reverse=True
        )
        return chain.over(beta, chain.total(beta)), probs

    blocks = chain.inputs, trail
    return sweep(advance, chain.uniform, blocks, chain.count, chain.agree, reverse=True)


@_kernel
def count_uses(ring: Semiring, problem: Problem, trail: Trail, betas: Array) -> tuple[Array, Array]:
    """The expected number of uses of each transition and joint entry."""
    chain = _Chain(ring, problem)

    def step(beta: Array, now: tuple[Array, Array, steps.Frame]) -> tuple[Array, Any]:
        previous, alpha, frame = now
        earlier, behind = steps.backward(ring, beta, frame)
        pairs = steps.pair_marginals(ring, steps.forward(ring, previous, frame)[1], behind, frame)
        return earlier, (pairs, ring.to_linear(ring.times(alpha, beta)))

    def tally(counts: Array, code: Array, weights: Array) -> Array:
        # Summing a block on its own first keeps small terms from vanishing in a large total.
        block = jnp.zeros_like(counts).at[code].add(jnp.moveaxis(weights, -1, 1))
        return counts + lax.optimization_barrier(block)

    def add_block(index: Array, counts: tuple[Array, Array]) -> tuple[Array, Array]:
        block, start, beta = jax.tree.map(lambda a: a[index], (chain.inputs, trail, betas))
        alphas, frames = chain.replay(block, start)
        previous = jnp.concatenate([start.checkpoint[None], alphas[:-1]])
        beta = chain.matched(beta, alphas[-1])
        _, (pairs, states) = lax.scan(step, beta, (previous, alphas, frames), reverse=True)
        return (
            tally(counts[0], block.transition_code, pairs * ~block.fresh[:, None, None, None]),
            tally(counts[1], block.joint_code, states * block.real[:, None]),
        )

    zeros = jnp.zeros_like(chain.transition), jnp.zeros_like(chain.joint)
    return lax.fori_loop(0, chain.count, add_block, zeros)
