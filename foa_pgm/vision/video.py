"""Upright frames at their true times, one at a time."""

import itertools
import math
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import av
import cv2
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from foa_pgm.data.timeline import MAX_HOURS
from foa_pgm.errors import InputError
from foa_pgm.io.files import Paths, as_paths
from foa_pgm.io.media import Recording, open_media, origin
from foa_pgm.scene.scene import Camera

from .mirror import Mirror

_ROUNDING = 1e-3  # Seconds; many containers keep whole milliseconds.
_MISSING = 0.5  # Seconds by which a whole file may fall short of its stated length.
_AHEAD = 4  # Frames decoded while the caller works.

_SMALLEST_REGION = 32  # Pixels.

type Region = tuple[int, int, int, int]  # x, y, width and height, in pixels.


class Frame(NamedTuple):
    time: float
    image: NDArray  # Blue, green, red.


class Video:
    """A recording as a player shows it; of that a `camera`'s region, or its mirror as a panorama.

    Args:
        paths: One file, or those into which the camera split it.
        insets: Regions that other cameras fill.

    Attributes:
        parts: Each file, with the time at which it starts.
        seconds: Its stated length, or 0.
        end: How far the picture has been read.
        damage: What has gone wrong in reading so far, or "".
    """

    def __init__(
        self, paths: Paths, camera: Camera | None = None, insets: Sequence[Region] = ()
    ) -> None:
        self.parts, self.seconds = _in_sequence(as_paths(paths))
        self.path, self.end, self.damage = self.parts[0].path, 0.0, ""
        with closing(self._decoded(math.inf, 0)) as decoded:
            first = [frame for _, frame in itertools.islice(decoded, 2)]
        if len(first) < 2:
            raise InputError(
                f"{self.path} has no moving picture; for a still image, use `foa pose`"
            )
        self._stored = round(first[0].width * self._pixel_aspect), first[0].height
        matrix = first[0].side_data.get("DISPLAYMATRIX")
        self._turn = np.eye(2)
        if matrix is not None:
            self._turn = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2] / 2**16
        image = self._upright(first[0])
        self.mirror, self._insets = None, sorted(insets)
        self.region = camera.region if camera else None
        if self.region:
            check_region(self.region, image, self.path, _SMALLEST_REGION)
            image = self._framed(image)
        if camera and camera.projection == "parabolic":
            self.mirror = Mirror.of(camera, image.shape[1], image.shape[0])
        self.height, self.width = self._shown(first[0]).shape[:2]

    @property
    def framing(self) -> str:
        """All that decides the pictures, besides the files."""
        return f"{self.region} {self._insets} {self.mirror}"

    def frames(self, rate: float = math.inf, start: float = 0) -> Generator[Frame]:
        """The first frame in each 1 / `rate` seconds from `start`, decoded in another thread."""
        source = (Frame(time, self._shown(frame)) for time, frame in self._decoded(rate, start))
        with closing(source), ThreadPoolExecutor(1) as thread:
            waiting = [thread.submit(next, source, None) for _ in range(_AHEAD)]
            while (frame := waiting.pop(0).result()) is not None:
                waiting.append(thread.submit(next, source, None))
                yield frame

    def _decoded(self, rate: float, start: float) -> Generator[tuple[float, av.VideoFrame]]:
        last = -math.inf
        for part, following in itertools.zip_longest(self.parts, self.parts[1:]):
            if not following or start < following.offset:
                last = yield from self._decoded_part(part, rate, start, last)

    def _decoded_part(
        self, part: Recording, rate: float, start: float, last: float
    ) -> Generator[tuple[float, av.VideoFrame], None, float]:
        """`last` is the time of the frame before, and that of its own last frame is returned."""

        def slot(time: float) -> float:
            return time if rate == math.inf else math.floor((time + _ROUNDING) * rate)

        with open_media(part.path, "video") as container:
            stream: Any = container.streams.best("video")
            stream.codec_context.thread_type = "AUTO"
            zero = origin(container) - part.offset
            self._pixel_aspect = float(stream.sample_aspect_ratio or 1)
            for packet in self._packets(part.path, container, stream, start - part.offset):
                # A frame that no other depends on is decoded only if it will be sampled.
                unwanted = False
                if packet.pts is not None and packet.duration:
                    time = float(packet.pts * stream.time_base) - zero
                    unwanted = slot(time) == slot(time - float(packet.duration * stream.time_base))
                stream.codec_context.skip_frame = "NONREF" if unwanted else "DEFAULT"
                try:
                    frames = packet.decode()
                except av.FFmpegError:
                    frames, self.damage = (
                        [],
                        f"{part.path} is damaged near {self.end - part.offset:.1f} s",
                    )
                for frame in frames:
                    time = self._time(frame, zero, last)
                    if time + _ROUNDING >= start and (last < 0 or slot(time) > slot(last)):
                        last = max(0, time)
                        self.end = last + float((frame.duration or 0) * stream.time_base)
                        yield last, frame
        return last

    def _time(self, frame: av.VideoFrame, zero: float, last: float) -> float:
        if frame.time is None:
            raise InputError(f"{self.path} has no timestamps; put it in a container such as MP4")
        if not last - 1 < frame.time - zero < MAX_HOURS * 3600:
            raise InputError(
                f"{self.path}: its clock jumps from {last:.1f} to {frame.time - zero:.1f} s, as if "
                "files had been joined; mend it with `ffmpeg -i OLD -c copy NEW.mp4`"
            )
        return frame.time - zero

    def _packets(
        self, path: Path, container: InputContainer, stream: av.VideoStream, start: float
    ) -> Iterator[av.Packet]:
        """From the last key frame before `start`. Not every container seeks exactly."""
        held: list[av.Packet] = []
        zero, reached, seconds = origin(container), 0.0, _stated_seconds(container)
        try:
            for packet in container.demux():
                if packet.pts is not None:
                    end = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                    reached = max(reached, end - zero)
                if packet.stream_index != stream.index:
                    continue
                if packet.is_corrupt:
                    self.damage = f"{path} is damaged near {reached:.1f} s"
                if reached < start:
                    held = [] if packet.is_keyframe else held
                    held.append(packet)
                else:
                    yield from (*held, packet)
                    held = []
        except av.FFmpegError:
            self.damage = f"{path} cannot be read beyond {reached:.1f} s"
        # Some containers count their length from timestamp zero.
        if reached + max(zero, 0) < seconds - _MISSING:
            self.damage = f"{path} is truncated, at {reached:.1f} of its {seconds:.1f} s"

    def _shown(self, frame: av.VideoFrame) -> NDArray:
        image = self._framed(self._upright(frame))
        return self.mirror.unwarp(image) if self.mirror else image

    def _framed(self, image: NDArray) -> NDArray:
        if self._insets:
            image = image.copy()
        for inset in self._insets:
            cropped(image, inset)[:] = 128
        return np.ascontiguousarray(cropped(image, self.region)) if self.region else image

    def _upright(self, frame: av.VideoFrame) -> NDArray:
        image: NDArray = frame.to_ndarray(format="bgr24")
        if frame.interlaced_frame:  # Its two fields show different moments.
            image = image[::2]
        if image.shape[1::-1] != self._stored:
            image = cv2.resize(image, self._stored)
        turn = self._turn
        if abs(turn[0, 1]) > abs(turn[0, 0]):
            image, turn = cv2.transpose(image), turn[::-1]
        for axis in (0, 1):
            image = cv2.flip(image, 1 - axis) if turn[axis, axis] < 0 else image
        return image


