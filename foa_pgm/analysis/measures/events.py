"""Measures of single looks and their order. They depend on catching each look, and its edges."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foa_pgm.data.timeline import SLIVER
from foa_pgm.scene.scene import UNFOCUSED

from .catalogue import Values
from .looks import Looks
from .shares import entropy


class Episodes(NamedTuple):
    """Each is the overlap of two looks, of which `earlier` began no later.

    Attributes:
        was_led: The earlier look was under way when the later one was seen to begin.
        ending, other: The look that ended no later, and the other.
        was_left: It was seen to end while the other went on.
    """

    earlier: NDArray
    later: NDArray
    seconds: NDArray
    was_led: NDArray
    ending: NDArray
    other: NDArray
    was_left: NDArray


def events(raw: Looks) -> Iterator[Values]:
    yield from _glances(raw)
    looks = raw.tidied()
    counts = transition_counts(looks)
    leaving = counts.sum(2)
    expected = (leaving * np.nan_to_num(entropy(counts))).sum(1) / leaving.sum(1)
    yield Values("transition_entropy", expected, looks.seen)
    if looks.frames.speaking is not None:
        yield from _looks_away(looks)
    if looks.people > 1:
        for kind, found in episodes_of(looks).items():
            yield from _summaries(kind, found, looks)
        yield from _following(looks)


def transition_counts(looks: Looks) -> NDArray:
    """(person, from, to)."""
    shape, seen = (looks.people, looks.candidates, looks.candidates), looks.came_from >= 0
    cell = np.ravel_multi_index(
        (looks.person[seen], looks.came_from[seen], looks.target[seen]), shape
    )
    return np.bincount(cell, minlength=math.prod(shape)).reshape(shape)


def episodes_of(looks: Looks) -> dict[str, Episodes]:
    found = {}
    for kind, pairs in ("mutual_gaze", looks.mutual), ("joint_attention", looks.joint):
        seconds = looks.seconds_together(*pairs)
        lasting = seconds >= looks.frames.rules.episode - SLIVER
        earlier, later = (one[lasting] for one in pairs)
        was_led = (looks.first[earlier] < looks.first[later]) & (looks.came_from[later] >= 0)
        outlasts = looks.after[earlier] > looks.after[later]
        ending, other = np.where(outlasts, later, earlier), np.where(outlasts, earlier, later)
        was_left = (looks.after[ending] < looks.after[other]) & (looks.went_to[ending] >= 0)
        found[kind] = Episodes(earlier, later, seconds[lasting], was_led, ending, other, was_left)
    return found


def _glances(looks: Looks) -> Iterator[Values]:
    # A look goes on through a gap, so that drop-outs do not multiply it.
    is_new = (np.diff(looks.target, prepend=-1) != 0) | (np.diff(looks.person, prepend=-1) != 0)
    starts, seen = looks.by_target(is_new), looks.seen[:, None]
    yield Values("glance_count", np.where(seen > 0, starts, np.nan), seen)
    yield Values("glances_per_minute", 60 * starts / seen, seen)
    yield Values("glance_seconds", looks.by_target(looks.seconds) / starts, seen)


def _looks_away(looks: Looks) -> Iterator[Values]:
    is_person = looks.frames.is_a("person")
    away = is_person[looks.came_from] & ~is_person[looks.target]
    for circumstance in "speaking", "listening":
        count = looks.by_person(away & looks.frames.during[circumstance][looks.first, looks.person])
        seconds = looks.by_person(looks.seconds_during(circumstance))
        yield Values(f"looks_away_while_{circumstance}", 60 * count / seconds, seconds)


def _summaries(kind: str, found: Episodes, looks: Looks) -> Iterator[Values]:
    both, pairs = looks.both_seen, (found.earlier, found.later)
    count, seconds = (
        one + one.T for one in (looks.by_pair(*pairs, w) for w in (None, found.seconds))
    )
    yield Values(f"{kind}_episodes", np.where(both > 0, count, np.nan), both)
    yield Values(f"{kind}_per_minute", 60 * count / both, both)
    yield Values(f"{kind}_seconds", seconds / count, both)
    began = looks.by_pair(*pairs, found.was_led)
    ended = looks.by_pair(found.ending, found.other, found.was_left)
    yield Values(f"{kind}_began", began / (began + began.T), both)
    yield Values(f"{kind}_ended", ended / (ended + ended.T), both)


def _following(looks: Looks) -> Iterator[Values]:
    frames, (lead, reply) = looks.frames, looks.joint
    # A new look is a cue for each other person who is seen, looks elsewhere, and could look there.
    then = looks.path[looks.first]
    is_cue = (then >= 0) & (then != looks.target[:, None]) & frames.allowed.T[looks.target]
    is_cue &= ((looks.came_from >= 0) & ~frames.is_a(UNFOCUSED)[looks.target])[:, None]
    delay = looks.start[reply] - looks.start[lead]
    follows = is_cue[lead, looks.person[reply]] & (delay <= frames.rules.follow + SLIVER)
    lead, reply, delay = lead[follows], reply[follows], delay[follows]
    _, first = np.unique(lead * looks.people + looks.person[reply], return_index=True)
    followed = looks.by_pair(reply[first], lead[first])
    cues = np.array([looks.by_person(own) for own in is_cue.T])
    yield Values("gaze_following", followed / cues, looks.both_seen)
    waited = looks.by_pair(reply[first], lead[first], delay[first])
    yield Values("gaze_following_latency", waited / followed, looks.both_seen)
