"""What `analyze` and `track` do for one meeting."""

import copy
import hashlib
from functools import partial
from pathlib import Path
from typing import NamedTuple

import xarray as xr

from foa_pgm.errors import InputError
from foa_pgm.io.fingerprints import fingerprint
from foa_pgm.io.folder import Files
from foa_pgm.io.formats.scene_file import read_scene
from foa_pgm.io.manifest import Entry
from foa_pgm.io.media import Recording, linked
from foa_pgm.io.tracking_record import NAME
from foa_pgm.models import Model
from foa_pgm.vision.video import Region

from ..progress import Progress
from ..results import write_results
from ..results_folder import ResultsFolder
from .people import Settings, Tracked

_MEETING_FILES = ("scene", "sources", "pose", "posteriors", "likelihoods", "speech", "slides")
_MOST_NOTES = 8


class VideoJob(NamedTuple):
    """The fields are `analyze`'s arguments, for this meeting. With no model it only tracks."""

    entry: Entry
    videos: list[Path]
    folder: Path
    settings: Settings
    model: Model | None
    scene: Path | None
    speech: Path | None
    audio: list[Path]
    screen: Path | None
    slide_region: Region | None
    posteriors: bool
    overlay: bool

    def run(self, progress: Progress, force: bool) -> str | None:
        # The defaults change once their weights can be had, so their names are not enough.
        settings = self.settings.loaded()
        options = self._asdict() | {
            "model": self.model and self.model.to_dict(),
            "front_end": hashlib.sha256(settings.front_end.key).hexdigest(),
            "recordings": [
                fingerprint(one, "sample") for one in self._recordings() if one.is_file()
            ],
        }
        work = partial(self._work, settings, progress)
        return ResultsFolder(self.folder).update(work, options, self._inputs, force)

    def _recordings(self) -> list[Path]:
        scene = self.scene or self.folder / "scene.yaml"
        cameras = read_scene(scene).cameras.values() if scene.is_file() else ()
        files = [name for one in cameras for name in (one.video, *one.continued)]
        named = [*self.videos, *self.audio, *(scene.parent / name for name in files)]
        # Tracking writes a scene that names a video again, which must not count as a change.
        return sorted({path.resolve() for path in (*named, self.screen) if path})

    def _inputs(self) -> list[Path]:
        named = self.scene, self.speech, self.settings.estimator, *self.entry.files.values()
        return [
            *(Path(path) for path in named if isinstance(path, str | Path)),
            *sorted(path for kind in _MEETING_FILES for path in self.folder.glob(f"{kind}.*")),
        ]

    def _work(self, settings: Settings, progress: Progress) -> str:
        from .track import track  # Slow to import, and not needed to skip a meeting.

        tracked = track(
            self.videos,
            self.folder,
            settings,
            scene=self.scene,
            speech=self.speech,
            audio=self.audio,
            screen=self.screen,
            slide_region=self.slide_region,
            posteriors=self.posteriors,
            progress=progress,
        )
        lines, focus = _summary(tracked, self.folder), None
        if self.model:
            progress("decoding", 1)
            listed = self.entry.files
            files = Files(slides=listed.get("slides"), sources=listed.get("sources"), labels=False)
            meeting = copy.replace(self.entry, folder=self.folder, files=files).read()
            cameras = tracked.cameras.values()
            videos = [
                Recording(part.path, one.offset + part.offset)
                for one in cameras
                for part in one.tracks.video.parts
            ]
            focus = linked(self.model.decode(meeting), videos)
            lines.append(write_results(focus, ResultsFolder(self.folder)))
        if self.overlay:
            _write_overlays(tracked, focus, self.folder, progress)
        return "\n".join(lines)


def _write_overlays(
    tracked: Tracked, focus: xr.Dataset | None, folder: Path, progress: Progress
) -> None:
    from foa_pgm.report.overlay import write_overlay

    inputs = {
        part.path.resolve() for one in tracked.cameras.values() for part in one.tracks.video.parts
    }
    for number, footage in enumerate(tracked.cameras.values(), start=1):
        path = folder / (f"overlay-{number}.mp4" if len(tracked.cameras) > 1 else "overlay.mp4")
        if path.resolve() in inputs:
            raise InputError(f"the overlay would overwrite {path}; choose another --out")
        write_overlay(footage, tracked.scene.candidates, focus, path, partial(progress, path.name))


def _summary(tracked: Tracked, folder: Path) -> list[str]:
    seen = tracked.pose["pan"].notna().groupby(tracked.pose["person"], sort=False).mean()
    notes = list(map(str, tracked.record.notes))
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"{folder / NAME} has {len(notes) - _MOST_NOTES} more such notes"]
    return [
        f"Tracked with {tracked.record.made_by}",
        *notes,
        "Seen for this share of the time: " + ", ".join(f"{p} {s:.0%}" for p, s in seen.items()),
        *(
            f"The voice {voice} is taken to be {person}, who is looked at while it speaks"
            for voice, person in tracked.voices.items()
        ),
        f"Check {folder / 'people.png'}. To rename people or add what they look at, edit "
        f"{folder / 'scene.yaml'} and run this again; nothing is tracked twice.",
    ]
