"""A scene and a model from a few seconds of looking at each target (Stiefelhagen, chapter 9)."""

import itertools
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from pydantic import ValidationError

from foa_pgm.data.tables import with_columns
from foa_pgm.errors import InputError
from foa_pgm.models import Dwell, HeadPose, Model
from foa_pgm.scene.layouts import Layout
from foa_pgm.scene.scene import Scene

from .tracker import Estimate

_LEAST_SAMPLES = 5
_WANDER = 4.0  # Degrees by which one look differs from the next, beyond what a held look shows.
_APART = 2.0  # Standard deviations.
TURN_SECONDS = 2.0


def calibrate(
    looks: pd.DataFrame, roles: Mapping[str, str] | None = None, scene: Scene | None = None
) -> tuple[Scene, Model]:
    """It holds while people and targets stay where they are. Any other direction is `unfocused`.

    Args:
        looks: person, target, pan and optionally tilt: poses while each target was looked at.
        roles: For targets that are not objects. The router gives nothing to a `person`.
        scene: Its seats and cameras are kept. No measured geometry is needed.
    """
    looks = with_columns(looks, "calibration", ["person", "target"])
    looks = looks.assign(tilt=looks.get("tilt", np.nan)).astype({"pan": float, "tilt": float})
    each = looks.groupby(["person", "target"], sort=False)[["pan", "tilt"]]
    for (person, target), count in each.count()["pan"].items():
        if count < _LEAST_SAMPLES:
            raise InputError(f"{person} was hardly seen while looking at {target}; calibrate again")
    means = each.median().fillna(0)
    # The median miss, so that a late turn of the head does not count.
    miss = (looks[["pan", "tilt"]] - each.transform("median")).abs().median().fillna(30)
    spread = np.hypot(1.48 * miss.to_numpy(), _WANDER)
    for (one, a), (other, b) in itertools.combinations(means.iterrows(), 2):
        if one[0] == other[0] and np.linalg.norm((a - b) / spread) < _APART:
            raise InputError(
                f"{one[0]}'s head points alike for {one[1]} and {other[1]}; "
                "turn the head further, or move them apart, and calibrate again"
            )

    people = list(looks["person"].unique())
    seats = (
        scene.model_dump()["participants"]
        if scene
        else Layout(shape="row", people=tuple(people)).expand()[0]
    )
    own = {p: list(means.loc[p].index) for p in people}
    targets = {
        name: {
            "angles": dict(zip(rows.index.get_level_values(0), rows.round(1).to_numpy().tolist()))
        }
        | {"role": (roles or {}).get(name, "object")}
        for name, rows in means.groupby("target", sort=False)
    }
    participants = {p: seats[p] | {"looks_at": own[p]} for p in people}
    try:
        result = Scene.model_validate(
            {
                "participants": participants,
                "targets": targets,
                "cameras": scene.cameras if scene else {},
            }
        )
    except ValidationError as error:
        raise InputError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
    head = HeadPose(
        share=(1, 1), spread={"object": tuple(spread.round(1))}, offset_prior=0, shift_prior=0
    )
    return result, Model(head, Dwell())


class Routine:
    """Listens to a tracker, and asks for a look at each target in turn. `looks` is the result."""

    def __init__(self, targets: list[str], seconds: float, say: Callable[[str], object]) -> None:
        self.finished, self._rows = False, list[tuple]()
        self._targets, self._each, self._say = targets, TURN_SECONDS + seconds, say
        self._start: float | None = None
        self._asked = -1

    def __call__(self, estimate: Estimate) -> None:
        self._start = estimate.time if self._start is None else self._start
        number, into = divmod(estimate.time - self._start + 1e-6, self._each)
        self.finished = number >= len(self._targets)
        if self.finished or number < 0:
            return
        target = self._targets[int(number)]
        if number > self._asked:
            self._asked = int(number)
            self._say(f"Look at {target} for {self._each:g} seconds")
        if into >= TURN_SECONDS:
            poses = zip(estimate.scene.people, estimate.pose, estimate.present)
            self._rows += [(name, target, *pose) for name, pose, present in poses if present]

    @property
    def looks(self) -> pd.DataFrame:
        return pd.DataFrame(self._rows, columns=["person", "target", "pan", "tilt"])
