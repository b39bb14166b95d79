"""Meetings drawn from poses, with Pointing'04's faces, as a camera on the table would see them.

Each head shows the photo nearest to its pose, so it moves in steps of 15° or more.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pandas as pd
import pointing

import foa_pgm as foa
from foa_pgm.scene.geometry import angles_of, unit_vectors, wrap

RATE, WIDTH = 10, 1600
CAMERA = np.array([0, 0, 1.0])  # It faces +x.
MIRROR_SIDE, HORIZON = 720, 360  # It shows the upper hemisphere.
Frames = Iterator[tuple[float, np.ndarray]]


def panoramas(
    scene: foa.Scene, pose: pd.DataFrame, faces: list[str], light: Callable = lambda image: image
) -> Frames:
    """The fourth seat takes the second series of photos of the first of three people."""
    random = np.random.default_rng(0)
    wall = random.integers(60, 200, (12, 24, 1)) + random.integers(-15, 15, (12, 24, 3))
    wall[:, -2:] = wall[:, 1::-1]  # Its ends meet, as a real panorama's do.
    room = cv2.resize(wall.astype(np.uint8), (WIDTH, WIDTH // 2), interpolation=cv2.INTER_CUBIC)
    actors = [pointing.portraits(name) for name in faces]
    actors = [photos[: len(photos) // 2] for photos in actors] + [actors[0][len(actors[0]) // 2 :]]
    seats = {}
    for (name, person), photos in zip(scene.participants.items(), actors):
        ray = np.array(person.position) - CAMERA
        side = round(2.6 * 0.2 / np.linalg.norm(ray) * WIDTH / (2 * np.pi))
        middle = np.array([WIDTH / 2, WIDTH / 4]) - angles_of(ray) * WIDTH / 360
        outline = (side / 2, side / 2), (0.7 * side, 0.9 * side), 0
        oval = cv2.ellipse(np.zeros((side, side), "f4"), outline, 1, -1)
        images = [cv2.resize(photo.image, (side, side), interpolation=3) for photo in photos]
        seats[name] = (
            (middle - side / 2).round().astype(int),
            np.array([person.facing, 0]) - angles_of(-ray),
            unit_vectors(np.array([photo.angles for photo in photos])),
            [(light(im[..., :3].copy()), oval * im[..., 3] / 255) for im in images],
        )
    for time, rows in pose.groupby("time"):
        image = room.copy()
        for _, name, pan, tilt in rows.dropna().to_numpy():
            (x, y), turned, directions, photos = seats[name]
            photo, own = photos[
                np.argmax(directions @ unit_vectors(wrap(np.add([pan, tilt], turned))))
            ]
            behind = image[y : y + len(own), x : x + len(own)]
            behind[:] = cv2.blendLinear(photo, behind, own, 1 - own)
        yield time, image


def in_mirror(frames: Frames) -> Frames:
    """Rays from above, reflected off the paraboloid z = (h² - r²) / 2h."""
    right, down = np.meshgrid(*[(np.arange(MIRROR_SIDE) - (MIRROR_SIDE - 1) / 2) / HORIZON] * 2)
    normal = np.dstack([-down, -right, np.ones_like(right)])
    ray = 2 * normal / (normal**2).sum(-1, keepdims=True) - [0, 0, 1]
    places = ([WIDTH / 2 - 0.5, WIDTH / 4 - 0.5] - angles_of(ray) * WIDTH / 360).astype("f4")
    return ((time, cv2.remap(image, places, None, cv2.INTER_LINEAR)) for time, image in frames)


def smaller(frames: Frames, scale: float) -> Frames:
    size = 2 * round(WIDTH * scale / 2), round(WIDTH * scale / 4) * 2
    return ((time, cv2.resize(image, size, interpolation=cv2.INTER_AREA)) for time, image in frames)


def write(frames: Frames, path: Path) -> Path:
    with av.open(str(path), "w") as output:
        stream = output.add_stream("h264", RATE, {"preset": "ultrafast", "crf": "23"})
        for number, (time, image) in enumerate(frames):
            if not number:
                stream.codec_context.height, stream.codec_context.width = image.shape[:2]
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts, frame.time_base = round(time * RATE), Fraction(1, RATE)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return path
