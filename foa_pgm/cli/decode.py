from pathlib import Path
from typing import Annotated, Literal

import typer

from foa_pgm import pipeline

from . import options
from .console import (
    failures,
    print_summary,
    progress_bar,
)
from .process import keep_compiled_code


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
    keep_compiled_code()
    with failures() as on_failure, progress_bar("Decoding") as progress:
        pipeline.decode(
            folders or (),
            out,
            model=model,
            without=without or (),
            plugins=plugins or (),
            clamp=clamp,
            adapt=adapt,
            per_frame=per_frame,
            method=method,
            video=video,
            video_offset=video_offset,
            force=force,
            jobs=jobs,
            scheduler=scheduler,
            prepare=keep_compiled_code,
            progress=progress,
            on_result=print_summary,
            on_failure=on_failure,
            scene=scene,
            pose=options.poses(pose),
            posteriors=posteriors,
            likelihoods=likelihoods,
            speech=speech,
            slides=slides,
            labels=labels,
            sources=sources,
            settings=options.settings(settings),
        )
