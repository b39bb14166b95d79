"""Drawing from the priors of a graph that has a `Coupling`, one normalised step after another."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpy.typing import NDArray

from ..graph import Coupling, Graph
from .messages import given_others

_SWEEPS = 3


def drawn_path(graph: Graph, seed: int) -> NDArray:
    """(T, K). Independent chains have nearly the right marginals, but would not move together."""
    keys = jax.random.split(jax.random.key(seed), len(graph.unary))
    frames = keys, graph.joint.prior, graph.transition_code, graph.joint_code
    return np.asarray(_walk(graph.transition, graph.joint._replace(prior=None), frames))


@jax.jit
def _walk(transition: Array, coupling: Coupling, frames: tuple[Array, ...]) -> Array:
    chains = jnp.arange(transition.shape[1])

    def step(before: Array, frame: tuple[Array, ...]) -> tuple[Array, Array]:
        """Gibbs sampling, from each chain's own move."""
        key, prior, transition_code, joint_code = frame
        own = prior + jnp.where(before[0] < 0, 0, transition[transition_code, chains, before])
        noise = jax.random.gumbel(key, (_SWEEPS + 1, *own.shape))

        def redraw(turn: Array, state: Array) -> Array:
            sweep, chain = divmod(turn, len(chains))
            joint = given_others(state[None], coupling, joint_code[None])[0]
            return state.at[chain].set((own + joint + noise[sweep])[chain].argmax())

        state = lax.fori_loop(0, _SWEEPS * len(chains), redraw, (own + noise[-1]).argmax(1))
        return state, state

    return lax.scan(step, jnp.full_like(chains, -1), frames)[1]
