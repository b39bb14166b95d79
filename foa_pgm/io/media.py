"""Sound and video files: opening them with PyAV, and linking them to a meeting."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from foa_pgm.errors import InputError, warn

from .files import PathLike

if TYPE_CHECKING:
    from av.container import InputContainer


class Recording(NamedTuple):
    path: Path
    offset: float = 0  # The meeting's time at its start.


def recordings(video: PathLike | None, offset: float) -> list[Recording]:
    """The one video that a user named, or none."""
    if video is None:
        return []
    if not Path(video).is_file():
        raise InputError(f"{video} is not a file; check the path")
    return [Recording(Path(video).absolute(), float(offset))]


def linked(meeting: xr.Dataset, videos: Sequence[Recording]) -> xr.Dataset:
    """A meeting or a focus whose report and ELAN file will show these videos."""
    links = [(str(video.path.absolute()), video.offset) for video in videos]
    return meeting.assign_attrs(videos=json.dumps(links)) if links else meeting


def videos_of(meeting: xr.Dataset) -> list[Recording]:
    links = json.loads(meeting.attrs.get("videos", "[]"))
    return [Recording(Path(path), offset) for path, offset in links]


def open_media(path: Path, kind: Literal["video", "audio"]) -> InputContainer:
    import av  # Slow to import, and decoding does not need it.

    if not path.is_file():
        raise InputError(f"{path} is not a file; check the path")
    try:
        # A playlist could otherwise name addresses on the network.
        local = {"protocol_whitelist": "file"}
        container = av.open(str(path.absolute()), options=local)
    except av.FFmpegError as error:
        raise InputError(
            f"{path} is not {kind} that can be read ({error.strerror}). "
            "If it is a recording, it may have been cut off before its index was written"
        ) from None
    # FFmpeg offers to show any text file as video.
    if not getattr(container.streams, kind) or container.format.name == "tty":
        container.close()
        raise InputError(f"{path} holds no {kind}; name a recording that does")
    return container


def origin(container: InputContainer) -> float:
    """The timestamp that a player shows as zero."""
    return (container.start_time or 0) / 1e6


def times_of_frames(frames: pd.Series, video: Path) -> pd.Series:
    """The true times of frames that a tracker counted from 0, for a video whose rate may vary."""
    with open_media(video, "video") as container:
        # A clip that was cut without encoding keeps earlier frames, which no player shows.
        shown = (one for one in container.demux(video=0) if not one.is_discard)
        packets = (one for one in shown if one.pts is not None and one.time_base)
        stamps = [float(one.pts * one.time_base) for one in packets]  # type: ignore[operator]
        times = np.sort(stamps) - origin(container)
    if frames.min() < 0 or frames.max() >= len(times):
        raise InputError(f"{video} has {len(times)} frames, so it is not the one that was tracked")
    if frames.max() < 0.98 * len(times) - 10:
        warn(f"{video} has {len(times)} frames, but its tracking ends at {frames.max():.0f}")
    return pd.Series(times[frames.to_numpy(int)], frames.index)
