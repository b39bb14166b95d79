"""Training meetings acted out again by simulated heads, in the same room or in another.

A corpus has few people and often one room. Keeping its labels and speech, but drawing new heads,
seats and missing streams, teaches the network what stays true for other people and places.
"""

from typing import get_args

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.signal import lfilter

from foa_pgm.scene.geometry import sight_lines
from foa_pgm.scene.layouts import Layout, Shape
from foa_pgm.scene.scene import UNFOCUSED, Scene

from ..meeting_arrays import MeetingArrays, possible_labels
from .head import away
from .signals import Signals
from .windows import WholeWindow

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
}


def rehearse(source: MeetingArrays, random: Generator) -> MeetingArrays:
    happens = {event: random.random() < chance for event, chance in _CHANCE.items()}
    arrays = _excerpt(source, _CLIP_SECONDS if happens["clip"] else _SECONDS, random)
    if happens["other room"]:
        arrays = _other_room(arrays, random)
        happens["no speech"] |= random.random() < 0.3
    else:
        arrays = _other_seats(arrays, random)

    if happens["less table"]:
        arrays = arrays._replace(label=_with_less_table(arrays, random))

    seen = arrays.seen
    if happens["steady tracker"]:
        seen = np.broadcast_to(source.seen.max((0, 1)), seen.shape)
    seen = seen * np.array([1, not happens["no tilt"]], "f4") * (not happens["no pose"])
    arrays = arrays._replace(seen=seen)
    absent = np.asarray(away(WholeWindow(arrays.step), Signals.of(arrays)))[:, 0]
    poses = [_act(arrays, person, absent, random) for person in range(len(arrays.own))]
    return arrays._replace(
        label=possible_labels(arrays.label, arrays.allowed),
        pose=(np.stack(poses, axis=1) * seen).astype(np.float32),
        speaking=None if happens["no speech"] else arrays.speaking,
        slides=None if happens["no slides"] else arrays.slides,
    )


