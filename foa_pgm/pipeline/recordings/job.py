"""What `analyze` and `track` do for one meeting."""

import copy
import hashlib
from functools import partial
from pathlib import Path
from typing import NamedTuple

import xarray as xr

from foa_pgm.errors import noting_warnings
from foa_pgm.io.fingerprints import fingerprint
from foa_pgm.io.folder import Files
from foa_pgm.io.formats.scene_file import read_scene
from foa_pgm.io.manifest import Entry
from foa_pgm.io.media import Recording, linked
from foa_pgm.io.sources import Sources
from foa_pgm.io.tracking_record import NAME
from foa_pgm.models import Model
from foa_pgm.vision.video import Region

from ..progress import Progress
from ..results import decode_corrected, write_results
from ..results_folder import ResultsFolder, update
from ..results_folder.folder import OVERLAYS
from ..results_folder.tracked import forget_deleted_speech, remember_tracking
from .declared import keep_sources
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

    @noting_warnings()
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
        work, folder = partial(self._work, settings, progress), ResultsFolder(self.folder)
        if not (self.speech or self.audio):
            forget_deleted_speech(folder)
        return update(folder, work, options, self._inputs, force, decodes=bool(self.model))

    def _recordings(self) -> list[Path]:
        scene = self.scene or self.folder / "scene.yaml"
        cameras = read_scene(scene).cameras.values() if scene.is_file() else ()
        files = [name for one in cameras for name in (one.video, *one.continued)]
        named = [*self.videos, *self.audio, *(scene.parent / name for name in files)]
        # Tracking writes a scene that names a video again, which must not count as a change.
        return sorted({path.resolve() for path in (*named, self.screen) if path})

    def _inputs(self) -> list[Path]:
        listed = (path for kind, path in self.entry.files.items() if kind != "labels")
        named = self.scene, self.speech, self.settings.estimator, *listed
        return [
            *(Path(path) for path in named if isinstance(path, str | Path)),
            *sorted(path for kind in _MEETING_FILES for path in self.folder.glob(f"{kind}.*")),
        ]

    def _work(self, settings: Settings, progress: Progress) -> str:
        from .track import track  # Slow to import, and not needed to skip a meeting.

        folder = ResultsFolder(self.folder)
        tracked = track(
            self.videos,
            self.folder,
            settings,
            scene=self.scene,
            speech=self.speech,
            speech_offset=Sources().with_settings(self.entry.settings).speech.offset,
            audio=self.audio,
            screen=self.screen,
            slide_region=self.slide_region,
            posteriors=self.posteriors,
            progress=progress,
        )
        keep_sources(self.entry, folder)
        videos = [
            Recording(part.path, one.offset + part.offset)
            for one in tracked.cameras.values()
            for part in one.tracks.video.parts
        ]
        remember_tracking(folder, videos, self.entry.attrs(tracked.scene.people))
        lines, focus = _summary(tracked, self.folder), None
        if self.model:
            progress("decoding", 1)
            listed = self.entry.files
            files = Files(slides=listed.get("slides"), sources=listed.get("sources"), labels=False)
            meeting = copy.replace(self.entry, folder=self.folder, files=files).read()
            focus = decode_corrected(linked(meeting, videos), self.model, folder)
            lines.append(write_results(focus, folder))
        with folder.writing(replacing=OVERLAYS) as scratch:
            if self.overlay:
                _write_overlays(tracked, focus, scratch, progress)
        return "\n".join(lines)


def _write_overlays(
    tracked: Tracked, focus: xr.Dataset | None, folder: Path, progress: Progress
) -> None:
    from foa_pgm.report.overlay import write_overlay

    for number, footage in enumerate(tracked.cameras.values(), start=1):
        path = folder / (f"overlay-{number}.mp4" if len(tracked.cameras) > 1 else "overlay.mp4")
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
