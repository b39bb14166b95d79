"""A real meeting's labels and speech, acted out again in the same room or in another."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from foa_pgm.data.meeting import seats_of
from foa_pgm.scene.geometry import sight_lines
from foa_pgm.scene.scene import UNFOCUSED

from ..factors.cues.head import away
from ..factors.cues.signals import Signals
from ..factors.cues.windows import WholeWindow
from ..factors.meeting_arrays import MeetingArrays, possible_labels
from .chance import held, some_runs
from .rooms import seated
from .trackers import Tracker, tracked

_SECONDS, _CLIP_SECONDS = 800, 100
_CHANCE = {
    "clip": 0.15,
    "other room": 0.35,
    "less table": 0.4,
    "no speech": 0.15,
    "no slides": 0.25,
    "no tilt": 0.06,
    "no pose": 0.03,
    "steady tracker": 0.15,
    "eye gaze": 0.1,
    "prompt heads": 0.1,
}


def replay(source: MeetingArrays, random: Generator) -> MeetingArrays:
    happens = {event: random.random() < chance for event, chance in _CHANCE.items()}
    arrays = _excerpt(source, _CLIP_SECONDS if happens["clip"] else _SECONDS, random)
    if happens["other room"]:
        arrays = _other_room(arrays, random)
        happens["no speech"] |= random.random() < 0.3
    else:
        arrays = _other_seats(arrays, random)

    if happens["less table"]:
        arrays = arrays._replace(label=_with_less_table(arrays, random))

    # The real tracker's gaps tell who has left their seat.
    is_seen = ~np.isnan(arrays.angles).all((2, 3), keepdims=True) | happens["steady tracker"]
    is_seen = is_seen & np.array([True, not happens["no tilt"]]) & (not happens["no pose"])
    arrays = arrays._replace(angles=np.where(is_seen, np.zeros((2, 2), np.float32), np.nan))
    absent = np.asarray(away(WholeWindow(arrays.step, len(arrays.label)), Signals.of(arrays)))[:, 0]
    tracker: Tracker = "head and gaze" if happens["eye gaze"] else "head"
    ease = random.random() if happens["prompt heads"] else 1
    return arrays._replace(
        label=possible_labels(arrays.label, arrays.allowed),
        angles=arrays.angles + tracked(arrays, tracker, ease, absent, random),
        speaking=None if happens["no speech"] else arrays.speaking,
        slides=None if happens["no slides"] else arrays.slides,
    )


def _excerpt(arrays: MeetingArrays, seconds: float, random: Generator) -> MeetingArrays:
    """A stretch around a labelled frame, with everyone staying where they start."""
    length, middle = round(seconds / arrays.step), random.choice(np.nonzero(arrays.label >= 0)[0])
    start = max(0, min(int(middle) - length // 2, len(arrays.label) - length))
    timed = ("allowed", "angles", "speaking", "slides", "label")
    cut = {
        name: values[start : start + length]
        for name in timed
        if (values := getattr(arrays, name)) is not None
    }
    return arrays._replace(direction=arrays.direction[:1], extent=arrays.extent[:1], **cut)


def _other_seats(arrays: MeetingArrays, random: Generator) -> MeetingArrays:
    seats, places = random.permutation(len(arrays.own)), np.arange(len(arrays.roles))
    places[arrays.own] = arrays.own[seats]
    direction, extent = (a[:, seats][:, :, places] for a in (arrays.direction, arrays.extent))
    return arrays._replace(direction=direction, extent=extent)


def _other_room(arrays: MeetingArrays, random: Generator) -> MeetingArrays:
    """A random layout, in which some people become things and some things are gone or changed."""
    count = len(arrays.own)
    people = random.permutation(count)[: random.integers(min(2, count), count + 1)]
    roles, kept = arrays.roles.astype(object), np.ones(len(arrays.roles), bool)
    for index, role in enumerate(roles):
        if role != UNFOCUSED and index not in arrays.own[people]:
            kept[index] = random.random() < 0.6
            roles[index] = random.choice([role, "object"], p=[0.6, 0.4])
    kept[0] |= kept.sum() < 3
    others = [i for i in np.flatnonzero(kept) if i not in arrays.own[people]]
    others.sort(key=lambda index: roles[index] == UNFOCUSED)
    order = np.array([*arrays.own[people], *others])

    renamed = np.full(len(roles) + 1, -1)
    renamed[order] = np.arange(len(order))
    label = np.column_stack(
        [
            _replaced(renamed[old], (old >= 0) & (renamed[old] < 0), len(order) - 1, random)
            for old in arrays.label.T[people]
        ]
    )
    allowed = arrays.allowed[:, people][:, :, order]

    scene = seated(random, len(people), list(roles[others[:-1]]))
    direction, extent = sight_lines(scene, seats_of(scene)[None])
    return arrays._replace(
        roles=roles[order].astype(str),
        own=np.arange(len(people)),
        allowed=allowed,
        direction=direction.astype(np.float32),
        extent=extent.astype(np.float32),
        angles=arrays.angles[:, people],
        speaking=None if arrays.speaking is None else arrays.speaking[:, order],
        label=label,
    )


def _with_less_table(arrays: MeetingArrays, random: Generator) -> NDArray:
    """Labels for people who have fewer papers and laptops before them."""
    unfocused, labels = int(np.argmax(arrays.roles == UNFOCUSED)), []
    for label in arrays.label.T:
        gone = some_runs(random, label, random.uniform(0, 0.8))
        gone &= (label >= 0) & (arrays.roles[label] == "table")
        labels.append(_replaced(label, gone, unfocused, random))
    return np.column_stack(labels)


def _replaced(label: NDArray, gone: NDArray, unfocused: int, random: Generator) -> NDArray:
    """Each glance that is `gone` becomes a look away, or prolongs the glance before it."""
    looks_away = gone & some_runs(random, gone, random.uniform(0.05, 0.6))
    return held(np.where(looks_away, unfocused, label), looks_away | ~gone, -1)
