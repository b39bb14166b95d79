"""How strongly do people follow the speaker? By optax's Adam, and by BlackJAX's NUTS.

In the project's folder: pip install ".[blackjax]" && python examples/gradients.py
"""

from collections.abc import Callable

import blackjax
import jax
import jax.numpy as jnp
import optax
from jax import Array

import foa_pgm as foa

type Position = dict[str, Array]
START = {"pull": jnp.zeros(()), "log_seconds": jnp.zeros(())}


def log_posterior_of_a_meeting() -> Callable[[Position], Array]:
    """The meeting is simulated with a pull of 0.8, and its labels are not used."""
    scene = foa.Scene(layout={"shape": "round_table", "people": 3})
    model = foa.Model(foa.HeadPose(), foa.Dwell(seconds=2), foa.Speaker(pull=0.8))
    log_likelihood = model.log_likelihood_of(foa.simulate(scene, 100, model=model).meeting())

    def log_posterior(position: Position) -> Array:
        pull, log_seconds = position["pull"], position["log_seconds"]
        parameters = {"Speaker.pull": pull, "Dwell.seconds": jnp.exp(log_seconds)}
        return log_likelihood(parameters) - (pull**2 + log_seconds**2) / 2

    return log_posterior


def most_probable(log_posterior: Callable[[Position], Array]) -> Position:
    optimiser = optax.adam(0.05)

    @jax.jit
    def step(position: Position, state: optax.OptState) -> tuple[Position, optax.OptState]:
        updates, state = optimiser.update(jax.grad(lambda at: -log_posterior(at))(position), state)
        return optax.apply_updates(position, updates), state

    position, state = START, optimiser.init(START)
    for _ in range(150):
        position, state = step(position, state)
    return position


def draws(log_posterior: Callable[[Position], Array], start: Position) -> Position:
    nuts = blackjax.nuts(log_posterior, step_size=0.07, inverse_mass_matrix=jnp.ones(2))
    _, (states, _) = blackjax.util.run_inference_algorithm(
        jax.random.key(0), nuts, num_steps=300, initial_position=start
    )
    return states.position


def main() -> tuple[Position, Position]:
    log_posterior = log_posterior_of_a_meeting()
    best = most_probable(log_posterior)
    drawn = draws(log_posterior, best)
    low, high = jnp.quantile(drawn["pull"], jnp.array([0.05, 0.95]))
    print(f"Speaker.pull is {best['pull']:.2f}, and with 90% between {low:.2f} and {high:.2f}")
    return best, drawn


if __name__ == "__main__":
    main()
