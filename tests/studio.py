"""Small rendered videos. The one face is matplotlib's public-domain photo of Grace Hopper."""

import functools
from fractions import Fraction

import av
import cv2
import numpy as np
from matplotlib import cbook

SIZE = (640, 360)


@functools.cache
def portrait():
    return cv2.imread(str(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)))


@functools.cache
def _room(size, seed):
    coarse = np.random.default_rng(seed).integers(40, 220, (6, 10, 3), dtype=np.uint8)
    tiled = cv2.resize(np.tile(coarse, (1, 3, 1)), (3 * size[0], size[1]), interpolation=2)
    return tiled[:, size[0] : 2 * size[0]]


@functools.cache
def _furnished(size, seed):
    image, random = _room(size, seed).copy(), np.random.default_rng(seed)
    for _ in range(size[0] // 5):
        shape = random.uniform(0, size), random.uniform(8, 50, 2), random.uniform(0, 90)
        corners = cv2.boxPoints(cv2.RotatedRect(*shape)).astype(np.int32)
        cv2.fillConvexPoly(image, corners, random.integers(30, 200, 3).tolist(), cv2.LINE_AA)
    return image


def room(faces=(), time=0.0, size=SIZE, seed=0, furnished=False):
    """A face is x, y, height, whether it is alive, and any shirt. Later ones are in front."""
    image = (_furnished if furnished else _room)(size, seed).copy()
    for x, y, height, alive, *shirt in faces:
        if shirt:
            cv2.ellipse(image, ((x, y + 2 * height), (2.2 * height, 3 * height), 0), shirt[0], -1)
        place = cv2.getRotationMatrix2D((265, 215), 7 * alive * np.sin(1.1 * time), height / 230)
        place[:, 2] += np.array([x, y]) - (265, 215)
        head = cv2.GaussianBlur(portrait(), (0, 0), 100 / height)
        mask = cv2.ellipse(np.zeros(head.shape[:2], "f4"), ((265, 205), (270, 340), 0), 1, -1)
        head, mask = (cv2.warpAffine(a, place, size) for a in (head, mask))
        image = cv2.blendLinear(head, image, mask, 1 - mask)
    return image


def film(path, draw, times, codec="h264", rotation=0, flipped=False, options=None, **settings):
    """Write `draw(time)` at each time."""
    with av.open(str(path), "w", options=options or {}) as output:
        stream = output.add_stream(
            codec, 25, {"g": "20", "crf": "24", "preset": "veryfast", **settings}
        )
        stream.codec_context.height, stream.codec_context.width = draw(times[0]).shape[:2]
        stream.codec_context.pix_fmt, stream.codec_context.time_base = "yuv420p", Fraction(1, 1000)
        if rotation or flipped:
            stream.set_display_rotation(rotation, hflip=flipped)
        for time in times:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(draw(time)), "bgr24")
            frame.pts, frame.time_base = round(time * 1000), Fraction(1, 1000)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return path


def seconds(length, rate=10):
    return np.arange(round(length * rate)) / rate
