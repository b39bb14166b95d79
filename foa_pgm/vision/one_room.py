"""Refusing footage whose faces are not in one view of one room."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from foa_pgm.errors import InputError

from .footage import is_gallery, part_of_its_own
from .tracks import Tracks

_PICTURES = 9
_NO_ROOM = (
    "Its faces share no room, so who looks at whom cannot be told. Use a recording from one "
    "camera in the room; if this is one, add --shared-room"
)


def refuse_cuts(tracks: Tracks) -> None:
    if len(tracks.cuts):
        raise InputError(
            f"{tracks.video.path} cuts between views, first at {tracks.cuts[0]:.1f} s, like an "
            f"edited film or a video call's active-speaker view. {_NO_ROOM}"
        )


def refuse_tiles(tracks: Tracks, people: NDArray, shared_room: bool) -> None:
    """`people` are the sightings of those who take part, since a framed photo is no inset."""
    pictures = list(_pictures(tracks, people))
    if not pictures or tracks.lens.wraps:
        return
    parts = [part for picture in pictures if (part := part_of_its_own(*picture))]
    as_cameras = (
        "If these are views of one room, give a --scene with a camera for each, whose `region` is "
        "its x, y, width and height in the picture"
    )
    if np.mean([is_gallery(*picture) for picture in pictures]) >= 0.5:
        if not shared_room:
            raise InputError(
                f"{tracks.video.path} looks like a video call's gallery of tiles, or a split "
                f"screen. {_NO_ROOM}. {as_cameras}"
            )
    elif len(parts) >= len(pictures) / 2:
        raise InputError(
            f"{tracks.video.path} has a split screen or an inset at {list(parts[0])}, so its "
            f"people would be misplaced or counted twice. {as_cameras}. If it is one view, give "
            "its camera the whole picture as its `region`"
        )


def _pictures(tracks: Tracks, people: NDArray) -> Iterator[tuple[NDArray, NDArray]]:
    """Some that show several people, with their boxes."""
    times = list(tracks.pictures)
    for time in times[:: len(times) // _PICTURES + 1]:
        if len(boxes := people["box"][people["time"] == time]) > 1:
            yield tracks.picture(time), boxes
