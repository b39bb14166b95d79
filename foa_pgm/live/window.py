"""The few frames that a model's factors need, as a meeting whose arrays change in place."""

import math
from collections import deque
from collections.abc import Collection
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.data.alignment import scene_variables
from foa_pgm.data.meeting import time_coords
from foa_pgm.data.tables import ANGLES
from foa_pgm.models import Factor, Model
from foa_pgm.models.online import OnlineModel
from foa_pgm.scene.scene import UNFOCUSED, Scene

from .causal import frames_within


class Window:
    """Takes each frame as it ends, and gives the probabilities of the one `lag` seconds before."""

    def __init__(
        self, scene: Scene, model: Model, lag: float, adapt: bool, without: Collection[str]
    ) -> None:
        step, people, candidates = model.step, len(scene.people), len(scene.candidates)
        delay = frames_within(lag, step)
        ahead = max(math.ceil(factor.lookahead / step - 1e-6) for factor in model.factors)
        history = [f.history for f in model.factors if type(f).features is not Factor.features]
        self._now = math.ceil(max(history, default=0) / step - 1e-6)
        rows = self._now + 1 + ahead
        self._edges = step * (np.arange(rows + 1) - rows)

        variables = scene_variables(scene, self._edges)
        self._poses = np.full((rows, people, len(ANGLES) + 1), np.nan)
        self._speaking, self._since_slide = (
            np.zeros((rows, candidates), "f4"),
            np.full(rows, np.inf),
        )
        self._present = variables["present"][1]
        self._lines = np.tile(
            [variables[name][1] for name in ("direction", "extent")], (rows, 1, 1, 1, 1)
        )
        for index, name in enumerate((*ANGLES, "confidence")):
            variables[name] = ("time", "person"), self._poses[..., index]
        for index, (fixed, timed) in enumerate(
            (("direction", "sight"), ("extent", "sight_extent"))
        ):
            variables[timed] = ("time", *variables[fixed][0]), self._lines[:, index]
        variables["speaking"] = ("time", "candidate"), self._speaking
        variables["since_slide"] = "time", self._since_slide
        coords = {"person": scene.people, "candidate": scene.candidates, "angle": ["pan", "tilt"]}
        attrs = {"name": "live", "scene": scene.model_dump_json(exclude_none=True)}
        frames = xr.Dataset(variables, time_coords(self._edges) | coords, attrs)
        self._frames = frames.drop_vars(without)
        self._allowed, self._unfocused = (
            frames["allowed"].values,
            frames["role"].values == UNFOCUSED,
        )
        self._model = OnlineModel(model, self._frames, self._now, delay - ahead, adapt)
        self._tags: deque[Any] = deque([None] * (delay + 1), delay + 1)
        self._waiting, self._keeps_time = ahead, self._now * step > 1
        self.delay, self._is_new = delay, True

    def push(
        self,
        tag: Any,
        end: float,
        poses: Any,
        speaking: Any,
        since_slide: float,
        present: Any,
        lines: NDArray,
    ) -> tuple[Any, NDArray | None]:
        """Gives the `tag` of the earlier frame, which is None at first, and its probabilities."""
        if self._is_new:  # A slide from before the start is no change.
            self._since_slide[:], self._is_new = since_slide, False
        arrays = self._poses, self._speaking, self._since_slide, self._present, self._lines
        for array, row in zip(arrays, (poses, speaking, since_slide, present, lines)):
            array[:-1] = array[1:]
            array[-1] = row
        self._tags.append(tag)
        if self._waiting:
            self._waiting -= 1
            return None, None
        there = self._present[self._now]
        possible = self._allowed & (there & there[: len(self._allowed), None] | self._unfocused)
        # Only a factor with a long history can care what time it is, and telling it is slow.
        frames = self._frames
        if self._keeps_time:
            frames = frames.assign_coords(time_coords(self._edges + end))
        return self._tags[0], self._model.step(frames, possible)
