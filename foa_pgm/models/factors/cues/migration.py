"""Networks from release 0.1.0, which stored no names, and whose live cues were others."""

from functools import cache
from pathlib import Path

import numpy as np
import yaml

from foa_pgm.models.network import Network

from .inputs import input_names, of_guess_number

type _Sum = dict[str, float]  # A coefficient for some of today's inputs, and perhaps a "constant".


def named(network: Network, guesses: int) -> Network:
    """An offline network's inputs were today's first ones."""
    names = input_names(guesses)
    return network if network.names else network.for_inputs(names[: names.index("lookahead")])


def of_live(network: Network, guesses: int) -> Network:
    """The live network that comes after so many guesses, on today's inputs.

    Each old input is nearly a sum of today's, which the first layer can form for itself.
    """
    names, sums = input_names(guesses), _old_inputs(guesses)
    if network.inputs != len(sums):
        raise ValueError(
            f"network {guesses} names no inputs, and so should have {len(sums)}; fit it again"
        )
    coefficients = np.zeros((len(sums), len(names) + 1), np.float32)
    for row, terms in zip(coefficients, sums):
        row[[(*names, "constant").index(name) for name in terms]] = list(terms.values())
    (first, bias), *others = network.layers()
    moved = coefficients.T @ first
    return Network.of([(moved[:-1], bias + moved[-1]), *others], names)


def _old_inputs(guesses: int) -> list[_Sum]:
    table, of_meeting = _table(), {*input_names(0), "constant"}

    def numbered(part: str, number: int) -> list[_Sum]:
        return [
            {n if n in of_meeting else of_guess_number(number, n): c for n, c in terms.items()}
            for terms in table[part].values()
        ]

    every = [terms for number in range(1, guesses + 1) for terms in numbered("every guess", number)]
    return [*numbered("meeting", guesses), *every, *numbered("latest guess", guesses)]


@cache
def _table() -> dict[str, dict[str, _Sum]]:
    return yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
