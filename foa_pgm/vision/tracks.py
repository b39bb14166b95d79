"""A whole video's sightings, kept on disk in stretches so that a run can resume."""

import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from foa_pgm.errors import InputError, warn
from foa_pgm.io.files import staged, write_text
from foa_pgm.io.fingerprints import fingerprint

from .detectors import Detector
from .follower import Follower, Stretch
from .footage import is_gallery
from .lens import Lens
from .pose.estimator import Estimator
from .video import Video

_VERSION = 1
STRETCH_SECONDS = 20
_CUT_EVERY = 120  # Seconds. A camera that is knocked less often is still a fixed camera.
_NO_ROOM = (
    "Its faces share no room, so who looks at whom cannot be told. Use a recording from a fixed "
    "camera in the room; if this is one, add --shared-room"
)


@dataclass(frozen=True)
class Tracks:
    """The sampled frames' `times`, and a row of `follower.SIGHTING` for each face in each."""

    video: Video
    times: NDArray
    sightings: NDArray
    pictures: dict[float, Path]

    def picture(self, time: float) -> NDArray:
        return _picture(_load(self.pictures[time]))


def track_faces(
    video: Video,
    lens: Lens,
    cache: Path,
    rate: float,
    detector: Detector,
    estimator: Estimator,
    shared_room: bool = False,
    progress: Callable[[float], object] = lambda share: None,
) -> Tracks:
    """Each stretch starts afresh, so a resumed run gives what an unbroken one does."""
    settings = f"{_VERSION} {rate:g} {lens.projection} {video.mirror}".encode()
    settings += detector.key + estimator.key
    folder = cache / fingerprint(video.path, "sample", settings)[:16]
    finished = folder / "finished.txt"

    def saved() -> list[Path]:
        return sorted(folder.glob("*.npz"))

    if not finished.exists():
        start = max((int(path.stem) + 1 for path in saved()), default=0) * STRETCH_SECONDS
        stretches = itertools.groupby(
            video.frames(rate, start), lambda frame: int((frame.time + 1e-3) / STRETCH_SECONDS)
        )
        with ThreadPoolExecutor(1) as thread:
            saving = thread.submit(lambda: None)
            for number, frames in stretches:
                finish = Follower(lens, detector, estimator).follow(frames)
                saving.result()
                if number == 3 and not shared_room:
                    _refuse_without_room(video, lens, saved(), video.seconds or np.inf)
                saving = thread.submit(_save, finish, folder / f"{number:06}.npz")
                progress(min(1, video.end / (video.seconds or np.inf)))
            saving.result()
        write_text(finished, video.damage)
    if damage := finished.read_text("utf-8"):
        warn(f"{video.path} {damage}; what could be read is kept")

    times, sightings, pictures, cuts = [], [], {}, []
    for number, path in enumerate(saved()):
        stretch = _load(path)
        stretch.sightings["track"] += number * 2**16
        times.append(stretch.times)
        sightings.append(stretch.sightings)
        pictures[float(stretch.picture_time)] = path
        cuts += list(stretch.cuts)
    if not shared_room:
        _refuse_without_room(video, lens, saved(), times[-1][-1])
    if cuts:
        warn(f"{video.path}: the picture jumps at {cuts[0]:.1f} s; seats assume a fixed camera")
    return Tracks(video, np.concatenate(times), np.concatenate(sightings), pictures)


def _refuse_without_room(video: Video, lens: Lens, paths: list[Path], seconds: float) -> None:
    cuts = np.concatenate([_load(path).cuts for path in paths])
    if len(cuts) > seconds / _CUT_EVERY:
        raise InputError(
            f"{video.path} cuts between views, first at {cuts[0]:.1f} s, like an edited film or a "
            f"video call's active-speaker view. {_NO_ROOM}"
        )
    votes = []
    for stretch in map(_load, paths[:: len(paths) // 9 + 1]):
        boxes = stretch.sightings["box"][stretch.sightings["time"] == stretch.picture_time]
        if len(boxes) > 1 and not lens.wraps:
            votes.append(is_gallery(_picture(stretch), boxes))
    if votes and np.mean(votes) >= 0.5:
        raise InputError(f"{video.path} looks like a video call's gallery of tiles. {_NO_ROOM}")


def _save(finish: Callable[[], Stretch], path: Path) -> None:
    with staged(path.parent) as scratch:
        np.savez(scratch / path.name, **finish()._asdict())


def _load(path: Path) -> Stretch:
    with np.load(path) as file:
        return Stretch(**file)


def _picture(stretch: Stretch) -> NDArray:
    return np.asarray(cv2.imdecode(stretch.picture, cv2.IMREAD_COLOR))