def _excerpt(arrays: MeetingArrays, seconds: float, random: Generator) -> MeetingArrays:
    """A stretch around a labelled frame, with everyone staying where they start."""
    length, middle = round(seconds / arrays.step), random.choice(np.nonzero(arrays.label >= 0)[0])
    start = max(0, min(int(middle) - length // 2, len(arrays.pose) - length))
    timed = ("allowed", "pose", "seen", "speaking", "slides", "label")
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
    tracked = random.permutation(count)[: random.integers(min(2, count), count + 1)]
    roles, kept = arrays.roles.astype(object), np.ones(len(arrays.roles), bool)
    for index, role in enumerate(roles):
        if role != UNFOCUSED and index not in arrays.own[tracked]:
            kept[index] = random.random() < 0.6
            roles[index] = random.choice([role, "object"], p=[0.6, 0.4])
    kept[0] |= kept.sum() < 3
    others = [i for i in np.flatnonzero(kept) if i not in arrays.own[tracked]]
    others.sort(key=lambda index: roles[index] == UNFOCUSED)
    order = np.array([*arrays.own[tracked], *others])

    renamed = np.full(len(roles) + 1, -1)
    renamed[order] = np.arange(len(order))
    label = np.column_stack(
        [
            _replaced(renamed[old], (old >= 0) & (renamed[old] < 0), len(order) - 1, random)
            for old in arrays.label.T[tracked]
        ]
    )
    allowed = arrays.allowed[:, tracked][:, :, order]

    scene = _random_scene(len(tracked), list(roles[others[:-1]]), random)
    heads = np.array([[person.position for person in scene.participants.values()]])
    direction, extent = sight_lines(scene, heads)
    return arrays._replace(
        roles=roles[order].astype(str),
        own=np.arange(len(tracked)),
        allowed=allowed,
        direction=direction.astype(np.float32),
        extent=extent.astype(np.float32),
        seen=arrays.seen[:, tracked],
        speaking=None if arrays.speaking is None else arrays.speaking[:, order],
        label=label,
    )


def _with_less_table(arrays: MeetingArrays, random: Generator) -> NDArray:
    """Labels for people who have fewer papers and laptops before them."""
    unfocused, labels = int(np.argmax(arrays.roles == UNFOCUSED)), []
    for label in arrays.label.T:
        gone = _some_glances(label, random.uniform(0, 0.8), random)
        gone &= (label >= 0) & (arrays.roles[label] == "table")
        labels.append(_replaced(label, gone, unfocused, random))
    return np.column_stack(labels)


def _replaced(label: NDArray, gone: NDArray, unfocused: int, random: Generator) -> NDArray:
    """Each glance that is `gone` becomes a look away, or prolongs the glance before it."""
    looks_away = gone & _some_glances(gone, random.uniform(0.05, 0.6), random)
    return _held(np.where(looks_away, unfocused, label), looks_away | ~gone, -1)


def _some_glances(label: NDArray, share: float, random: Generator) -> NDArray:
    glance = _glances(label)
    return (random.random(glance[-1] + 1) < share)[glance]


def _random_scene(people: int, roles: list[str], random: Generator) -> Scene:
    shape = get_args(Shape)[random.choice(3, p=[0.5, 0.3, 0.2])]
    seats = people + int(random.integers(3))
    layout = Layout(shape=shape, people=seats, across=random.uniform(1.3, 2.4))
    participants, furniture = layout.expand()
    chosen = [list(participants.values())[i] for i in random.permutation(seats)[:people]]
    heads = np.array([seat["position"] for seat in chosen])
    targets = {}
    for index, role in enumerate(roles):
        if role == "table" and furniture:
            targets[f"T{index}"] = furniture["table"]
            continue
        far = role == "screen" or (role == "object" and random.random() < 0.4)
        position = heads[0]
        while np.linalg.norm(heads[:, :2] - position[:2], axis=1).min() < 0.5:
            bearing = random.uniform(0.1, 0.9) * np.pi if shape == "row" else random.uniform(0, 7)
            reach = random.uniform(2, 3) if far else random.uniform(0, 1.8)
            height = {"person": 1.2, "table": 0.75}.get(role, random.uniform(0.85, 1.3) + 0.4 * far)
            position = np.array([reach * np.cos(bearing), reach * np.sin(bearing), height])
        size = random.uniform(0.5, 1.2, 3) * (1.0 if far else 0.35) * (role != "person")
        targets[f"T{index}"] = {"position": list(position), "size": list(size), "role": role}
    for seat in chosen:
        seat["facing"] += random.normal(0, 12)
    seated = {f"P{index}": seat for index, seat in enumerate(chosen)}
    return Scene.model_validate({"participants": seated, "targets": targets})


def _act(arrays: MeetingArrays, person: int, absent: NDArray, random: Generator) -> NDArray:
    """Poses (T, 2) for one person's labels, from a head and a tracker drawn at random."""
    label, frames, uniform = arrays.label[:, person], len(arrays.label), random.uniform
    target = _held(label, label >= 0, int(np.argmax(arrays.roles == UNFOCUSED)))
    glance = _glances(target)
    seconds = np.bincount(glance) * arrays.step

    def each_glance() -> NDArray:
        return random.normal(size=(len(seconds), 2))[glance]

    def wandering(time_constant: float) -> NDArray:
        memory = np.exp(-arrays.step / time_constant)
        noise = random.normal(size=(frames, 2))
        noise[1:] *= np.sqrt(1 - memory**2)
        return lfilter([1], [1, -memory], noise, axis=0)

    direction = arrays.direction[0, person]
    gaze = direction[target].astype(float)
    stage = np.flatnonzero(~np.isin(arrays.roles, ["person", "table", UNFOCUSED]))
    if len(stage) and random.random() < 0.85:
        spell = _glances(absent.max(1))
        spots = direction[random.choice(stage, spell[-1] + 1)]
        spots = spots + random.normal([0, 4], [10, 2], spots.shape)
        presenting = absent[np.arange(frames), target] > 0
        gaze[presenting] = spots[spell[presenting]]
    gaze += (arrays.extent[0, person, target] + [3, 2]) * (0.8 * each_glance() + 0.4 * wandering(3))
    roaming = wandering(12) * [28, 10] + each_glance() * [30, 12] + [0, -5]
    gaze = np.where((arrays.roles[target] == UNFOCUSED)[:, None], roaming, gaze)

    head = gaze * [uniform(0.3, 0.9), uniform(0.2, 0.7)] * np.exp(0.12 * each_glance()[:, :1])
    eyes_only = random.random(len(seconds)) < uniform(0.05, 0.6) * np.exp(-seconds / uniform(1, 4))
    head = head[_held(np.arange(frames), ~eyes_only[glance], 0)]
    memory = np.exp(-arrays.step / uniform(0.1, 0.6))
    head = lfilter(np.array([0.7, 0.3]) * (1 - memory), [1, -memory], head, axis=0)

    head += wandering(uniform(30, 120)) * [uniform(1, 8), uniform(1, 4)] + random.normal(0, [8, 6])
    head += wandering(uniform(0.4, 1.2)) * uniform(1, 6) + random.normal(
        0, uniform(0.3, 2), (frames, 2)
    )
    # In profile, a tracker sometimes takes one side of the face for the other.
    fails = (random.random(frames) < uniform(-0.04, 0.12))[np.arange(frames) // 3]
    head[fails & (np.abs(head[:, 0]) > 50), 0] *= -0.6
    return head


def _glances(values: NDArray) -> NDArray:
    """The number of each frame's run of equal values."""
    return np.append(0, np.cumsum(values[1:] != values[:-1]))


def _held(values: NDArray, known: NDArray, default: int) -> NDArray:
    """Each unknown value replaced by the last known one."""
    return pd.Series(values).where(known).ffill().fillna(default).to_numpy(int)
