from pathlib import Path
from typing import Annotated

import typer

from foa_pgm import pipeline

from . import options
from .console import failures, progress_bar
from .process import keep_compiled_code


def fit(
    out: Annotated[Path, typer.Option("--out", "-o", help="The file for the fitted model.")],
    folders: options.Folders = None,
    model: options.ModelName = "default",
    freeze: Annotated[
        list[str] | None,
        typer.Option(help="A factor (Dwell) or parameter (HeadPose.share) to keep. Repeatable."),
    ] = None,
    iterations: Annotated[int, typer.Option(min=1, help="The most iterations of EM.")] = 100,
    standard_errors: Annotated[
        bool, typer.Option("--standard-errors", help="Give one for each parameter; slower.")
    ] = False,
    ignore_labels: Annotated[
        bool, typer.Option("--ignore-labels", help="Learn as if there were no labels.")
    ] = False,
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
) -> None:
    """Learn a model's parameters from meetings with no, some or all labels."""
    keep_compiled_code()
    with failures() as on_failure:
        with progress_bar("Fitting") as progress:
            fitted = pipeline.fit(
                folders or (),
                out,
                model=model,
                freeze=freeze or (),
                iterations=iterations,
                standard_errors=standard_errors,
                ignore_labels=ignore_labels,
                without=without or (),
                plugins=plugins or (),
                jobs=jobs,
                scheduler=scheduler,
                prepare=keep_compiled_code,
                progress=progress,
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
        print(fitted.model)
        print(f"{fitted.labelled} of {fitted.meetings} meetings had labels. Wrote {out}")
