"""What `foa analyze` and `foa track` do for one meeting."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from foa_pgm.errors import InputError

from .corpus import Show
from .results import write_results

if TYPE_CHECKING:
    import xarray as xr

    from foa_pgm.io.manifest import Entry
    from foa_pgm.models import Model
    from foa_pgm.pipeline.recordings.people import Settings
    from foa_pgm.pipeline.recordings.track import Tracked


class VideoJob(NamedTuple):
    entry: Entry
    videos: list[Path]
    folder: Path
    settings: Settings
    given: dict[str, Any]
    model: Model | None
    overlay: bool
    force: bool

    def __call__(self, show: Show) -> str:
        from foa_pgm.pipeline.finished import unless_finished
        from foa_pgm.vision.detectors import load_detector

        job = self._replace(model=None, force=False)
        # The default detector becomes YuNet once its weights can be had.
        recipe = job, self.model and self.model.to_dict(), load_detector(self.settings.detector).key
        return unless_finished(
            self.folder, recipe, self._inputs, partial(self._work, show), self.force
        )

    def _options(self) -> dict[str, Any]:
        own = {
            kind: self.entry.files[kind] for kind in ("scene", "speech") if kind in self.entry.files
        }
        return self.given | own

    def _inputs(self) -> list[Path]:
        from foa_pgm.io.formats.scene_file import read_scene

        given = self._options()
        scene = given.get("scene", self.folder / "scene.yaml")
        cameras = read_scene(scene).cameras.values() if scene.is_file() else ()
        named = [
            *given.values(),
            *self.entry.files.values(),
            self.settings.estimator,
            self.settings.detector,
        ]
        kinds = ("scene", "sources", "pose", "posteriors", "likelihoods", "speech", "slides")
        return [
            *self.videos,
            *given["audio"],
            *(scene.parent / camera.video for camera in cameras),
            *(Path(path) for path in named if isinstance(path, str | Path)),
            *sorted(path for kind in kinds for path in self.folder.glob(f"{kind}.*")),
        ]

    def _work(self, show: Show) -> str:
        from foa_pgm.io.media import linked
        from foa_pgm.pipeline.recordings.track import track

        tracked = track(self.videos, self.folder, self.settings, **self._options(), progress=show)
        lines, focus = _summary(tracked, self.folder), None
        if self.model:
            show("decoding", 1)
            own = {
                kind: path
                for kind, path in self.entry.files.items()
                if kind in ("slides", "sources")
            }
            meeting = replace(self.entry, folder=self.folder, files=own).read(labels=False)
            focus = linked(self.model.decode(meeting), _videos(tracked))
            lines.append(write_results(focus, self.folder, []))
        if self.overlay:
            _overlays(tracked, focus, self.folder, show)
        return "\n".join(lines)


def _videos(tracked: Tracked) -> list:
    from foa_pgm.io.media import Recording

    return [Recording(one.tracks.video.path, one.offset) for one in tracked.cameras.values()]


def _overlays(tracked: Tracked, focus: xr.Dataset | None, folder: Path, show: Callable) -> None:
    from foa_pgm.report.overlay import write_overlay

    inputs = {footage.tracks.video.path.resolve() for footage in tracked.cameras.values()}
    for number, footage in enumerate(tracked.cameras.values(), start=1):
        path = folder / (f"overlay-{number}.mp4" if len(tracked.cameras) > 1 else "overlay.mp4")
        if path.resolve() in inputs:
            raise InputError(f"the overlay would overwrite {path}; choose another --out")
        write_overlay(footage, tracked.scene.candidates, focus, path, partial(show, path.name))


def _summary(tracked: Tracked, folder: Path) -> list[str]:
    seen = tracked.pose["pan"].notna().groupby(tracked.pose["person"], sort=False).mean()
    return [
        "Seen for this share of the time: " + ", ".join(f"{p} {s:.0%}" for p, s in seen.items()),
        *(
            f"The voice {voice} is taken to be {person}, who is looked at while it speaks"
            for voice, person in tracked.voices.items()
        ),
        f"Check {folder / 'people.png'}. To rename people or add what they look at, edit "
        f"{folder / 'scene.yaml'} and run this again; nothing is tracked twice.",
    ]
