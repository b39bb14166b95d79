"""Filtering and fixed-lag smoothing, one frame at a time, from the steps of the offline kernels.

Independent chains are the lanes of one chain. With a joint factor there is one lane.
"""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from .exact import steps
from .exact.semirings import LINEAR, LOG, Semiring, finite_or_zero

_LINEAR_CONTRAST = 12  # Nats in a transition matrix, up to which plain probabilities are safe.


class OneFrame(NamedTuple):
    """The log-potentials of a frame."""

    unary: Array  # (K, M)
    transition: Array  # (K, M, M), into this frame
    joint: Array | None  # An axis for each chain.
    entering: Array  # On the state before; shaped as `joint`, or else as `unary`.


class Recent(NamedTuple):
    """The last lag + 1 frames, the latest last."""

    alphas: Array
    frames: steps.Frame
    entering: Array


@dataclass(frozen=True)
class FixedLag:
    """The solver for frames as they come. Both of its methods can be traced.

    Attributes:
        lag: Frames of smoothing.
        contrast: The range of the transitions' log-potentials, if it is known to be finite.
    """

    lag: int = 0
    contrast: float = float("inf")

    def start(self, example: OneFrame) -> Recent:
        """A past that says nothing, for frames shaped as the `example`."""
        shapes = jax.eval_shape(self._in_ring, example)
        return jax.tree.map(
            lambda one: jnp.full((self.lag + 1, *one.shape), self._ring.one, one.dtype), shapes
        )

    def push(self, recent: Recent, frame: OneFrame) -> tuple[Recent, Array, Array]:
        """The next `Recent`, and the probabilities (K, M) of this frame and of one a lag before.

        The latter are NaN if a potential is NaN or +inf.
        """
        ring, now = self._ring, self._in_ring(frame)
        sizes = now.frames.sizes

        def scaled(x: Array) -> Array:
            """If nothing is possible, as when evidence contradicts a rule, it starts afresh."""
            mass = steps.total(ring, x, sizes)
            return jnp.where(
                ring.to_log(mass) > -jnp.inf, ring.times(x, ring.inverse(mass)), ring.one
            )

        def probabilities(x: Array) -> Array:
            probs = steps.person_marginals(ring.to_linear(x), sizes, frame.unary.shape[1])
            return probs[0].T if frame.joint is None else probs[..., 0]

        def back(beta: Array, later: Recent) -> tuple[Array, None]:
            beta = steps.backward(ring, beta, later.frames)
            return scaled(ring.times(beta, later.entering)), None

        before = ring.times(recent.alphas[-1], now.entering)
        alpha = scaled(steps.forward(ring, before, now.frames)[0])
        recent = jax.tree.map(
            lambda old, new: jnp.concatenate([old[1:], new[None]]),
            recent,
            now._replace(alphas=alpha),
        )
        smoothed = filtered = probabilities(alpha)
        if self.lag:
            later = jax.tree.map(lambda array: array[1:], recent)
            beta = lax.scan(back, now.alphas, later, reverse=True)[0]
            smoothed = probabilities(scaled(ring.times(recent.alphas[0], beta)))
        # Starting afresh would hide a NaN.
        is_valid = jnp.array([(array < jnp.inf).all() for array in jax.tree.leaves(frame)]).all()
        return recent, filtered, jnp.where(is_valid, smoothed, jnp.nan)

    @property
    def _ring(self) -> Semiring:
        return LINEAR if self.contrast < _LINEAR_CONTRAST else LOG

    def _in_ring(self, frame: OneFrame) -> Recent:
        """The frame as the kernels take it, with a message that says nothing."""
        ring, moves = self._ring, frame.transition + _lowered(frame.unary)[:, None]
        if frame.joint is None:
            sizes = steps.Sizes(frame.unary.shape[1:])
            moves, entering = jnp.moveaxis(moves, 0, -1)[None], _lowered(frame.entering).T
            table = jnp.zeros((*sizes, 1))
        else:
            sizes, moves = steps.Sizes(frame.joint.shape), moves[..., None]
            table, entering = (_lowered(a.ravel())[:, None] for a in (frame.joint, frame.entering))
        moves = ring.from_log(moves - finite_or_zero(moves.max((1, 2), keepdims=True)))
        potentials = steps.Frame(sizes, moves, moves, ring.from_log(table))
        return Recent(jnp.full_like(entering, ring.one), potentials, ring.from_log(entering))


def _lowered(log_values: Array) -> Array:
    return log_values - finite_or_zero(log_values.max(-1, keepdims=True))
