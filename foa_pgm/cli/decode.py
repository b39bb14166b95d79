from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError, warn
from . import options
from .console import progress_bar
from .meetings import open_meetings
from .results import write_results


def decode(
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder for the results.")],
    folders: options.Folders = None,
    model: options.ModelName = "default",
    clamp: Annotated[bool, typer.Option("--clamp", help="Hold the focus to the labels.")] = False,
    adapt: Annotated[bool, typer.Option(help="Adapt the head model to each meeting.")] = True,
    per_frame: Annotated[
        bool, typer.Option("--per-frame", help="Each frame's most probable target, not Viterbi.")
    ] = False,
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
) -> None:
    """Decode meetings into focus.csv, report.html and more (in OUT/NAME for several)."""
    from ..io.media import Recording, linked

    if video and not video.is_file():
        raise InputError(f"{video} is not a file; check the path")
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
    meetings = open_meetings(folders, **files)
    names = [meeting.attrs["name"] for meeting in meetings]
    for name in {name for name in names if names.count(name) > 1}:
        raise InputError(f"two meetings are called {name}; rename one, or decode them separately")
    loaded = options.open_model(model, without, plugins)
    with progress_bar("Decoding", len(meetings) if len(meetings) > 1 else None) as show:
        for done, (name, meeting) in enumerate(zip(names, meetings)):
            show(name, done)
            focus = loaded.decode(
                meeting,
                adapt=adapt,
                clamp=clamp,
                per_frame=per_frame,
                progress=lambda step, _, name=name: show(f"{name}: adapting, iteration {step}"),  # type: ignore[misc]
            )
            folder = out / name if len(meetings) > 1 else out
            focus = linked(focus, [Recording(video, video_offset)] if video else [])
            print(write_results(focus, folder, meeting.encoding["inputs"]))
