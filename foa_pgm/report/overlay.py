"""The video with names, head poses and focus drawn on it."""

from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.data.meeting import edges_of
from foa_pgm.data.timeline import frame_of
from foa_pgm.io.files import PathLike, staged
from foa_pgm.io.media import open_media, origin
from foa_pgm.scene.geometry import unit_vectors
from foa_pgm.vision.pose.estimator import estimates
from foa_pgm.vision.room_poses import Footage

from .colours import candidate_colours

_RATE, _CLOCK = 30, Fraction(1, 1000)
_SMALLEST, _LARGEST = 960, 1920  # Pixels along the longer side.
_HELD = 0.3  # Seconds for which a sighting is shown.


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
        _copy_sound(video.path, output)
        for time, image in video.frames(_RATE):
            image = cv2.resize(image, size)
            draw(image, time)
            frame = av.VideoFrame.from_ndarray(image.astype(np.uint8, copy=False), "bgr24")
            frame.pts, frame.time_base = round(time / _CLOCK), _CLOCK
            output.mux(stream.encode(frame))
            progress(min(1, time / footage.tracks.times[-1].clip(1)))
        output.mux(stream.encode())


def _copy_sound(source: Path, output: av.container.OutputContainer) -> None:
    with open_media(source, "video") as container:
        if not container.streams.audio:
            return
        stream, zero = output.add_stream("aac", 48_000, layout="mono"), origin(container)
        try:
            for frame in container.decode(audio=0):
                if frame.pts is not None and frame.time_base:
                    frame.pts -= round(zero / frame.time_base)
                output.mux(stream.encode(frame))
        except av.FFmpegError:
            pass  # The damage has been reported with the picture's.
        output.mux(stream.encode())


def _painter(
    footage: Footage, names: list[str], focus: xr.Dataset | None, scale: float
) -> Callable[[NDArray, float], None]:
    colours = dict(zip(names, (255 * candidate_colours(names)[:, 2::-1]).tolist()))
    font, tracks = cv2.FontFace("sans"), footage.tracks
    held = max(_HELD, float(np.median(np.diff(tracks.times, append=tracks.times[-1] + _HELD))))
    seen = {name: tracks.sightings[seat.rows] for name, seat in footage.seats.items()}
    times = {name: rows["time"].copy() for name, rows in seen.items()}
    targets = {} if focus is None else dict(zip(focus["person"].values, focus["target"].values.T))
    edges = np.zeros(2) if focus is None else edges_of(focus) - footage.offset

    def draw(image: NDArray, time: float) -> None:
        moment = frame_of(np.array(time), edges)
        for name, rows in seen.items():
            row = rows[max(0, np.searchsorted(times[name], time, "right") - 1)]
            visible = abs(time - row["time"]) <= held
            x, y, height = scale * row["box"]
            if visible:
                corners = (
                    _point(x - 0.42 * height, y - height / 2),
                    _point(x + 0.42 * height, y + height / 2),
                )
                cv2.rectangle(image, *corners, colours[name], 2)
                _, left, up = height * unit_vectors(estimates(row["posterior"].astype("f4")))
                for colour, width in ((0, 0, 0), 5), ((255, 255, 255), 2):
                    tip = _point(x + left, y - up)
                    cv2.arrowedLine(image, _point(x, y), tip, colour, width, cv2.LINE_AA)
            target = targets[name][moment] if targets else ""
            text = f"{name} > {target}" if target else name
            if not visible:
                text += " (unseen)"
            size = int(np.clip(height / 4, 15, 30))
            width = cv2.getTextSize(image.shape[1::-1], text, (0, 0), font, size)[2]
            left, top = np.clip(x - width / 2, 4, image.shape[1] - width - 4), y + 0.6 * height
            far = _point(left + width + 4, top + 1.6 * size)
            cv2.rectangle(image, _point(left - 4, top), far, (255, 255, 255), -1)
            cv2.rectangle(image, _point(left - 4, far[1] - 4), far, colours[target or name], -1)
            cv2.putText(image, text, _point(left, top + size), (0, 0, 0), font, size)

    return draw


def _point(x: float, y: float) -> tuple[int, int]:
    return round(x), round(y)
