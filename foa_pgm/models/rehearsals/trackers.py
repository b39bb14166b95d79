"""What trackers make of everyone's eyes and heads."""

from typing import Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import expit

from ..factors.meeting_arrays import MeetingArrays
from .acting import Actor
from .chance import log_uniform, run_numbers, spells, wandering

# "rough gaze" is an estimate from the face's appearance, in footage that is far from ideal.
Tracker = Literal["head", "head and gaze", "gaze", "rough gaze"]


def tracked(
    arrays: MeetingArrays, tracker: Tracker, ease: float, absent: NDArray, random: Generator
) -> NDArray:
    """Angles (T, K, 2, 2) for the labels, as in `MeetingArrays`. See `Actor` for the rest."""
    angles = np.full((*arrays.label.shape, 2, 2), np.nan, np.float32)
    for person, own in enumerate(random.spawn(len(arrays.own))):
        actor = Actor(arrays, person, ease, own)
        gaze = actor.gaze(absent, stays_near="gaze" in tracker)
        if "head" in tracker:
            head = actor.head(gaze, eyes_are_seen="gaze" in tracker)
            angles[:, person, 0] = _head_pose(head, ease, own)
        if tracker == "rough gaze":
            angles[:, person, 1] = _rough_gaze(gaze, arrays.label[:, person], arrays.step, own)
        elif "gaze" in tracker:
            angles[:, person, 1] = _eye_gaze(gaze, arrays.step, own)
    return angles.clip([-179, -89], [179, 89]).astype(np.float32)


def _head_pose(head: NDArray, ease: float, random: Generator) -> NDArray:
    bias = random.normal(0, [8, 6]) * random.choice([0.3, 1, 1.6], p=[0.3, 0.55, 0.15])
    jitter = random.uniform(0.3, 2) if random.random() < 0.85 else random.uniform(2, 10)
    pose = head + bias + random.normal(0, jitter, head.shape)
    # In profile, a tracker sometimes takes one side of the face for the other.
    fails = (random.random(len(pose)) < ease * random.uniform(-0.04, 0.12))[
        np.arange(len(pose)) // 3
    ]
    pose[fails & (np.abs(pose[:, 0]) > 50), 0] *= -0.6
    return pose


def _eye_gaze(gaze: NDArray, step: float, random: Generator) -> NDArray:
    frames, noise = len(gaze), log_uniform(random, 0.7, 6)
    seen = gaze * random.uniform(0.75, 1.1) + random.normal(0, random.uniform(1, 7), 2)
    seen += noise * (wandering(random, frames, 0.6 / step) + random.standard_t(4, gaze.shape)) / 2
    blinks = random.random(frames) < random.uniform(-0.05, 0.1)
    in_profile = np.abs(gaze[:, 0]) > random.uniform(55, 200)
    return np.where((blinks | in_profile)[:, None], np.nan, seen)


def _rough_gaze(gaze: NDArray, label: NDArray, step: float, random: Generator) -> NDArray:
    """It errs for whole looks, scatters when the eyes are lowered, and loses the face."""
    frames, uniform, look = len(gaze), random.uniform, run_numbers(label)
    noise = log_uniform(random, 8, 24) * np.array([1, uniform(0.35, 0.9)])
    # Some targets are much harder than others, and some are larger than the scene says.
    noise = noise * random.lognormal(0, 0.45, (label.max() + 2, 2))[label]
    errors = 0.5 * random.normal(size=(look[-1] + 1, 2))[look]
    errors += 0.7 * wandering(random, frames, log_uniform(random, 0.5, 10) / step)
    errors += uniform(0.1, 0.4) * random.standard_t(3, gaze.shape)
    errors *= np.exp(uniform(0.2, 0.7) * wandering(random, frames, 3 / step))  # Bad spells.
    seen = gaze * uniform(0.9, 1.1) + random.normal(0, uniform(0, 6), 2) + noise * errors
    seen[:, 1] = 80 * np.tanh(seen[:, 1] / 80) * 1.1
    seen[:, 0] += (seen - gaze)[:, 0] * uniform(0, 3) * expit((-seen[:, 1] - 48) / 6)

    spell = spells(random, frames, uniform(0.3, 3) / step)
    # Looks that are too brief or slight for a coder to mark.
    strays = (random.random(frames) < uniform(0.02, 0.18))[spell]
    seen[strays] = (gaze[random.integers(frames, size=frames)][spell] + noise * errors)[strays]
    # Spells in which it locks onto something else, such as a hand or the floor.
    wild = spells(random, frames, log_uniform(random, 0.4, 5) / step)
    is_wild = (random.random(frames) < uniform(0.03, 0.25))[wild]
    seen[is_wild] += random.normal([0, -5], [45, 18], (frames, 2))[wild][is_wild]
    turned = np.hypot(gaze[:, 0] / uniform(40, 90), gaze[:, 1] / uniform(30, 70))
    chance = uniform(0, 0.7) * expit(4 * (turned - 1.3)) + uniform(0, 0.06)
    lost = random.random(frames)[spell] < chance
    return np.where(lost[:, None], np.nan, seen)
