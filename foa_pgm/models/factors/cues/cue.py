"""A cue is a function that yields inputs: named numbers that speak for or against each target."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from foa_pgm.networks.layers import Values

# The kinds of cue, which `Cues(without=...)` can hide.
Kind = Literal[
    "pose", "lag", "drift", "habit", "speech", "slides", "presenter", "others", "mutual", "room"
]


class Input(NamedTuple):
    kind: Kind
    name: str  # Networks store it, so an input that changes its meaning needs another.
    values: Values  # They broadcast to (T, K, C).


type Inputs = Iterator[Input]


def during(first: float, last: float) -> str:
    """A span of time, as part of a name."""
    return "now" if first == last == 0 else f"{first:g}..{last:g} s"
