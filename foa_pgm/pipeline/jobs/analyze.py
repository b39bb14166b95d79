from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from foa_pgm.errors import InputError
from foa_pgm.io.files import PathLike, Paths, as_paths
from foa_pgm.io.formats.scene_file import read_scene
from foa_pgm.io.manifest import Entry, is_manifest, read_manifest
from foa_pgm.models import Model
from foa_pgm.vision.video import Region

from ..corpus import OnFailure, Prepare, Result, Task, Workers, run_each
from ..models import has_foreign_factor, open_model
from ..progress import Progress, ignore
from ..recordings.job import VideoJob
from ..recordings.people import Settings
from ..results_folder.occupancy import claim_for_corpus


def analyze(
    videos: Paths,
    out: PathLike,
    settings: Settings | None = None,
    *,
    model: Model | PathLike | None = "default",
    scene: PathLike | None = None,
    speech: PathLike | None = None,
    audio: Paths = (),
    screen: PathLike | None = None,
    slide_region: Region | None = None,
    posteriors: bool = False,
    overlay: bool = False,
    force: bool = False,
    jobs: int | None = 1,
    scheduler: str | None = None,
    prepare: Prepare = None,
    progress: Progress = ignore,
    on_result: Callable[[Result], object] = ignore,
    on_failure: OnFailure = None,
) -> list[Result]:
    """From video to a results folder for each meeting.

    `scene` to `posteriors` are as for `foa.track`, and those from `force` on as for `foa.decode`.

    Args:
        videos: Separate meetings, in `out/NAME`, unless a scene or `settings.join` binds
            them. Or a manifest.
        model: None stops before decoding.
        overlay: Also write overlay.mp4.
    """
    loaded = None if model is None else open_model(model)
    if loaded:
        posteriors |= any("pose_posterior" in factor.observes for factor in loaded.factors)
        force |= has_foreign_factor(loaded)
    paths = [path.absolute() for path in as_paths(videos)]
    meetings = _meetings(
        paths, _absolute(scene), Path(out).absolute(), bool(settings and settings.join)
    )
    if len(meetings) > 1 and (speech or audio or screen):
        raise InputError("speech and slides belong to one meeting; list them in a manifest")
    if (home := Path(out).absolute()) not in meetings:
        entries = [entry for entry, _ in meetings.values()]
        claim_for_corpus(home, entries, list(filter(is_manifest, paths)), tracks=True)
    tasks = {}
    for folder, (entry, own_videos) in meetings.items():
        job = VideoJob(
            entry,
            own_videos,
            folder,
            settings or Settings(),
            loaded,
            scene=_absolute(entry.files.get("scene") or scene),
            speech=_absolute(entry.files.get("speech") or speech),
            audio=[path.absolute() for path in as_paths(audio)],
            screen=_absolute(screen),
            slide_region=slide_region,
            posteriors=posteriors,
            overlay=overlay,
        )
        tasks[folder.name] = Task(folder, partial(job.run, force=force))
    return run_each(tasks, Workers(jobs, scheduler, prepare), progress, on_result, on_failure)


def track(
    videos: Paths, out: PathLike, settings: Settings | None = None, **options: Any
) -> list[Result]:
    """`analyze`, with the same options, without the decoding."""
    return analyze(videos, out, settings, model=None, **options)


def _meetings(
    videos: list[Path], scene: Path | None, out: Path, join: bool
) -> dict[Path, tuple[Entry, list[Path]]]:
    """Each meeting's entry and videos, by its results folder."""
    if len(videos) == 1 and is_manifest(videos[0]):
        entries = read_manifest(videos[0])
        return {out / one.name: (one, [one.video] if one.video else []) for one in entries}
    if len(videos) == 1 and not videos[0].is_file():
        raise InputError(f"{videos[0]} is not a file; check the path")
    scene = scene or out / "scene.yaml"
    cameras = read_scene(scene).cameras.values() if len(videos) > 1 and scene.exists() else ()
    if join or len(videos) < 2 or sum(1 + len(one.continued) for one in cameras) > 1:
        return {out: (Entry(out.name), videos)}
    if len({video.stem for video in videos}) < len(videos):
        raise InputError("two videos have the same name; rename one, or run each by itself")
    return {out / video.stem: (Entry(video.stem), [video]) for video in videos}


def _absolute(path: PathLike | None) -> Path | None:
    return Path(path).absolute() if path else None
