"""A whole study from a seed: a room, a task, people and a tracker."""

from typing import get_args

import numpy as np
import xarray as xr
from numpy.random import Generator

from foa_pgm.data.alignment import scene_variables
from foa_pgm.data.focus import name_targets
from foa_pgm.data.meeting import time_coords
from foa_pgm.data.tables import ANGLES
from foa_pgm.scene.scene import Scene

from ..factors.meeting_arrays import MeetingArrays
from .chance import log_uniform
from .rooms import random_room
from .scripts import invent_looks, invent_speech
from .trackers import Tracker, tracked

_PEOPLE = {1: 0.44, 2: 0.22, 3: 0.11, 4: 0.07, 5: 0.05, 6: 0.04, 8: 0.03, 12: 0.025, 24: 0.015}


def invent_study(
    seed: int | Generator,
    *,
    scene: Scene | None = None,
    people: int | None = None,
    seconds: float | None = None,
    share: float | None = None,
    social: bool | None = None,
    tracker: Tracker | None = None,
    ease: float | None = None,
    step: float = 0.2,
) -> xr.Dataset:
    """A labelled meeting. Whatever is not given is drawn, and giving it changes no other draw.

    Args:
        share: Of the time, that each person gives to one target before choosing among all.
        social: Whether people follow the speaker and each other.
        ease: From 0, where heads turn squarely to each target, to 1, as in a long meeting.
    """
    plan, for_room, for_speech, for_looks, for_heads = np.random.default_rng(seed).spawn(5)
    people = _given(people, int(plan.choice(list(_PEOPLE), p=list(_PEOPLE.values()))))
    room = scene or random_room(for_room, people)
    seconds = _given(
        seconds, log_uniform(plan, 10, 100) if plan.random() < 0.2 else plan.uniform(100, 400)
    )
    scene = scene or _with_an_absence(room, seconds, for_room)
    chances = [0.15, 0.25, 0.1, 0.5] if people == 1 else [0.6, 0.24, 0.08, 0.08]
    tracker = _given(tracker, get_args(Tracker)[plan.choice(4, p=chances)])
    ease = _given(ease, float(np.clip(plan.uniform(-0.9, 1.1), 0, 1)))
    social, is_heard = _given(social, plan.random() < 0.55), plan.random() < 0.6

    edges = step * np.arange(max(1, round(seconds / step)) + 1)
    coords = {"person": scene.people, "candidate": scene.candidates, "angle": ["pan", "tilt"]}
    attrs = {"name": "study", "scene": scene.model_dump_json(exclude_none=True)}
    meeting = xr.Dataset(scene_variables(scene, edges), time_coords(edges) | coords, attrs)
    arrays = MeetingArrays.of(meeting)
    arrays = arrays._replace(speaking=invent_speech(arrays, for_speech) * meeting["present"].values)
    arrays = arrays._replace(label=invent_looks(arrays, for_looks, share, social))
    angles = tracked(arrays, tracker, ease, np.zeros_like(arrays.speech), for_heads)

    meeting["label"] = name_targets(meeting, arrays.label)
    for name, values in zip(ANGLES, np.moveaxis(angles.reshape(*angles.shape[:2], 4), -1, 0)):
        if not np.isnan(values).all():
            meeting[name] = ("time", "person"), np.where(meeting["label"] != "", values, np.nan)
    if is_heard:
        meeting["speaking"] = ("time", "candidate"), arrays.speech
    return meeting


def _given[T](value: T | None, drawn: T) -> T:
    return drawn if value is None else value


def _with_an_absence(scene: Scene, seconds: float, random: Generator) -> Scene:
    """Now and then, the last person comes late or leaves early."""
    if len(scene.people) < 2 or random.random() > 0.15:
        return scene
    entries, when = scene.model_dump(), seconds * random.uniform(0.1, 0.9)
    entries["participants"][scene.people[-1]]["present"] = [[0, when], [when, 1e6]][
        random.integers(2)
    ]
    return Scene.model_validate(entries)
