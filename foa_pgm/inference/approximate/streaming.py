"""Belief propagation for frames as they come: one round of messages in each frame."""

import jax
import jax.numpy as jnp
from jax import Array

from ..exact.semirings import finite_or_zero
from ..graph import Coupling
from ..streaming import OneFrame
from .messages import to_each


def stand_in(
    frame: OneFrame, coupling: Coupling, before: Array, evidence: Array, per_step: bool
) -> OneFrame:
    """The priors of independent chains, with what the `coupling` expects of the others.

    Args:
        before: (K, M): the probabilities of the frame before, given the frames up to it.
    """
    moves, code = frame.transition + frame.unary[:, None], jnp.zeros((), int)
    chances = jnp.exp(moves - finite_or_zero(jax.nn.logsumexp(moves, -1, keepdims=True)))
    # Before the first frame, or after a contradiction, any state may have been the last.
    expected = jnp.einsum("ki,kij->kj", before + 1e-12, chances)
    expected /= expected.sum(-1, keepdims=True)
    informed = jax.nn.softmax(jnp.log(expected) + evidence.clip(-1e4))
    log_z = jax.nn.logsumexp(moves + to_each(expected, coupling, code)[:, None], -1)
    unary = frame.unary + to_each(informed, coupling, code)
    return frame._replace(unary=unary, entering=-finite_or_zero(log_z) * per_step)
