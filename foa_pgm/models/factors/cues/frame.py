"""The cues for one frame of live use, from that frame, those just ahead, and a memory."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from foa_pgm.models.network import log_probabilities
from foa_pgm.networks.layers import Layers, Values

from .cue import Kind
from .head import Heads, away
from .inputs import inputs
from .of_calibration import Calibrations
from .of_guess import Guess
from .signals import Signals
from .windows import Memory, RecentWindow


class Frame(NamedTuple):
    known: Values  # (N,): 1 for this frame and for those ahead that are within the lookahead
    signals: Signals  # T is N for what is measured, and otherwise 1.


def frames_within_reach(step: float, seconds: float = 1.0) -> int:
    return int(seconds / step + 1e-3)


def frames_of(signals: Signals, step: float, ahead: int) -> Frame:
    """Every frame of a meeting along a new first axis, each knowing so many frames `ahead`."""
    count, offsets = len(signals.pose), np.arange(frames_within_reach(step) + 1)
    known = offsets <= ahead
    rows = np.where(known, (np.arange(count)[:, None] + offsets).clip(max=count), count)

    def with_ahead(values: Values) -> NDArray:
        return np.concatenate([values, np.zeros_like(values[:1])])[rows]

    def alone(values: Values) -> NDArray:
        return np.broadcast_to(values[:, None], (count, 1, *values.shape[1:]))

    def always(values: Values) -> NDArray:
        return np.broadcast_to(values, (count, *values.shape))

    each = Signals(
        angles=with_ahead(signals.angles),
        measured=with_ahead(signals.measured),
        pose=with_ahead(signals.pose),
        seen=with_ahead(signals.seen),
        speech=with_ahead(signals.speech),
        slides=with_ahead(signals.slides),
        allowed=alone(signals.allowed),
        direction=alone(signals.direction),
        extent=alone(signals.extent),
        label=always(np.full_like(signals.label[:1], -1)),
        roles=always(signals.roles),
        own=always(signals.own),
        no_speech=always(signals.no_speech),
        no_slides=always(signals.no_slides),
    )
    return Frame(always(known.astype(np.float32)), each)


def advance(
    memory: Memory,
    frame: Frame,
    networks: Sequence[Layers],
    step: float,
    without: Collection[Kind] = (),
) -> tuple[Memory, Array]:
    """The next memory, and the inputs (K, C, F) of the network that comes after `networks`."""
    window, signals = RecentWindow(memory, frame.known, step), frame.signals
    # A stream that will never come cannot be told from one that has not begun.
    signals = signals._replace(
        no_speech=window.total(signals.speech).sum() == 0,
        no_slides=window.total(signals.slides).sum() == 0,
    )
    heads = Heads(window, signals, away(window, signals), slice(None))
    calibrations = Calibrations(heads)
    once = cache(lambda cue, subject: list(cue(subject)))

    def stacked(guesses: list[Guess]) -> Array:
        columns = (one.values for one in inputs(calibrations, guesses, without, once))
        return jnp.stack([jnp.broadcast_to(one, heads.allowed.shape) for one in columns], -1)

    guesses = [Guess(heads, heads.first_belief())]
    for layers in networks:
        belief = jnp.exp(log_probabilities(layers, stacked(guesses), heads.allowed))
        guesses.append(Guess(heads, belief))
    last_inputs = stacked(guesses)[0]
    return window.after, last_inputs
