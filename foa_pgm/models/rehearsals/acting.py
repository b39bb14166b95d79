"""From someone's looks to where their eyes and head point."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.signal import lfilter

from foa_pgm.scene.scene import UNFOCUSED

from ..factors.meeting_arrays import MeetingArrays
from .chance import held, log_uniform, run_numbers, wandering

_CLEAR_OF_TARGETS = 22  # Degrees between a target and a place that someone keeps looking away to.


class Actor:
    """A person drawn at random. Angles are (T, 2).

    Args:
        ease: From 0, for someone who turns promptly and squarely to each target, to 1, for someone
            in a long meeting, who slouches, lags, and often moves only the eyes.
    """

    def __init__(self, arrays: MeetingArrays, person: int, ease: float, random: Generator) -> None:
        self._arrays, self._person, self._ease, self._random = arrays, person, ease, random
        label, unfocused = arrays.label[:, person], int(np.argmax(arrays.roles == UNFOCUSED))
        self._target = held(label, label >= 0, unfocused)
        self._is_away, self._glance = self._target == unfocused, run_numbers(self._target)

    def gaze(self, absent: NDArray, stays_near: bool) -> NDArray:
        """`absent` (T, C) are those who have left their seats, mostly to present.

        Where a study tracks the eyes, its looks away may be slight, and so the gaze `stays_near`.
        """
        arrays, random, frames = self._arrays, self._random, np.arange(len(self._target))
        rows, direction = frames % len(arrays.direction), arrays.direction[0, self._person]
        gaze, extent = (
            lines[rows, self._person, self._target] for lines in (arrays.direction, arrays.extent)
        )
        # No room is measured exactly.
        gaze = gaze + random.normal(0, random.uniform(0, 3.5), direction.shape)[self._target]
        stage = np.flatnonzero(~np.isin(arrays.roles, ["person", "table", UNFOCUSED]))
        if len(stage) and random.random() < 0.85:
            spell = run_numbers(absent.max(1))
            spots = direction[random.choice(stage, spell[-1] + 1)]
            spots = spots + random.normal([0, 4], [10, 2], spots.shape)
            presenting = absent[frames, self._target] > 0
            gaze[presenting] = spots[spell[presenting]]
        scatter = (extent + np.array([3, 2])) * self._between(random.uniform(0, 0.8), 1)
        gaze += scatter * (0.8 * self._each_glance() + 0.4 * self._wandering(3))
        away = self._looks_away(gaze, stays_near)
        return np.where(self._is_away[:, None], away, gaze)

    def head(self, gaze: NDArray, eyes_are_seen: bool) -> NDArray:
        uniform, step = self._random.uniform, self._arrays.step
        prompt = uniform(0.5, 1) * np.array([1, min(1, uniform(0.55, 1.2))])
        gain = self._between(prompt, np.array([uniform(0.3, 0.9), uniform(0.2, 0.7)]))
        if eyes_are_seen:  # Then a study needs nobody to turn their head.
            gain *= np.clip(uniform(-0.4, 2), 0, 1)
        head = gaze * gain * np.exp(self._between(0.02, 0.12) * self._each_glance()[:, :1])

        seconds = np.bincount(self._glance) * step
        chance = self._ease * uniform(0.05, 0.6) * np.exp(-seconds / uniform(1, 4))
        eyes_only = (self._random.random(len(seconds)) < chance)[self._glance]
        if eyes_are_seen and self._random.random() < 0.5:
            eyes_only |= self._is_away
        head = head[held(np.arange(len(head)), ~eyes_only, 0)]
        memory = np.exp(-step / self._between(uniform(0.01, 0.2), uniform(0.1, 0.6)))
        late = self._between(uniform(0, 0.25), 0.3)
        lagging = np.array([1 - late, late]) * (1 - memory)
        head = head[0] + lfilter(lagging, [1, -memory], head - head[0], axis=0)

        slouch = self._between(uniform(0, 1.5), np.array([uniform(1, 8), uniform(1, 4)]))
        sway = self._between(uniform(0, 3), uniform(1, 6))
        head += self._wandering(uniform(30, 120)) * slouch
        return head + self._wandering(uniform(0.4, 1.2)) * sway

    def _looks_away(self, gaze: NDArray, stays_near: bool) -> NDArray:
        """They roam, or return to a few places, or go just past the last target."""
        random, arrays = self._random, self._arrays
        kind = random.choice(3, p=[0.25, 0.25, 0.5] if stays_near else [0.4, 0.6, 0])
        if kind == 0 or (random.random() < self._ease and not stays_near):
            middle = (1 - self._ease) * random.random() * gaze[~self._is_away].sum(0) / len(gaze)
            return (
                middle + self._wandering(12) * [28, 10] + self._each_glance() * [30, 12] + [0, -5]
            )
        if kind == 1:
            places = random.uniform([-70, -55], [70, 25], (50, 2))
            targets = arrays.direction[0, self._person, arrays.roles != UNFOCUSED]
            gaps = np.linalg.norm(places[:, None] - targets, axis=-1).min(1)
            places = places[np.argsort(gaps < _CLEAR_OF_TARGETS, kind="stable")]
            place = random.integers(random.integers(1, 4), size=self._glance[-1] + 1)
            return places[place[self._glance]] + self._each_glance() * random.uniform(0, 5)
        aside = self._each_glance() + random.normal([0, -0.7], 1.5)
        aside /= np.linalg.norm(aside, axis=1, keepdims=True)
        aside *= log_uniform(random, 9, 25) * np.exp(0.3 * self._each_glance()[:, :1])
        last = gaze[held(np.arange(len(gaze)), ~self._is_away, 0)]
        return last + aside + self._wandering(1) * random.uniform(0, 3)

    def _between(self, prompt: float | NDArray, at_ease: float | NDArray) -> NDArray:
        return np.add(prompt, self._ease * np.subtract(at_ease, prompt))

    def _each_glance(self) -> NDArray:
        return self._random.normal(size=(self._glance[-1] + 1, 2))[self._glance]

    def _wandering(self, seconds: float) -> NDArray:
        return wandering(self._random, len(self._glance), seconds / self._arrays.step)
