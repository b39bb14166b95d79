"""Pointing'04 (Gourier, Hall and Crowley 2004, INRIA), and networks trained on it.

Run this file to rebuild the weights that ship.
"""

import functools
import re
from pathlib import Path

import ami
import cv2
import numpy as np

from foa_pgm.vision.detector import Detector
from foa_pgm.vision.lens import Lens
from foa_pgm.vision.pose.augment import Portrait
from foa_pgm.vision.pose.network import SHIPPED
from foa_pgm.vision.pose.training import Examples, train

FOLDER = ami.DATA / "pointing04"
COPIES, STEPS = 36, 4000
CREDIT = (
    "Trained on the Head Pose Image Database: N. Gourier, D. Hall and J. L. Crowley, Estimating "
    "Face Orientation from Robust Detection of Salient Facial Features, Pointing 2004 (INRIA)"
)


def people() -> list[str]:
    return sorted(path.name for path in FOLDER.glob("Person*"))


def photos(person: str) -> dict[Path, np.ndarray]:
    """Pan and tilt for each file. Its name gives tilt first, and pan to the person's right."""
    return {
        path: np.array(re.findall(r"[+-]\d+", path.stem), float)[::-1] * [-1, 1]
        for path in sorted((FOLDER / person).glob("*.jpg"))
    }


def portraits(person: str) -> list[Portrait]:
    """Each photo in which the detector finds the face."""
    detector, found = Detector(), []
    for path, angles in photos(person).items():
        image = cv2.imread(str(path))[:-8, 8:]  # The black margins would give the pose away.
        boxes = detector.scan(image, Lens(*image.shape[1::-1]), 0.4)
        if len(boxes):
            found.append(Portrait.of(image, boxes[boxes[:, 2].argmax()], angles))
    return found


def examples(person: str) -> Examples:
    return Examples.drawn(portraits(person), COPIES, seed=int(person[-2:]))


def folds() -> list[list[str]]:
    """Three people each. The network was designed on the first, so that one is not a fair test."""
    return [people()[start : start + 3] for start in range(0, len(people()), 3)]


@functools.cache
def all_examples() -> dict[str, Examples]:
    return dict(zip(people(), ami.in_parallel(examples, people())))


def fit(left_out: list[str], path: Path) -> None:
    parts = [part for person, part in all_examples().items() if person not in left_out]
    train(Examples.pooled(parts), STEPS).save(path, CREDIT)


def weights_without(left_out: list[str]) -> Path:
    """Kept between runs; delete build/ after changing how the network is trained."""
    path = Path(__file__).parents[1] / "build" / f"without-{'-'.join(left_out)}.npz"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        fit(left_out, path)
    return path


if __name__ == "__main__":
    fit([], SHIPPED)
