"""The video with names, head poses, eye gaze and focus drawn on it."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.data.meeting import DOUBTED, edges_of
from foa_pgm.data.timeline import frame_of
from foa_pgm.io.files import PathLike, staged
from foa_pgm.io.media import Recording, open_media, origin
from foa_pgm.scene.geometry import unit_vectors
from foa_pgm.vision.background import moved
from foa_pgm.vision.room_poses import Footage
from foa_pgm.vision.tracks import Tracks

from .colours import candidate_colours

_RATE, _CLOCK = 30, Fraction(1, 1000)
_SMALLEST, _LARGEST = 960, 1920  # Pixels along the longer side.
_WEIGHT = 500  # Of the letters.
_HELD = 0.3  # Seconds for which a sighting is shown.
_HEAD, _GAZE = (255, 255, 255), (0, 230, 255)
_EYES_ABOVE = 0.1  # Face heights, from its middle.


def write_overlay(
    footage: Footage,
    names: list[str],
    focus: xr.Dataset | None,
    path: PathLike,
    progress: Callable[[float], object] = lambda share: None,
) -> None:
    """An MP4 with the video's own times and sound. `names` are the scene's candidates."""
    video, path = footage.tracks.video, Path(path)
    longer = max(video.width, video.height)
    scale = np.clip(longer, _SMALLEST, _LARGEST) / longer
    size = 2 * round(scale * video.width / 2), 2 * round(scale * video.height / 2)
    draw = _painter(footage, names, focus, scale)
    with staged(path.parent) as scratch, av.open(str(scratch / path.name), "w") as output:
        stream = output.add_stream("h264", _RATE, {"preset": "superfast", "crf": "25"})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt, codec.time_base = *size, "yuv420p", _CLOCK
        _copy_sound(video.parts, output)
        for time, image in video.frames(_RATE):
            image = cv2.resize(image, size)
            draw(image, time)
            frame = av.VideoFrame.from_ndarray(image.astype(np.uint8, copy=False), "bgr24")
            frame.pts, frame.time_base = round(time / _CLOCK), _CLOCK
            output.mux(stream.encode(frame))
            progress(min(1, time / footage.tracks.times[-1].clip(1)))
        output.mux(stream.encode())


def _copy_sound(parts: list[Recording], output: av.container.OutputContainer) -> None:
    stream = None
    for part in parts:
        with open_media(part.path, "video") as container:
            if not container.streams.audio:
                continue
            stream = stream or output.add_stream("aac", 48_000, layout="mono")
            zero = origin(container) - part.offset
            end = next((one.offset for one in parts if one.offset > part.offset), np.inf)
            # Any damage has been reported with the picture's.
            with suppress(av.FFmpegError):
                for frame in container.decode(audio=0):
                    if frame.pts is not None and frame.time_base:
                        frame.pts -= round(zero / frame.time_base)
                        if frame.pts * frame.time_base + frame.samples / frame.rate > end:
                            break
                    output.mux(stream.encode(frame))
    if stream:
        output.mux(stream.encode())


def _painter(
    footage: Footage, names: list[str], focus: xr.Dataset | None, scale: float
) -> Callable[[NDArray, float], None]:
    colours = dict(zip(names, (255 * candidate_colours(names)[:, 2::-1]).tolist()))
    font, tracks = cv2.FontFace("sans"), footage.tracks
    held = max(_HELD, float(np.median(np.diff(tracks.times, append=tracks.times[-1] + _HELD))))
    seen = {name: footage.sightings(name) for name in footage.seats}
    times = {name: rows["time"].copy() for name, rows in seen.items()}
    targets = {} if focus is None else dict(zip(focus["person"].values, focus["target"].values.T))
    edges = np.zeros(2) if focus is None else edges_of(focus) - footage.offset
    key = f"White: head. Yellow: eyes. By {tracks.made_by}"
    key_width = cv2.getTextSize((_LARGEST, _LARGEST), key, (0, 0), font, 14, _WEIGHT)[2]

    def draw(image: NDArray, time: float) -> None:
        cv2.rectangle(image, (0, 0), (key_width + 12, 22), (0, 0, 0), -1)
        cv2.putText(image, key, (6, 16), _HEAD, font, 14, _WEIGHT)
        moment = frame_of(np.array(time), edges)
        for name, rows in seen.items():
            row = rows[max(0, int(np.searchsorted(times[name], time, "right")) - 1)]
            visible = abs(time - row["time"]) <= held
            x, y, height = scale * _box_at(time, row, tracks)
            if visible:
                corners = (
                    _point(x - 0.42 * height, y - height / 2),
                    _point(x + 0.42 * height, y + height / 2),
                )
                cv2.rectangle(image, *corners, colours[name], 2)
                _arrow(image, x, y, height * unit_vectors(row["head"]), _HEAD)
                if not np.isnan(row["gaze"]).any():
                    gaze = 1.4 * height * unit_vectors(row["gaze"])
                    _arrow(image, x, y - _EYES_ABOVE * height, gaze, _GAZE)
            target = targets[name][moment] if targets else ""
            text = f"{name} > {target}" if target else name
            if not visible:
                text += " (unseen)"
            elif not row["score"]:
                text += " (turned away)"
            elif row["confidence"] < DOUBTED:
                text += " (unclear)"
            size = int(np.clip(height / 7, 15, 30))
            width = cv2.getTextSize(image.shape[1::-1], text, (0, 0), font, size, _WEIGHT)[2]
            left, top = np.clip(x - width / 2, 4, image.shape[1] - width - 4), y + 0.6 * height
            far = _point(left + width + 4, top + 1.6 * size)
            cv2.rectangle(image, _point(left - 4, top), far, (255, 255, 255), -1)
            cv2.rectangle(image, _point(left - 4, far[1] - 4), far, colours[target or name], -1)
            cv2.putText(image, text, _point(left, top + size), (0, 0, 0), font, size, _WEIGHT)

    return draw


def _box_at(time: float, sighting: np.void, tracks: Tracks) -> NDArray:
    """Where its place in the room is now, as the camera may have moved since."""
    frames = np.searchsorted(tracks.times, [sighting["time"], time], "right") - 1
    then, now = tracks.motions[frames.clip(0)]
    return np.append(moved(sighting["box"][:2], np.linalg.inv(now) @ then), sighting["box"][2])


def _arrow(image: NDArray, x: float, y: float, ray: NDArray, colour: tuple[int, ...]) -> None:
    for shade, width in ((0, 0, 0), 5), (colour, 2):
        cv2.arrowedLine(
            image, _point(x, y), _point(x + ray[1], y - ray[2]), shade, width, cv2.LINE_AA
        )


def _point(x: float, y: float) -> tuple[int, int]:
    return round(x), round(y)
