"""Training or adapting an estimator on a folder of one's own labelled images."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from foa_pgm.data.tables import refuse, with_columns
from foa_pgm.errors import InputError, suggest, warn
from foa_pgm.io.files import PathLike
from foa_pgm.io.formats.csv_file import read_table

from ..detectors import Detector, load_detector
from ..pose import TRAINABLE, load_trainable
from ..pose.estimator import Trainable
from ..pose.mlp import KINDS
from ..stills import largest_face, read_image
from . import cnn, exemplars, mlp
from .augment import Portrait
from .examples import Examples

_FEWEST = 10
_VIEWS = {"cnn": 80_000, "mlp": 30_000, "rbpf": 25_000, "adapting": 1_500}
_MILD, MODERATE = 0.2, 0.55  # Strengths of alteration. The first keeps a room's own light.


def train_estimator(
    folder: PathLike, estimator: str = "cnn", detector: str | None = None
) -> Trainable:
    """A new estimator, from the images that `folder`/poses.csv lists as file,pan,tilt."""
    if estimator not in TRAINABLE:
        raise InputError(f"cannot train {estimator}; {suggest(estimator, TRAINABLE)}")
    finder = load_detector(detector)
    if estimator == "cnn" and not finder.hinter:
        raise InputError("training `cnn` needs YuNet; adapt it instead, or train `mlp`")
    return trained(estimator, read_portraits(Path(folder), finder), finder)


def adapt_estimator(
    folder: PathLike,
    estimator: PathLike = "cnn",
    biases_only: bool = False,
    detector: str | None = None,
) -> Trainable:
    """A trained network, moved towards the images in `folder` (Stiefelhagen, 8.2.2)."""
    start, finder = load_trainable(str(estimator)), load_detector(detector)
    if start.kind == "rbpf":
        raise InputError("only networks can be adapted; learn new exemplars with `foa train`")
    return adapted(start, read_portraits(Path(folder), finder), finder, biases_only)


def trained(name: str, people: Sequence[Sequence[Portrait]], detector: Detector) -> Trainable:
    """`people` holds each person's portraits. `name` may also be a kind of `mlp`."""
    portraits = [portrait for person in people for portrait in person]
    copies = _copies(name[:3] if name.startswith("mlp") else name, len(portraits))
    if name == "rbpf":
        return exemplars.train(portraits, copies, detector)
    if name == "cnn":
        parts = [Examples.drawn(one, copies, 1, detector, seed) for seed, one in enumerate(people)]
        return cnn.train(
            Examples.pooled(parts), int(np.clip(copies * len(portraits) // 16, 100, 4000))
        )
    return mlp.train(KINDS.get(name, name), *split(people, copies, MODERATE, detector))


def adapted(
    start: Trainable, people: Sequence[Sequence[Portrait]], detector: Detector, biases_only: bool
) -> Trainable:
    examples = split(people, _copies("adapting", sum(map(len, people))), _MILD, detector)
    return (cnn if start.kind == "cnn" else mlp).adapt(start, *examples, biases_only)


def split(
    people: Sequence[Sequence[Portrait]], copies: int, strength: float, detector: Detector
) -> tuple[Examples, Examples]:
    """For learning, and for early stopping: the last person, or else every fifth image."""
    if len(people) >= 3:
        given, held = [one for person in people[:-1] for one in person], list(people[-1])
    else:
        portraits = [one for person in people for one in person]
        given, held = [one for i, one in enumerate(portraits) if i % 5 != 2], portraits[2::5]
    checks = int(np.clip(300 // len(held), 1, 8))
    return Examples.drawn(given, copies, strength, detector), Examples.drawn(
        held[:1000], checks, 0, detector
    )


def read_portraits(folder: Path, detector: Detector) -> list[list[Portrait]]:
    table = read_table(folder / "poses.csv", ["file", "pan", "tilt"], ["person"])
    table = with_columns(table, "poses", ["file", "pan", "tilt"])
    angles = table[["pan", "tilt"]].to_numpy()
    refuse(table, (np.abs(angles) > 90).any(1), "angles must be from -90 to 90 degrees")
    if np.abs(angles).max(initial=0) <= np.pi:
        raise InputError(
            f"{folder / 'poses.csv'}: no head turns beyond 3.2°; give angles in degrees"
        )
    people: dict[str, list[Portrait]] = {}
    for file, pose, person in zip(table["file"], angles, table.get("person", [""] * len(table))):
        image = read_image(folder / file)
        box = largest_face(image, detector)
        if box is None:
            warn(f"{folder / file}: found no face")
        else:
            people.setdefault(str(person), []).append(Portrait.of(image, box, pose))
    if sum(map(len, people.values())) < _FEWEST:
        raise InputError(f"{folder} has under {_FEWEST} labelled faces; add more")
    return list(people.values())


def _copies(purpose: str, portraits: int) -> int:
    return int(np.clip(_VIEWS[purpose] // portraits, 2, 36))
