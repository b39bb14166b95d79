"""What a folder remembers of the tracking that made its meeting."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import xarray as xr

from foa_pgm.errors import tell, warn
from foa_pgm.io.files import write_text
from foa_pgm.io.formats.csv_file import table_text
from foa_pgm.io.media import Recording, linked, videos_of
from foa_pgm.io.spans import read_speech

from .folder import ResultsFolder
from .record import Tracking
from .runs import shareable_warnings

SPEECH = re.compile(r"speech\.(rttm|csv)")
_VOICES = "voices.csv"


def remember_tracking(
    folder: ResultsFolder, videos: Sequence[Recording], attrs: dict[str, str]
) -> None:
    links = [(folder.way_to(video.path), video.offset) for video in videos]
    folder.remember(tracking=Tracking(videos=links, attrs=attrs, warnings=shareable_warnings()))


def as_tracked(meeting: xr.Dataset, home: Path | None) -> xr.Dataset:
    """A meeting that was read from `home`, with the videos, conditions and warnings of tracking."""
    if home is None:
        return meeting
    tracking = ResultsFolder(home).record.tracking
    for message in tracking.warnings:
        warn(message)
    videos = [Recording(home / path, offset) for path, offset in tracking.videos]
    videos = [video for video in videos if video.path.is_file()] or videos_of(meeting)
    return linked(meeting.assign_attrs(tracking.attrs | meeting.attrs), videos)


def keep_voices(folder: ResultsFolder, turns: pd.DataFrame, sources: Sequence[Path]) -> None:
    """Speech with its speakers' original names, which a later run may need to match again.

    Args:
        sources: The files that it was taken from; none if it is what was kept before.
    """
    write_text(folder.tracks / _VOICES, table_text(turns))
    earlier = [path for path in folder.record.speech if not SPEECH.fullmatch(path)]
    copies = [file.name for file in folder.files(SPEECH)]
    folder.remember(speech=(list(map(folder.way_to, sources)) or earlier) + copies)


def kept_voices(folder: ResultsFolder) -> pd.DataFrame | None:
    forget_deleted_speech(folder)
    kept = folder.tracks / _VOICES
    is_replaced = any(folder.is_users(file.name) for file in folder.files(SPEECH))
    return read_speech(kept) if kept.exists() and not is_replaced else None


def forget_deleted_speech(folder: ResultsFolder) -> None:
    """Deleting a transcript, or the folder's copy of it, removes our other copies."""
    sources, kept = folder.record.speech, folder.tracks / _VOICES
    if gone := [path for path in sources if not (folder.path / path).exists()]:
        tell(f"{Path(gone[0]).name} is gone, so its speech is no longer used")
        folder.remove(folder.files(SPEECH))
        folder.remember(speech=[])
    if gone or not (sources or folder.files(SPEECH)):
        kept.unlink(missing_ok=True)
