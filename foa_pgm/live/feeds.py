"""Sources as feeds of inputs, and the loop that keeps a tracker up with one."""

import itertools
import math
import queue
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import BinaryIO, NamedTuple

import numpy as np
import xarray as xr

from foa_pgm.data.meeting import edges_of
from foa_pgm.data.timeline import SLIVER
from foa_pgm.errors import InputError

from .messages import parse_message
from .tracker import Tracker

_BEHIND, _STALLED = 0.5, 2.0  # Seconds.
_QUEUED, _LONGEST_LINE = 32, 2**16


class Input(NamedTuple):
    """`frame` marks a sample, which the next makes up for, and which may therefore be dropped."""

    time: float
    apply: Callable[[Tracker], object]
    frame: bool = False
    place: str = ""


def json_lines(file: BinaryIO) -> Iterator[Input]:
    def refuse(error: InputError, _: Tracker) -> None:
        raise error

    for number, line in enumerate(iter(partial(file.readline, _LONGEST_LINE), b""), start=1):
        rest = line
        while len(rest) == _LONGEST_LINE and not rest.endswith(b"\n"):
            rest = file.readline(_LONGEST_LINE)
        if line := line.removeprefix(b"\xef\xbb\xbf").strip():
            try:
                one = parse_message(line)
                yield Input(one.time, one.apply, one.type in ("pose", "face"), f"line {number}")
            except InputError as error:
                yield Input(math.nan, partial(refuse, error), place=f"line {number}")


def replay(meeting: xr.Dataset) -> Iterator[Input]:
    """A meeting's frames, as if they were happening."""
    times, people = edges_of(meeting), meeting["person"].values.tolist()
    names = [
        name
        for name in ("pan", "tilt", "gaze_pan", "gaze_tilt", "confidence", "position")
        if name in meeting
    ]
    columns = [meeting[name].values for name in names]
    candidates = meeting["candidate"].values.tolist()
    speaking = (
        meeting["speaking"].values >= 0.5
        if "speaking" in meeting
        else np.zeros((len(times), 0), bool)
    )
    turns = np.diff(speaking, axis=0, prepend=False)
    ages = (
        meeting["since_slide"].values if "since_slide" in meeting else np.full(len(times), np.inf)
    )
    slides = ages < np.append(np.inf, ages[:-1])

    def poses(row: int, tracker: Tracker) -> None:
        for person, *values in zip(people, *(column[row].tolist() for column in columns)):
            tracker.push_pose(now[row], person, **dict(zip(names, values)))

    def context(row: int, tracker: Tracker) -> None:
        tracker.advance(now[row])
        for who in np.flatnonzero(turns[row]):
            tracker.push_speech(now[row], candidates[who], bool(speaking[row, who]))
        if slides[row]:
            changed = (now[row] + now[row + 1]) / 2 - ages[row] + SLIVER
            tracker.push_slide(max(changed, now[row] - 30))

    now, eventful = (
        times.tolist(),
        np.logical_or.reduce(turns, 1)[: len(times) - 1] | slides[: len(times) - 1],
    )
    for row, has_context in enumerate(eventful):
        if has_context:
            yield Input(now[row], partial(context, row))
        yield Input(now[row], partial(poses, row), frame=True)


def follow(
    feed: Iterable[Input],
    tracker: Tracker,
    *,
    speed: float = 1,
    paced: bool = False,
    stalled: Callable[[], object] = lambda: None,
    complain: Callable[[str], object] = lambda message: None,
    between: Callable[[], object] = lambda: None,
) -> int:
    """Give the tracker a feed until it ends. Returns how many frames were dropped to keep up.

    Args:
        speed: Seconds of the feed in each real one; 0 waits for nothing and drops nothing.
        paced: The feed is a recording, so it is held back to `speed`.
        stalled: Called when the feed falls silent, once the tracker has been flushed.
        complain: Told of each input that was refused.
        between: Called after each input.
    """
    waiting: queue.Queue[Input | BaseException | None] = queue.Queue(_QUEUED)
    stop, dropped, silent = threading.Event(), 0, True
    reader = threading.Thread(target=_read, args=(feed, waiting, stop, speed * paced), daemon=True)
    reader.start()
    first: tuple[float, float] | None = None
    patience, earliest = _STALLED / min(1, speed or 1), math.inf
    try:
        while True:
            if waiting.empty():
                earliest = math.inf  # With nothing waiting, it is not behind.
            try:
                one = waiting.get(timeout=patience)
            except queue.Empty:
                if not silent:
                    tracker.flush()
                    stalled()
                silent = True
                continue
            if one is None:
                return dropped
            if isinstance(one, BaseException):
                raise one
            delay = time.monotonic() - one.time / (speed or 1)
            first = first or (None if math.isnan(delay) else (time.monotonic(), delay))
            # A file in a pipe comes much faster than its clock runs, and can wait.
            is_live = speed and first and first[1] - delay < time.monotonic() - first[0]
            if is_live and one.frame and _BEHIND < delay - earliest < 100 * _STALLED:
                dropped += 1
                continue
            try:
                one.apply(tracker)
                silent, earliest = False, min(earliest, delay)
            except InputError as error:
                if not one.place:
                    raise
                complain(f"{one.place}: {error}")
            between()
    finally:
        stop.set()
        tracker.flush()
        reader.join(0.5)


def _read(feed: Iterable[Input], waiting: queue.Queue, stop: threading.Event, speed: float) -> None:
    def put(item: Input | Exception | None) -> None:
        while not stop.is_set():
            try:
                return waiting.put(item, timeout=0.1)
            except queue.Full:
                continue

    zero = math.nan
    try:
        for one in itertools.takewhile(lambda _: not stop.is_set(), feed):
            if speed:
                zero = time.monotonic() - one.time / speed if math.isnan(zero) else zero
                stop.wait(max(0, zero + one.time / speed - time.monotonic()))
            put(one)
        put(None)
    except Exception as error:
        put(error)
