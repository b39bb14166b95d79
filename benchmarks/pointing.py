"""Pointing'04 (Gourier, Hall and Crowley 2004, INRIA), and what is trained on it.

Run this file to rebuild the parameters that ship, or those named.
"""

import functools
import re
import sys
from pathlib import Path

import ami
import cv2
import numpy as np

from foa_pgm.vision.detectors import load_detector
from foa_pgm.vision.lens import Lens
from foa_pgm.vision.pose import TRAINABLE
from foa_pgm.vision.stored import SHIPPED
from foa_pgm.vision.training import images, skin
from foa_pgm.vision.training.augment import Portrait

FOLDER = ami.DATA / "pointing04"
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


@functools.cache
def portraits(person: str) -> list[Portrait]:
    """Each photo in which the detector finds the face."""
    detector, found = load_detector("yunet"), []
    for path, angles in photos(person).items():
        image = cv2.imread(str(path))[:-8, 8:]  # The black margins would give the pose away.
        boxes = detector.scan(image, Lens(*image.shape[1::-1]), 0.4)
        if len(boxes):
            found.append(Portrait.of(image, boxes[boxes[:, 2].argmax()], angles))
    return found


def folds() -> list[list[str]]:
    """Three people each. Everything was designed on the first, so that one is not a fair test."""
    return [people()[start : start + 3] for start in range(0, len(people()), 3)]


UNSEEN = people()[6:]  # For what is scored on one split.


def few(person: str, count: int) -> list[Portrait]:
    given, random = portraits(person), np.random.default_rng(int(person[-2:]))
    return [given[index] for index in random.choice(len(given), count, replace=False)]


def other_light(image: np.ndarray) -> np.ndarray:
    """A portrait lit from one side and from below, with hard shadows."""
    right, down = np.meshgrid(*[np.linspace(-1, 1, len(image))] * 2)
    lamp = 0.75 + 0.55 * np.tanh(7 * right + 4 * down)
    return (255 * (image / 255) ** 1.3 * lamp[..., None]).clip(0, 255).astype(np.uint8)


def relit(portrait: Portrait) -> Portrait:
    image = np.dstack([other_light(portrait.image[..., :3]), portrait.image[..., 3]])
    return portrait._replace(image=image)


def fit(name: str, left_out: list[str], path: Path) -> None:
    given = [portraits(person) for person in people() if person not in left_out]
    yunet = load_detector("yunet")
    if name == "skin":
        skin.train([one for person in given for one in person], 16, 3000, yunet).save(path, CREDIT)
    else:
        images.trained(name, given, yunet).save(path, CREDIT)


def without(name: str, left_out: list[str]) -> Path:
    """Kept between runs; delete build/ after changing how anything is trained."""
    path = ami.BUILD / f"{name}-without-{'-'.join(left_out)}.npz"
    if not path.exists():
        fit(name, left_out, path)
    return path


if __name__ == "__main__":
    for name in sys.argv[1:] or [*TRAINABLE, "skin"]:
        fit(name, [], SHIPPED / f"{name}.npz")
