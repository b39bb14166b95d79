"""Which cues a network sees, offline and live alike.

No input depends on a name, on the order of targets, or on which way round the room is.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import cache

import numpy as np

from ..meeting_arrays import MeetingArrays
from . import of_guess, of_meeting
from .cue import Input, Inputs
from .head import Heads
from .of_guess import Guess
from .signals import Signals
from .windows import WholeWindow

# `Cues` of release 0.1.0 stored no names, and relies on this order.
_OF_MEETING = (
    of_meeting.room,
    of_meeting.speech,
    of_meeting.slides,
    of_meeting.tracking,
    of_meeting.presenter,
    of_meeting.head_speed,
)
_OF_EARLIER_GUESS = (of_guess.drift, of_guess.belief, of_guess.company)
_OF_LATEST_GUESS = (
    of_guess.drift,
    of_guess.belief,
    of_guess.lagged_pose,
    of_guess.usual_pose,
    of_guess.listening_pose,
    of_guess.same_pose,
    of_guess.posture,
    of_guess.company,
)
_BLANK = MeetingArrays(
    step=1.0,
    roles=np.array(["person"]),
    own=np.zeros(1, int),
    allowed=np.ones((1, 1, 1), bool),
    direction=np.zeros((1, 1, 1, 2)),
    extent=np.zeros((1, 1, 1, 2)),
    pose=np.zeros((1, 1, 2)),
    seen=np.zeros((1, 1, 2)),
    speaking=None,
    slides=None,
    label=np.zeros((1, 1), int),
)


def inputs(
    heads: Heads, guesses: Sequence[Guess], compute: Callable[..., Iterable[Input]] = operator.call
) -> Inputs:
    """Each input in turn, for the network that improves on the last of `guesses`.

    `compute` calls a cue on its argument, and may remember the result for the next network.
    """
    for cue in _OF_MEETING:
        yield from compute(cue, heads)
    for number, guess in enumerate(guesses, 1):
        for guess_cue in _OF_LATEST_GUESS if guess is guesses[-1] else _OF_EARLIER_GUESS:
            for one in compute(guess_cue, guess):
                yield one._replace(name=of_guess_number(number, one.name))


def of_guess_number(number: int, name: str) -> str:
    return f"guess {number} {name}"


@cache
def input_names(guesses: int) -> tuple[str, ...]:
    """Those of `inputs` after so many guesses, found by running the cues on a blank frame."""
    signals = Signals.of(_BLANK)
    heads = Heads(WholeWindow(_BLANK.step), signals, np.zeros(1), slice(None))
    blank_guesses = [Guess(heads, np.ones((1, 1, 1))) for _ in range(guesses)]
    return tuple(one.name for one in inputs(heads, blank_guesses))
