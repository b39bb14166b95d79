"""The cues of a whole meeting, person by person, and the beliefs that networks draw from them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import nullcontext

import numpy as np
from numpy.typing import NDArray

from foa_pgm.models.network import Network
from foa_pgm.networks.layers import Values
from foa_pgm.workers import here, threads

from ..meeting_arrays import MeetingArrays
from .cue import Kind
from .head import Heads, away
from .inputs import inputs
from .of_calibration import Calibrations
from .of_guess import Guess
from .signals import Signals
from .windows import WholeWindow

_THREADED_CELLS = 500_000  # Frames by candidates. Beyond these, memory matters more than time.


def each_person(arrays: MeetingArrays) -> list[Calibrations]:
    window, signals = WholeWindow(arrays.step, len(arrays.label)), Signals.of(arrays)
    absent = away(window, signals)
    people = (slice(k, k + 1) for k in range(len(arrays.own)))
    return [Calibrations(Heads(window, signals, absent, person)) for person in people]


def inputs_of(
    person: Calibrations, beliefs: Sequence[NDArray], without: Collection[Kind]
) -> Iterator[NDArray]:
    """Each input (T, C) in turn, since a long meeting's would not fit in memory together."""
    head = person.heads
    for one in inputs(person, [Guess(head, belief) for belief in beliefs], without):
        yield np.broadcast_to(one.values, head.allowed.shape)[:, 0]


def beliefs(
    everyone: Sequence[Calibrations], networks: Sequence[Network], without: Collection[Kind]
) -> list[NDArray]:
    """(T, K, C): the first guess, and the belief after each network."""
    so_far: list[NDArray] = []

    def improved(person: Calibrations, network: Network | None) -> Values:
        head = person.heads
        if network is None:
            return head.first_belief()
        allowed = np.asarray(head.allowed[:, 0])
        log_probs = network.log_probabilities(inputs_of(person, so_far, without), allowed)
        return head.with_labels(np.exp(log_probs[:, None]))

    is_small = everyone[0].heads.allowed.size < _THREADED_CELLS
    with threads(2) if is_small else nullcontext(here) as submit:
        for network in (None, *networks):
            people = [submit(improved, person, network) for person in everyone]
            so_far.append(np.hstack([one.result() for one in people]))
    return so_far
