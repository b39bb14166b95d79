"""A whole video's sightings, kept on disk in stretches so that a run can resume."""

import hashlib
import itertools
import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from foa_pgm.errors import warn
from foa_pgm.io.files import staged, write_text
from foa_pgm.io.fingerprints import fingerprint

from .background import Background, sketch
from .cuts import Cuts
from .follower import Follower, Stretch
from .front_end import FrontEnd
from .lens import Lens
from .sightings import with_bearings
from .video import Frame, Video

_VERSION = 2
STRETCH_SECONDS = 20
_LEAD_IN = 2  # Seconds that a resumed run sees again, to take up the background.
_FINISHED = "finished.json"


@dataclass(frozen=True)
class Tracks:
    """The sampled frames' `times`, and a row of `SIGHTING` for each face in each.

    Attributes:
        motions: The camera's, at each time.
        cuts: When the view changes. If that stopped the tracking, the rest is missing.
        lost: When the background was.
        made_by: The front end's name.
    """

    video: Video
    lens: Lens
    times: NDArray
    motions: NDArray
    sightings: NDArray
    pictures: dict[float, Path]
    cuts: NDArray
    lost: NDArray
    made_by: str

    def picture(self, time: float) -> NDArray:
        return np.asarray(cv2.imdecode(_load(self.pictures[time]).picture, cv2.IMREAD_COLOR))


def track_faces(
    video: Video,
    lens: Lens,
    cache: Path,
    rate: float,
    front_end: FrontEnd,
    past_cuts: bool = False,
    progress: Callable[[float], object] = lambda share: None,
) -> Tracks:
    """A front end that only stands in gives way to a better one's tracks, if `cache` has them."""
    settings = f"{_VERSION} {rate:g} {lens.projection} {video.framing}"
    for part in video.parts:
        settings = fingerprint(part.path, "sample", settings.encode())
    folder = cache / f"{settings[:16]}-{hashlib.sha256(front_end.key).hexdigest()[:8]}"
    made = {
        _ending(one.parent)["made_by"]: one.parent
        for one in cache.glob(f"{settings[:16]}-*/{_FINISHED}")
    }
    folder = next((made[name] for name in front_end.betters if name in made), folder)
    if (folder / _FINISHED).exists():
        ending = _ending(folder)
    else:
        ending = _follow(video, lens, folder, rate, front_end, past_cuts, progress)
    if ending["damage"]:
        warn(f"{ending['damage']}; what could be read is kept")

    stretches, pictures = [], {}
    for number, path in enumerate(_saved(folder)):
        stretch = _load(path)
        stretch.sightings["track"] += number * 2**16
        motions = stretch.motions[np.searchsorted(stretch.times, stretch.sightings["time"])]
        sightings = with_bearings(stretch.sightings, lens, motions)
        stretches.append((stretch.times, stretch.motions, sightings, stretch.cuts, stretch.lost))
        pictures[float(stretch.picture_time)] = path
    times, motions, sightings, cuts, lost = map(np.concatenate, zip(*stretches))
    cuts, lost = np.union1d(cuts, ending["cuts"]), np.unique(lost)
    return Tracks(video, lens, times, motions, sightings, pictures, cuts, lost, ending["made_by"])


def _follow(
    video: Video,
    lens: Lens,
    folder: Path,
    rate: float,
    front_end: FrontEnd,
    past_cuts: bool,
    progress: Callable[[float], object],
) -> dict:
    """Faces are found afresh in each stretch, so that an interruption changes nothing of them."""
    done, cuts = _saved(folder), Cuts()
    start = (int(done[-1].stem) + 1) * STRETCH_SECONDS if done else 0
    frames: Iterator[Frame] = video.frames(rate, max(0, start - _LEAD_IN))
    background = Background(lens)
    if done:
        background, frames = _resumed(_load(done[-1]), frames, lens, cuts)
    stretches = itertools.groupby(frames, lambda one: int((one.time + 1e-3) / STRETCH_SECONDS))
    with ThreadPoolExecutor(1) as thread:
        saving, is_whole = thread.submit(lambda: None), True
        for number, own in stretches:
            if cuts.times and not past_cuts:
                is_whole = False
                break
            finish = Follower(lens, front_end, background, cuts).follow(own)
            saving.result()
            saving = thread.submit(_save, finish, folder / f"{number:06}.npz")
            progress(min(1, video.end / (video.seconds or np.inf)))
        saving.result()
    cuts.finish()
    ending = {"made_by": front_end.name, "damage": video.damage, "cuts": cuts.times}
    if is_whole:
        write_text(folder / _FINISHED, json.dumps(ending))
    return ending


def _resumed(
    last: Stretch, frames: Iterator[Frame], lens: Lens, cuts: Cuts
) -> tuple[Background, Iterator[Frame]]:
    """Show the end of the last stretch to `cuts` and a new background; give the frames after it."""
    background = Background(lens, last.motions[-1])
    for frame in frames:
        if frame.time > last.times[-1]:
            return background, itertools.chain([frame], frames)
        edges = sketch(frame.image)
        background = Background(lens, last.motions[np.searchsorted(last.times, frame.time)])
        background.renew(
            frame.time, edges, last.sightings["box"][last.sightings["time"] == frame.time]
        )
        cuts.see(frame.time, edges, background.to_start)
    return background, frames


def _saved(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.npz"))


def _ending(folder: Path) -> dict:
    return json.loads((folder / _FINISHED).read_text("utf-8"))


def _save(finish: Callable[[], Stretch], path: Path) -> None:
    with staged(path.parent) as scratch:
        np.savez(scratch / path.name, **finish()._asdict())


def _load(path: Path) -> Stretch:
    with np.load(path) as file:
        return Stretch(**file)
