"""Speech goes to whatever its speaker looked at (Stiefelhagen, chapter 9)."""

import math
from collections import deque
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from foa_pgm.errors import InputError, suggest
from foa_pgm.scene.scene import UNFOCUSED

from .tracker import Estimate, Tracker

_REMEMBERED = 60  # Seconds of focus, for recognisers that answer late.
_LEAST_SEEN = 0.8  # Of an utterance.
_MOST_WAITING = 100


class Utterance(NamedTuple):
    """On the tracker's clock. `speaker` may be left out while only one person is present."""

    start: float
    end: float
    text: str
    speaker: str | None = None


class Routed(NamedTuple):
    """`target` is the device that got the utterance, or None, with the `reason`."""

    utterance: Utterance
    target: str | None
    probability: float
    reason: str


class Router:
    """Calls a target's handler with each `Routed` that is meant for it. Use it from one thread.

    Args:
        sureness: The least mean probability over an utterance. Time with no pose counts as zero.
        otherwise: Called for speech that reaches no device.
    """

    def __init__(
        self,
        tracker: Tracker,
        handlers: Mapping[str, Callable[[Routed], object]],
        *,
        sureness: float = 0.7,
        otherwise: Callable[[Routed], object] = lambda routed: None,
    ) -> None:
        devices = [name for name, one in tracker.scene.targets.items() if one.role != "person"]
        if unknown := [name for name in handlers if name not in devices]:
            name = unknown[0]
            raise InputError(f"{name!r} is no device of the scene; {suggest(name, devices)}")
        if not 0.5 <= sureness <= 1:
            raise InputError(f"sureness must be from 0.5 to 1, not {sureness:g}")
        self._handlers, self._sureness, self._otherwise = dict(handlers), sureness, otherwise
        self._past: deque[Estimate] = deque(maxlen=math.ceil(_REMEMBERED / tracker.model.step))
        self._waiting: list[Utterance] = []
        tracker.listeners.append(self._follow)

    def hear(self, start: float, end: float, text: str, speaker: str | None = None) -> None:
        """It is routed once the tracker has reached its end, which may be at once."""
        if not -math.inf < start < end < math.inf:
            raise InputError(f"an utterance must end after it starts, not from {start} to {end}")
        self._waiting.append(Utterance(start, end, text, speaker))
        self._deliver()

    def _follow(self, estimate: Estimate) -> None:
        if self._past and estimate.end <= self._past[-1].time:  # The clock has been set back.
            self._past.clear()
        self._past.append(estimate)
        self._deliver()

    def _deliver(self) -> None:
        now = self._past[-1].end + 1e-6 if self._past else -math.inf
        oldest = self._waiting[:-_MOST_WAITING]
        for utterance in [one for one in self._waiting if one.end <= now or one in oldest]:
            self._waiting.remove(utterance)
            routed = self._route(utterance)
            self._handlers.get(routed.target or "", self._otherwise)(routed)

    def _route(self, said: Utterance) -> Routed:
        totals: dict[str, float] = {}
        seen, length = 0.0, said.end - said.start
        for one in (one for one in self._past if one.time < said.end and one.end > said.start):
            there = [name for name, present in zip(one.scene.people, one.present) if present]
            speaker = said.speaker or (there[0] if len(there) == 1 else None)
            if speaker not in one.scene.participants:
                return Routed(said, None, 0, "unknown speaker")
            if one.is_fresh(person := one.scene.people.index(speaker)):
                seen += (share := (min(one.end, said.end) - max(one.time, said.start)) / length)
                for name, value in zip(
                    one.scene.candidates, share * np.asarray(one.probability[person])
                ):
                    totals[name] = totals.get(name, 0) + float(value)
        if seen < _LEAST_SEEN:
            return Routed(said, None, 0, "no fresh pose")
        target = max(totals, key=totals.__getitem__)
        if totals[target] < self._sureness:
            return Routed(said, None, totals[target], "uncertain focus")
        reason = UNFOCUSED if target == UNFOCUSED else f"looking at {target}"
        return Routed(said, target if target in self._handlers else None, totals[target], reason)