def cropped(image: NDArray, region: Region) -> NDArray:
    x, y, width, height = region
    return image[y : y + height, x : x + width]


def check_region(region: Region, image: NDArray, path: Path, smallest: int) -> None:
    fits = cropped(image, region).shape[1::-1] == tuple(region[2:])
    if min(region[:2]) < 0 or min(region[2:]) < smallest or not fits:
        raise InputError(
            f"the region {list(region)} is not inside {path}, or is tiny; give x, y, width and "
            f"height in its {image.shape[1]} × {image.shape[0]} pixels"
        )


def _in_sequence(paths: list[Path]) -> tuple[list[Recording], float]:
    """Each file starts where the one before ends. Also gives the whole length."""
    parts: list[Recording] = []
    end, sizes = 0.0, set()
    for path in paths:
        if path.resolve() in (part.path.resolve() for part in parts):
            raise InputError(f"{path} is given twice; name each part of the recording once")
        parts.append(Recording(path, end))
        with open_media(path, "video") as container:
            stream: Any = container.streams.best("video")
            sizes.add((stream.codec_context.width, stream.codec_context.height))
            seconds = _stated_seconds(container)
        if len(sizes) > 1:
            raise InputError(f"{path} has another size than {paths[0]}, so it is no part of it")
        if not seconds and path != paths[-1]:
            raise InputError(
                f"{path} does not state its length, so nothing can follow it; mend it with "
                "`ffmpeg -i OLD -c copy NEW.mp4`"
            )
        end += seconds
    return parts, end


def _stated_seconds(container: InputContainer) -> float:
    return (container.duration or 0) / av.time_base
