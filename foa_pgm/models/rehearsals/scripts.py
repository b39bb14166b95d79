"""Invented speech and looks, for tasks that the corpus lacks."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from foa_pgm.scene.scene import UNFOCUSED

from ..factors.meeting_arrays import MeetingArrays
from .chance import log_uniform, spells

_BEHIND = 110  # Degrees of pan, beyond which a target is seldom worth turning to.
_FAVOURITES = 3  # Of the other people, about so many draw someone's own looks.


def invent_speech(arrays: MeetingArrays, random: Generator) -> NDArray:
    """(T, C): turns, of which some people take far more than others."""
    frames, talks = len(arrays.label), arrays.roles == "person"
    odds = random.exponential(size=len(talks)) * talks
    odds[arrays.own] *= random.choice([1, 0.5 / len(arrays.own)])  # Or a lecture, given a guest.
    turn = spells(random, frames, log_uniform(random, 2, 20) / arrays.step)
    speaker = random.choice(len(talks), frames, p=odds / odds.sum())[turn]
    is_silent = (random.random(frames) < random.uniform(0, 0.5))[turn]
    return np.eye(len(talks), dtype=np.float32)[speaker] * ~is_silent[:, None]


def invent_looks(
    arrays: MeetingArrays, random: Generator, share: float | None, social: bool
) -> NDArray:
    """(T, K): each person's own habits, and looks at the speaker or at what the group watches.

    Args:
        share: Of each person's own looks, that goes to their favourite target.
        social: Whether anyone follows the speaker or the group.
    """
    frames, people = len(arrays.label), len(arrays.own)
    unfocused, things = arrays.roles == UNFOCUSED, np.ones(len(arrays.roles), bool)
    things[arrays.own] = False
    appeal = random.gamma(2.5, size=len(things)) * ~unfocused
    appeal *= np.where(things, 1, min(1, _FAVOURITES / people) * log_uniform(random, 0.15, 2))

    topic = spells(random, frames, log_uniform(random, 5, 30) / arrays.step)
    common = random.choice(len(appeal), frames, p=appeal / appeal.sum())[topic]
    heard = (random.random(frames) < random.choice([0, random.random(), 1]))[topic]
    common = np.where(heard & arrays.speech.any(1), arrays.speech.argmax(1), common)
    pace, following = log_uniform(random, 1.2, 10), social * random.uniform(0.1, 0.9)

    looks = []
    for person, own in enumerate(random.spawn(people)):
        look = spells(own, frames, pace * log_uniform(own, 0.6, 1.6) / arrays.step)
        began = np.searchsorted(look, look)
        habit = _habit(arrays, person, appeal, own)
        chosen = own.choice(len(habit), frames, p=habit)[look]
        chosen = _with_favourite(chosen, look, habit * ~unfocused, own, share, arrays.step)
        follows = (own.random(frames) < following * (own.random() < 0.8))[look]
        # A follower turns when the group does, or else only at the next look.
        chosen = np.where(follows, common[began] if own.random() < 0.5 else common, chosen)
        averts = (own.random(frames) < social * own.uniform(-1, 0.6))[look]
        averts &= arrays.speech[began, arrays.own[person]] > 0
        possible = arrays.allowed[np.arange(frames), person, chosen]
        looks.append(np.where(possible & ~averts, chosen, unfocused.argmax()))
    return np.column_stack(looks)


def _habit(arrays: MeetingArrays, person: int, appeal: NDArray, random: Generator) -> NDArray:
    """(C,): the share of each candidate in the looks that someone chooses alone."""
    ahead = np.where(np.abs(arrays.direction[0, person, :, 0]) < _BEHIND, 1, 0.05)
    odds = (appeal * random.gamma(2, size=len(appeal)) + 1e-9) * ahead
    odds *= arrays.allowed[:, person].any(0) & (arrays.roles != UNFOCUSED)
    away = random.choice([0, random.uniform(0, 0.2), random.uniform(0, 0.5)], p=[0.15, 0.65, 0.2])
    return (1 - away) * odds / odds.sum() + away * (arrays.roles == UNFOCUSED)


def _with_favourite(
    chosen: NDArray,
    look: NDArray,
    odds: NDArray,
    random: Generator,
    share: float | None,
    step: float,
) -> NDArray:
    """One target takes a share of the time, and the looks that are left may be brief."""
    drawn = random.choice(
        [0, random.uniform(0.3, 1), random.uniform(0.85, 1.02)], p=[0.5, 0.27, 0.23]
    )
    favourite = random.choice(len(odds), p=odds / odds.sum())
    stays = (random.random(len(look)) < (drawn if share is None else share))[look]
    if share is None and random.random() < 0.2:
        age = (np.arange(len(look)) - np.searchsorted(look, look)) * step
        stays = age >= random.uniform(0.3, 1.2, len(look))[look]
    return np.where(stays, favourite, chosen)
