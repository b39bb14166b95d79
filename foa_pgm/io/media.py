"""Opening sound and video files with PyAV."""

from pathlib import Path
from typing import Literal

import av
from av.container import InputContainer

from ..errors import InputError


def open_media(path: Path, kind: Literal["video", "audio"]) -> InputContainer:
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
    return (container.start_time or 0) / av.time_base
