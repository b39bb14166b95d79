from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from foa_pgm.errors import warn

from . import options
from .corpus import Show, run_each
from .meetings import entries_of, out_folders
from .results import write_results

if TYPE_CHECKING:
    from foa_pgm.io.manifest import Entry
    from foa_pgm.models import Model


def decode(
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder for the results.")],
    folders: options.Folders = None,
    model: options.ModelName = "default",
    clamp: Annotated[bool, typer.Option("--clamp", help="Hold the focus to the labels.")] = False,
    adapt: Annotated[bool, typer.Option(help="Adapt the head model to each meeting.")] = True,
    per_frame: Annotated[
        bool, typer.Option("--per-frame", help="Each frame's most probable target, not Viterbi.")
    ] = False,
    method: Annotated[
        Literal["auto", "exact", "approximate"],
        typer.Option(help="Of inference; auto is exact up to 20,000 joint states."),
    ] = "auto",
    video: options.VideoFile = None,
    video_offset: options.VideoOffset = 0,
    without: options.Without = None,
    plugins: options.Plugins = None,
    scene: options.SceneFile = None,
    pose: options.PoseFiles = None,
    posteriors: options.PosteriorsFile = None,
    likelihoods: options.LikelihoodsFile = None,
    speech: options.SpeechFile = None,
    slides: options.SlidesFile = None,
    labels: options.LabelsFile = None,
    sources: options.SourcesFile = None,
    settings: options.Settings = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    force: options.Force = False,
) -> None:
    """Decode meetings into focus.csv, report.html and more (in OUT/NAME for several)."""
    from foa_pgm.io.media import Recording

    if labels and not clamp:
        warn("--labels has no effect without --clamp")
    files = options.files(
        scene,
        pose,
        sources,
        settings,
        posteriors=posteriors,
        likelihoods=likelihoods,
        speech=speech,
        slides=slides,
        labels=labels if clamp else False,
    )
    entries, loaded = entries_of(folders, **files), options.open_model(model, without, plugins)
    how = {"adapt": adapt, "clamp": clamp, "per_frame": per_frame, "method": method}
    videos = [Recording(video.absolute(), video_offset)] if video else []
    code = [path.absolute() for path in plugins or ()]
    work = {
        entry.name: partial(_decode, entry, files, loaded, how, videos, code, folder, force)
        for entry, folder in zip(entries, out_folders(entries, out, folders))
    }
    run_each(work, jobs, scheduler, plugins)


def _decode(
    entry: Entry,
    files: dict[str, Any],
    model: Model,
    how: dict[str, Any],
    videos: list,
    code: list[Path],
    folder: Path,
    force: bool,
    show: Show,
) -> str:
    from foa_pgm.io.media import linked
    from foa_pgm.pipeline.finished import unless_finished

    def work() -> str:
        show("reading", 0)
        meeting = linked(entry.read(**files), videos)
        show("decoding", 0.2)
        focus = model.decode(
            meeting, **how, progress=lambda n, _: show(f"adapting, iteration {n}", 0.4)
        )
        show("writing", 0.8)
        return write_results(focus, folder, [path.resolve() for path in entry.inputs(**files)])

    recipe = entry, files, model.to_dict(), how, videos
    return unless_finished(folder, recipe, lambda: entry.inputs(**files) + code, work, force)
