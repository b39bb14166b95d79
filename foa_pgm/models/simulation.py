"""Seeded meetings drawn from a model, for the demo and for tests."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray
from scipy.signal import lfilter

from foa_pgm.data.alignment import make_meeting
from foa_pgm.data.focus import glances
from foa_pgm.data.meeting import edges_of
from foa_pgm.data.timeline import frame_of
from foa_pgm.io.files import PathLike, staged
from foa_pgm.io.formats.scene_file import scene_text
from foa_pgm.io.spans import speech_file
from foa_pgm.scene.geometry import wrap
from foa_pgm.scene.scene import UNFOCUSED, Scene

from . import HeadPose, Model, Observation, Room, load_model

_TURN_SECONDS, _PAUSE_SECONDS, _SLIDE_SECONDS = 7.0, 1.5, 60.0
_WANDER = np.array([90.0, 45.0])  # How far an unfocused head turns, in pan and tilt.


class Simulation(NamedTuple):
    """A scene and its tables, as `make_meeting` takes them."""

    scene: Scene
    pose: pd.DataFrame
    speech: pd.DataFrame
    slides: pd.DataFrame
    labels: pd.DataFrame

    def meeting(self) -> xr.Dataset:
        return make_meeting(**self._asdict(), name="simulated")

    def write(self, folder: PathLike) -> None:
        """Save it as a meeting folder."""
        with staged(Path(folder)) as scratch:
            (scratch / "scene.yaml").write_text(scene_text(self.scene), encoding="utf-8")
            speech, text = speech_file(self.speech, "simulated")
            (scratch / speech).write_text(text, "utf-8")
            for name in ("pose", "slides", "labels"):
                getattr(self, name).round(3).to_csv(scratch / f"{name}.csv", index=False)


def simulate(
    scene: Scene,
    seconds: float = 300,
    *,
    seed: int = 0,
    model: Model | None = None,
    rate: float = 10,
    offset: float = 0,
    dropout: float = 0,
    lag: float = 0,
) -> Simulation:
    """Draw speech and slides, then focus from a model's priors, and poses from its HeadPose.

    Args:
        model: By default, `iohmm`.
        rate: Pose samples each second. It changes nothing else about the meeting.
        offset: The standard deviation, in degrees, of each person's constant error in pose.
        dropout: The share of seconds in which a person's pose is missing.
        lag: The time constant, in seconds, with which a head follows its focus.
    """
    model = model or load_model("iohmm")
    random = np.random.default_rng(seed)
    speech = _turns(scene.people, seconds, random)
    changes = np.cumsum(random.exponential(_SLIDE_SECONDS, int(seconds / 10) + 1))
    slides = pd.DataFrame({"time": changes[changes < seconds].round(2)})

    times = np.arange(round(seconds * rate)) / rate
    pose = pd.MultiIndex.from_product([times, scene.people], names=["time", "person"])
    pose = pose.to_frame(index=False).assign(pan=0.0)
    blank = make_meeting(scene, pose, speech=speech, slides=slides)
    priors = [factor for factor in model.factors if not isinstance(factor, Observation)]
    prior = Model(*priors, step=model.step, normalise=model.normalise)
    focus = prior.adapt(blank, iterations=0).sample(seed=seed)[0]

    angles = _head_angles(focus, blank, model, random)
    if lag:
        following = pd.DataFrame(angles.reshape(len(angles), -1)).ewm(
            alpha=-np.expm1(-model.step / lag)
        )
        angles = np.where(
            np.isnan(angles), np.nan, following.mean().to_numpy().reshape(angles.shape)
        )
    angles += random.normal(0, offset, angles.shape[1:])
    lost = random.random((int(seconds) + 1, len(scene.people))) < dropout
    sampled = wrap(angles[frame_of(times + 1e-6, edges_of(focus))])
    sampled[..., 1] = sampled[..., 1].clip(-90, 90)
    sampled[lost[times.astype(int)]] = np.nan
    pose[["pan", "tilt"]] = sampled.reshape(-1, 2)
    return Simulation(scene, pose, speech, slides, glances(focus))


def _turns(people: list[str], seconds: float, random: np.random.Generator) -> pd.DataFrame:
    turns, start = [], 0.0
    while start < seconds:
        end = start + 0.3 + random.exponential(_TURN_SECONDS)
        turns.append((round(start, 2), round(min(end, seconds), 2), str(random.choice(people))))
        start = end + random.exponential(_PAUSE_SECONDS) - 0.2
    return pd.DataFrame(turns, columns=["start", "end", "speaker"])


def _head_angles(
    focus: xr.DataArray, meeting: xr.Dataset, model: Model, random: np.random.Generator
) -> NDArray:
    """Pan and tilt for each frame and person."""
    head = model["HeadPose"]
    assert isinstance(head, HeadPose)
    room = Room.of(meeting, model.step)
    normal = head.normal(meeting["direction"].values, meeting["extent"].values, room)
    chosen = meeting.indexes["candidate"].get_indexer(focus.values.ravel()).reshape(focus.shape)
    mean, deviation = (np.asarray(a)[np.arange(focus.shape[1]), chosen] for a in normal)

    # Noise that is as informative as one independent sample in each of the factor's intervals.
    memory = max(0, (head.interval - model.step) / (head.interval + model.step))
    noise = lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=mean.shape), axis=0)
    wandering = _WANDER * random.uniform(-1, 1, mean.shape)
    angles = np.where((focus.values == UNFOCUSED)[..., None], wandering, mean + deviation * noise)
    return np.where((focus.values == "")[..., None], np.nan, angles)
