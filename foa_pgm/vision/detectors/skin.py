"""Faces as regions of skin colour, each checked by a network (Stiefelhagen, chapter 3)."""

from functools import partial
from pathlib import Path

import cv2
import jax
import numpy as np
from numpy.typing import NDArray

from foa_pgm.networks.batches import in_batches
from foa_pgm.networks.layers import Layers, paired, with_biases

from .. import stored
from ..closeup import around
from ..convolutions import PIXELS, convolution_shapes, convolved
from ..skin_colour import SkinColour, cheeks
from .base import MIDDLE, Detector, Faces
from .yunet import HOW_TO_GET

CHECK_SHAPES = convolution_shapes(64, 4)  # Is it a face; and its x, y and log height from here.
_CHECKED_FACE = 28  # Pixels.
_THRESHOLDS = (0.7, 1.0, 1.3, 1.7, 2.2)  # Skin parts from its backdrop at one of these distances.
_NARROWEST, _MOST_REGIONS = 10, 160
_SURE, _ADAPTATION, _MOST_ADAPTED = 0.7, 0.05, 0.7

_check = jax.jit(convolved)


def check_input(image: NDArray, box: NDArray) -> NDArray:
    return cv2.cvtColor(around(image, box, PIXELS, _CHECKED_FACE), cv2.COLOR_BGR2GRAY)


class SkinDetector(Detector):
    """Its colour model moves towards the faces that it finds."""

    name, finds_hands = "skin", True
    advice = f". The skin-colour detector needs colour and even light. {HOW_TO_GET}"

    def __init__(self, colour: SkinColour, check: Layers) -> None:
        self._general, self._layers = colour, jax.device_put(check)
        self.key = np.asarray(check[-1][0]).tobytes()
        self.restart()

    @classmethod
    def load(cls, path: Path) -> SkinDetector:
        shapes = {"skin": [(2,), (2, 2), *with_biases(CHECK_SHAPES)]}
        mean, root, *arrays = stored.load(path, shapes.__getitem__)[1]
        return cls(SkinColour(mean, root @ root.T), paired(arrays))

    def save(self, path: Path, credit: str = "") -> None:
        colour = self._general.mean, np.linalg.cholesky(self._general.covariance)
        stored.save(path, "skin", [*colour, *jax.tree.leaves(self._layers)], credit)

    def restart(self) -> None:
        self._seen = self._general

    @property
    def colour(self) -> SkinColour:
        """Some of the general model always stays, for newcomers with other skin."""
        return self._general.towards(self._seen, _MOST_ADAPTED)

    def detect(self, image: NDArray) -> Faces:
        boxes = _heads_of_regions(self.colour.distances(cv2.blur(image, (3, 3))))
        boxes, scores = self._checked([image] * len(boxes), boxes, passes=4)
        kept = _apart(boxes, np.argsort(-scores)[: (scores > 0).sum()], 0.5)
        return Faces(boxes[kept], np.zeros((len(kept), 5, 2)), scores[kept])

    def in_views(self, views: list[NDArray]) -> Faces:
        boxes, scores = self._checked(views, np.tile(MIDDLE, (len(views), 1)), passes=2)
        boxes[scores == 0] = MIDDLE
        if samples := [cheeks(*face) for *face, score in zip(views, boxes, scores) if score]:
            self._seen = self._seen.towards(SkinColour.of(np.vstack(samples)), _ADAPTATION)
        return Faces(boxes, np.zeros((len(views), 5, 2)), scores)

    def _checked(
        self, images: list[NDArray], boxes: NDArray, passes: int
    ) -> tuple[NDArray, NDArray]:
        """The check that 3.5.1 proposes. It also moves each box onto the face."""
        if not len(boxes):
            return boxes, np.zeros(0)
        for _ in range(passes):
            inputs = np.array(list(map(check_input, images, boxes)))
            outputs = in_batches(partial(_check, self._layers), inputs, size=8).astype(float)
            move, height = outputs[:, 1:].clip(-0.6, 0.6), boxes[:, 2:]
            boxes = np.hstack([boxes[:, :2] + move[:, :2] * height, height * np.exp(move[:, 2:])])
        sureness = 1 / (1 + np.exp(-outputs[:, 0]))
        return boxes, sureness * (sureness > _SURE) * (boxes[:, 2] > _NARROWEST)


def _heads_of_regions(distances: NDArray) -> NDArray:
    """A box at the top of each connected region, since a neck or arms may hang from a face."""
    found = []
    for threshold in _THRESHOLDS:
        skin = cv2.morphologyEx(
            (distances < threshold).astype("u1"), cv2.MORPH_OPEN, np.ones((3, 3))
        )
        _, regions, stats, _ = cv2.connectedComponentsWithStats(skin)
        for label, (left, top, width, height, _) in enumerate(stats):
            if label and min(width, height) >= _NARROWEST:
                upper = regions[top : top + min(height, width), left : left + width] == label
                columns = np.nonzero(upper)[1]
                size = 1.3 * np.sqrt(12) * columns.std()
                # Hair or a backdrop of the same colour makes the region larger than the face.
                for side in (max(size, 14), max(0.65 * size, 14)):
                    found.append((left + columns.mean(), top + min(size, height) / 2, side))
    boxes = np.reshape(found, (-1, 3))
    return boxes[_apart(boxes, np.argsort(-boxes[:, 2]), 0.2)[:_MOST_REGIONS]]


def _apart(boxes: NDArray, order: NDArray, least: float) -> list[int]:
    """Those of `order` that are at least so many heights from every earlier one."""
    kept: list[int] = []
    for index in order:
        if (np.linalg.norm(boxes[kept] - boxes[index], axis=1) >= least * boxes[kept, 2]).all():
            kept.append(index)
    return kept
