"""What a user should know about how a meeting was tracked."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from foa_pgm.analysis.missing_targets import missing_targets
from foa_pgm.errors import InputError
from foa_pgm.io.tracking_record import Note, record_of
from foa_pgm.scene.scene import Scene
from foa_pgm.vision.doubts import doubts_about
from foa_pgm.vision.front_end import FrontEnd
from foa_pgm.vision.room_poses import Footage

_MOVES = 0.5  # Degrees.


def made_by(cameras: dict[str, Footage]) -> str:
    return "; ".join(sorted({one.tracks.made_by for one in cameras.values()}))


def refuse_worse(pose: Path, new: str, front_end: FrontEnd) -> None:
    """Poses that a fallback made must not replace better ones, even if their tracks are gone."""
    if not pose.exists():
        return
    record, ranks = record_of(pose), [*front_end.betters, front_end.name]
    # Version 0.1.0 kept no record, and its best was this.
    old = record.made_by if record else "detector yunet, estimator cnn"
    if old in front_end.betters and new not in ranks[: ranks.index(old) + 1]:
        raise InputError(
            f"{pose} was made with {old}, whose weights cannot be had now. Go online or set "
            f"FOA_MODELS; or to replace it with worse, name the --detector and the --estimator"
        )


def notes_on(scene: Scene, pose: pd.DataFrame, cameras: dict[str, Footage]) -> list[Note]:
    notes = [
        Note(
            start=look.start,
            end=look.end,
            text=f"{look.person} looks steadily at pan {look.pan:.0f}°, tilt {look.tilt:.0f}° "
            f"({look.seconds:.0f} s in all), where the scene has nothing: likely a "
            "missing target",
        )
        for look in missing_targets(scene, pose)
    ]
    for footage in cameras.values():
        notes += [
            Note(
                start=round(start + footage.offset, 2),
                end=round(end + footage.offset, 2),
                text=text,
            )
            for start, end, text in _of_camera(footage)
        ]
    return notes


def _of_camera(footage: Footage) -> Iterator[tuple[float, float, str]]:
    tracks, video = footage.tracks, footage.tracks.video.path.name
    middle = np.array([tracks.lens.width, tracks.lens.height]) / 2
    rays = tracks.lens.rays(middle, tracks.motions)
    turns = np.degrees(np.arccos((rays @ rays[0]).clip(-1, 1)))
    if turns.max() > _MOVES:
        start, end = tracks.times[[int(np.argmax(turns > _MOVES)), -1]]
        yield (
            start,
            end,
            f"the camera of {video} moves by up to {turns.max():.0f}°, and was followed",
        )
    for time in tracks.cuts:
        yield (
            time,
            time,
            f"{video} cuts to another view; names and directions may be wrong after it",
        )
    for time in tracks.lost:
        yield (
            time,
            time,
            f"the background of {video} is lost; a move of the camera may have been missed",
        )
    people = {name: tracks.sightings[seat.rows] for name, seat in footage.seats.items()}
    for doubt in doubts_about(people):
        yield doubt.start, doubt.end, f"{doubt.reason}, so names are in doubt after it"
