"""Studio portraits made to look like faces in a meeting's video."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from foa_pgm.scene.geometry import angles_of, unit_vectors

from ..lens import FACE, VIEW

_KEPT = 64  # Pixels of face height.
_TURNED = 0.75  # A head turns about this share of the labelled angle.
_GRID = np.dstack(np.meshgrid(np.arange(VIEW), np.arange(VIEW))).astype("f4") - (VIEW - 1) / 2


class Portrait(NamedTuple):
    """A face in the middle of a square."""

    image: NDArray  # Blue, green, red, and 255 where there is no plain wall.
    angles: NDArray

    @classmethod
    def of(cls, image: NDArray, box: NDArray, angles: NDArray) -> Portrait:
        side = round(2.6 * box[2])
        square = cv2.getRectSubPix(image, (side, side), (float(box[0]), float(box[1])))
        square = cv2.resize(square, (round(2.6 * _KEPT),) * 2, interpolation=cv2.INTER_AREA)
        return cls(np.dstack([square, _foreground(square)]), angles)


def augmented(
    portrait: Portrait, other: Portrait, most: float, random: Generator
) -> tuple[NDArray, NDArray]:
    """A view with another shape, background, light and camera, and its pan and tilt.

    `most` is the strength of all that, from 0 to 1.
    It may get the hair and neck of `other`. Left alone, the network reads tilt from those, which
    works in a studio and nowhere else.
    """
    uniform, strength = random.uniform, most * random.choice([0.3, 1.0], p=[0.25, 0.75])
    roll = np.radians(random.normal(0, 8 * strength))
    turn = np.array([[np.cos(roll), -np.sin(roll)], [np.sin(roll), np.cos(roll)]])
    scale = _KEPT / FACE * np.exp(random.normal(0, 0.07) + random.normal(0, 0.05, 2))
    places = cv2.transform(_GRID + (0.6 + 0.6 * most) * _field(7, 2, random), scale[:, None] * turn)
    places += (len(portrait.image) / 2 + random.normal(0, 3, 2)).astype("f4")
    image = portrait.image
    if random.random() < 0.55 * strength:
        inner: NDArray = np.zeros(image.shape[:2], np.float32)
        middle = len(image) / 2 + random.normal(0, 2, 2)
        oval = middle.tolist(), (_KEPT * uniform([0.8, 0.85], [1.3, 1.2])).tolist(), 0.0
        inner = cv2.blur(cv2.ellipse(inner, oval, (1,), -1), (9, 9))
        image = cv2.blendLinear(image, other.image, inner, 1 - inner)
    warped = cv2.remap(image, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)

    colours = np.ascontiguousarray(warped[..., :3])
    if random.random() < 0.4 * strength:
        _occlude(colours, random)
    light = 0.3 * _field(3, 1, random) + 0.12 * _field(8, 1, random) + random.normal(-0.15, 0.3)
    view = (colours.astype("f4") / 255) ** np.float32(np.exp(strength * random.normal(0.1, 0.3)))
    view *= np.exp(np.float32(strength) * (light + random.normal(0, 0.07, 3).astype("f4")))
    if random.random() < 0.85 * strength:
        own = warped[..., 3:].astype("f4") / 255
        view = own * view + (1 - own) * clutter(random)

    side = round(VIEW * min(1, uniform(1 - 0.7 * most, 1.6)))
    view = cv2.resize(view, (side, side), interpolation=cv2.INTER_AREA)
    if random.random() < 0.15 * most:
        view = cv2.blur(view, tuple(map(int, random.integers(1, 4, 2))))
    view += random.standard_normal((side, side, 1), "f4") * np.float32(uniform(0, 0.02) * strength)
    stored = (255 * view.clip(0, 1)).astype(np.uint8)
    if random.random() < 0.4:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(35, 90))]
        stored = np.asarray(cv2.imdecode(cv2.imencode(".jpg", stored, quality)[1], 1))

    # Rolling the picture of a turned head changes where it points.
    forward, left, up = unit_vectors(portrait.angles * _TURNED)
    right, down = turn.T @ [left, -up]
    return cv2.resize(stored, (VIEW, VIEW)), angles_of(np.array([forward, right, -down])) / _TURNED


def dress(view: NDArray, landmarks: NDArray, random: Generator) -> None:
    """Draw a fringe, glasses, an open mouth or a collar, at landmarks (5, 2) in pixels."""
    uniform, drawn = random.uniform, view.copy()
    eyes, mouth, skin = landmarks[:2], landmarks[3:], view[40:56, 40:56].mean((0, 1))

    def oval(middle: NDArray, size: tuple, shade: float, line: int = -1) -> None:
        shape = middle.tolist(), size, random.normal(0, 10)
        cv2.ellipse(drawn, shape, (skin * shade).tolist(), line, cv2.LINE_AA)

    if random.random() < 0.3:
        oval(eyes.mean(0) - [uniform(-8, 8), uniform(17, 26)], (50, 28), uniform(0.1, 1.1) ** 2)
    if random.random() < 0.25:
        size = max(6, np.ptp(eyes[:, 0]) * 0.85), uniform(6, 11)
        shade, lower = uniform(0, 0.6), np.array([0, uniform(0, 2)])
        for eye in eyes:
            oval(eye + lower, size, shade, 1)
    if random.random() < 0.25:
        size = np.ptp(mouth[:, 0]) * uniform(0.5, 1), uniform(1, 5)
        oval(mouth.mean(0), size, uniform(0.1, 1.4))
    if random.random() < 0.35:
        oval(mouth.mean(0) + np.array([0, uniform(24, 32)]), (70, 28), uniform(0.3, 1.3) ** 2)
    share = uniform(0.6, 1)
    cv2.addWeighted(drawn, share, view, 1 - share, 0, view)


def _field(knots: int, channels: int, random: Generator) -> NDArray:
    """Smooth noise over the view."""
    coarse = random.standard_normal((knots, knots, channels), "f4")
    return cv2.resize(coarse, (VIEW, VIEW), interpolation=cv2.INTER_CUBIC).reshape(VIEW, VIEW, -1)


def clutter(random: Generator) -> NDArray:
    wall = 0.15 * _field(int(random.integers(2, 16)), 1, random) + 0.05 * _field(3, 3, random)
    wall += random.uniform(0.05, 0.8)
    for _ in range(random.integers(8)):
        ends, colour = random.integers(-20, VIEW + 20, (2, 2)).tolist(), random.normal(0, 0.1, 3)
        draw: Callable = cv2.line if random.random() < 0.5 else cv2.rectangle
        draw(wall, ends[0], ends[1], (colour + random.random()).tolist(), random.integers(1, 14))
    return wall


def _occlude(view: NDArray, random: Generator) -> None:
    """A hand, a cup, a fringe or a hat: the face's own colour or any other."""
    bearing, skin = random.uniform(0, 7), view[VIEW // 2, VIEW // 2]
    place = VIEW / 2 + FACE * random.uniform(0.3, 0.6) * np.array(
        [np.cos(bearing), np.sin(bearing)]
    )
    grey = np.full(3, 255 * random.random() ** 2)
    colour = skin * random.uniform(0.6, 1.2) if random.random() < 0.4 else grey
    shape = place.tolist(), (FACE * random.uniform(0.2, 0.8, 2)).tolist(), random.uniform(0, 180)
    cv2.ellipse(view, shape, colour.tolist(), -1, cv2.LINE_AA)


def _foreground(square: NDArray) -> NDArray:
    """255 except on a plain, pale wall that reaches the edge."""
    lab = cv2.GaussianBlur(cv2.cvtColor(square, cv2.COLOR_BGR2Lab), (3, 3), 0).astype(float)
    rim = np.vstack([lab[0], lab[: len(lab) // 2, 0], lab[: len(lab) // 2, -1]])
    wall = np.median(rim[rim[:, 0] >= np.median(rim[:, 0])], axis=0)
    alike = (np.abs(lab - wall) < [45, 4, 5]).all(-1).astype(np.uint8)
    middle = len(lab) // 2
    cv2.ellipse(alike, (middle, middle), (_KEPT // 4, _KEPT * 2 // 5), 0, 0, 360, (0,), -1)
    regions = cv2.connectedComponents(cv2.morphologyEx(alike, cv2.MORPH_OPEN, np.ones((3, 3))))[1]
    edge = np.concatenate([regions[0], regions[:middle, 0], regions[:middle, -1]])
    behind = cv2.dilate(np.isin(regions, edge[edge > 0]).astype(np.uint8), np.ones((3, 3)))
    return cv2.GaussianBlur(255 * (1 - behind), (3, 3), 0)
