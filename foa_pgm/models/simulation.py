"""Seeded meetings drawn from a model."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.data.alignment import make_meeting
from foa_pgm.data.focus import glances
from foa_pgm.data.meeting import edges_of
from foa_pgm.data.tables import ANGLES
from foa_pgm.data.timeline import frame_of, middles
from foa_pgm.errors import InputError, warn
from foa_pgm.inference import Approximate
from foa_pgm.inference.approximate.ancestral import drawn_path
from foa_pgm.io.files import PathLike, staged
from foa_pgm.io.formats.scene_file import scene_text
from foa_pgm.io.spans import speech_file
from foa_pgm.scene.geometry import wrap
from foa_pgm.scene.scene import UNFOCUSED, Scene

from .factors.dwell import Smooth
from .graph.factor import Observation
from .graph.room import Room
from .model import Model
from .model_file import load_model

_TURN_SECONDS, _PAUSE_SECONDS, _SLIDE_SECONDS = 7.0, 1.5, 60.0


class Simulation(NamedTuple):
    """A scene and its tables, as `make_meeting` takes them.

    Attributes:
        others: What else was drawn, at the model's step: the variables of your own observation
            factors, and the path of each of the group's chains.
    """

    scene: Scene
    pose: pd.DataFrame | None
    speech: pd.DataFrame
    slides: pd.DataFrame
    labels: pd.DataFrame
    others: xr.Dataset = xr.Dataset()

    def meeting(self) -> xr.Dataset:
        scene, pose, speech, slides, labels, _ = self
        meeting = make_meeting(
            scene, pose, speech=speech, slides=slides, labels=labels, name="simulated"
        )
        for name, drawn in self.others.data_vars.items():
            frames = frame_of(middles(edges_of(meeting)), edges_of(drawn))
            meeting[name] = drawn.dims, drawn.values[frames]
        return meeting

    def write(self, folder: PathLike) -> None:
        """Save it as a meeting folder, which has no file for the `others`."""
        if measured := [str(n) for n, drawn in self.others.items() if "person" in drawn.dims]:
            warn(f"a meeting folder cannot hold {', '.join(measured)}; use `meeting()` for that")
        with staged(Path(folder)) as scratch:
            (scratch / "scene.yaml").write_text(scene_text(self.scene), encoding="utf-8")
            speech, text = speech_file(self.speech, "simulated")
            (scratch / speech).write_text(text, "utf-8")
            for name in ("pose", "slides", "labels"):
                if (table := getattr(self, name)) is not None:
                    table.round(3).to_csv(scratch / f"{name}.csv", index=False)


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
    """Draw speech and slides, focus from a model's priors, and data from its factors that `draw`.

    Args:
        model: By default, `iohmm`.
        rate: Pose samples each second. It changes nothing else about the meeting.
        offset: The standard deviation, in degrees, of each person's constant error in pose.
        dropout: The share of seconds in which a person's pose is missing.
        lag: The time constant, in seconds, with which a head follows its focus.
    """
    model, random = model or load_model("iohmm"), np.random.default_rng(seed)
    speech = _turns(scene.people, seconds, random)
    changes = np.cumsum(random.exponential(_SLIDE_SECONDS, int(seconds / 10) + 1))
    slides = pd.DataFrame({"time": changes[changes < seconds].round(2)})
    times = np.arange(round(seconds * rate)) / rate
    samples = pd.MultiIndex.from_product([times, scene.people], names=["time", "person"])
    samples = samples.to_frame(index=False)
    blank = make_meeting(scene, samples.assign(pan=0.0), speech=speech, slides=slides)

    focus = _focus(model, blank, seed)
    drawn, pose = _measurements(model, focus, blank, random), None
    if names := [name for name in ANGLES if name in drawn]:
        angles = _followed(np.stack([drawn[name] for name in names], -1), model.step, lag)
        angles += random.normal(0, offset, angles.shape[1:])
        angles = wrap(angles[frame_of(times + 1e-6, edges_of(focus))])
        lost = random.random((int(seconds) + 1, len(scene.people))) < dropout
        angles[lost[times.astype(int)]] = np.nan
        pose = samples.assign(**dict(zip(names, angles.reshape(-1, len(names)).T)))
        tilts = pose.columns.intersection(["tilt", "gaze_tilt"])
        pose[tilts] = pose[tilts].clip(-90, 90)
    return Simulation(scene, pose, speech, slides, glances(focus), drawn.drop_vars(names))


def _turns(people: list[str], seconds: float, random: np.random.Generator) -> pd.DataFrame:
    turns, start = [], 0.0
    while start < seconds:
        end = start + 0.3 + random.exponential(_TURN_SECONDS)
        turns.append((round(start, 2), round(min(end, seconds), 2), str(random.choice(people))))
        start = end + random.exponential(_PAUSE_SECONDS) - 0.2
    return pd.DataFrame(turns, columns=["start", "end", "speaker"])


def _focus(model: Model, blank: xr.Dataset, seed: int) -> xr.DataArray:
    priors = [factor for factor in model.factors if not isinstance(factor, Observation)]
    prior = Model(*priors or [Smooth(cost=0)], step=model.step, normalise=model.normalise)
    adapted = prior.adapt(blank, iterations=0)
    if not isinstance(adapted.solver, Approximate):
        return adapted.sample(seed=seed)[0]
    if model.normalise == "step":
        return adapted.named(drawn_path(adapted.graph, seed))
    return prior.adapt(blank, iterations=0, method="exact").sample(seed=seed)[0]


def _measurements(
    model: Model, focus: xr.DataArray, blank: xr.Dataset, random: np.random.Generator
) -> xr.Dataset:
    """With the paths of the group's chains. Nothing is measured of someone who is absent."""
    names, room = focus.values, Room.of(blank, model.step)
    target = blank.indexes["candidate"].get_indexer(names.ravel()).reshape(names.shape)
    target = np.where(names == "", room.roles.index(UNFOCUSED), target)
    measured: dict[str, NDArray] = {}
    for factor in model.factors:
        if isinstance(factor, Observation):
            measured |= factor.draw(target, room, random)
    if not measured:
        raise InputError("no observation factor of this model can be drawn from; give one `draw`")
    drawn = focus.reset_coords([f.key for f in model.factors if f.key in focus.coords])
    for name, values in measured.items():
        variable = xr.DataArray(values, dims=("time", "person", "candidate")[: np.ndim(values)])
        is_number = variable.dtype.kind == "f"
        drawn[name] = (variable.where(focus.variable != "") if is_number else variable).variable
    return drawn.drop_vars("target")


def _followed(angles: NDArray, step: float, lag: float) -> NDArray:
    """Angles (T, K, A) as a head that is slow to turn would have them."""
    if not lag:
        return angles
    following = pd.DataFrame(angles.reshape(len(angles), -1)).ewm(alpha=-np.expm1(-step / lag))
    return np.where(np.isnan(angles), np.nan, following.mean().to_numpy().reshape(angles.shape))
