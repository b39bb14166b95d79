"""Which cues a network sees, offline and live alike.

No input depends on a name, on the order of targets, or on which way round the room is.
"""

import operator
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache

import numpy as np

from ..meeting_arrays import MeetingArrays
from . import of_calibration, of_guess, of_meeting
from .calibration import Calibrated
from .cue import Input, Inputs, Kind
from .head import Heads
from .of_calibration import Calibrations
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
    angles=np.zeros((1, 1, 2, 2)),
    speaking=None,
    slides=None,
    label=np.zeros((1, 1), int),
)


def inputs(
    calibrations: Calibrations,
    guesses: Sequence[Guess],
    without: Collection[Kind] = (),
    compute: Callable[..., Iterable[Input]] = operator.call,
) -> Inputs:
    """Each input in turn, for the network that improves on the last of `guesses`.

    `compute` calls a cue on its argument, and may remember the result for the next network.
    """
    heads = calibrations.heads
    cues: list[tuple[Callable, object, int]] = [(cue, heads, 0) for cue in _OF_MEETING]
    for number, guess in enumerate(guesses, 1):
        own = _OF_LATEST_GUESS if guess is guesses[-1] else _OF_EARLIER_GUESS
        cues += [(cue, guess, number) for cue in own]
    cues += [(cue, heads, 0) for cue in (of_calibration.reach, of_calibration.gaze_as_declared)]
    cues += [(cue, calibrations, 0) for cue in (of_calibration.evidence, of_calibration.trust)]
    cues += [(of_guess.pulls, guess, len(guesses)) for guess in guesses[-1:]]
    for cue, subject, number in cues:
        for kind, name, values in compute(cue, subject):
            name = of_guess_number(number, name) if number else name
            yield Input(kind, name, np.zeros(()) if kind in without else values)


def of_guess_number(number: int, name: str) -> str:
    return f"guess {number} {name}"


@cache
def input_names(guesses: int) -> tuple[str, ...]:
    """Those of `inputs` after so many guesses, found by running the cues on a blank frame."""
    heads = Heads(WholeWindow(_BLANK.step, 1), Signals.of(_BLANK), np.zeros(1), slice(None))
    blank_guesses = [Guess(heads, np.ones((1, 1, 1))) for _ in range(guesses)]
    return tuple(one.name for one in inputs(Calibrations(heads, Calibrated.blank()), blank_guesses))
