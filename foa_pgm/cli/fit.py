from pathlib import Path
from typing import Annotated

import typer

from foa_pgm.errors import InputError

from . import options
from .console import progress_bar
from .corpus import failures, pool
from .meetings import entries_of, open_meetings


def fit(
    out: Annotated[Path, typer.Option("--out", "-o", help="The file for the fitted model.")],
    folders: options.Folders = None,
    model: options.ModelName = "default",
    freeze: Annotated[
        list[str] | None,
        typer.Option(help="A factor (Dwell) or parameter (HeadPose.share) to keep. Repeatable."),
    ] = None,
    iterations: Annotated[int, typer.Option(min=1, help="The most iterations of EM.")] = 100,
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
    from foa_pgm.models import load_model, save_model

    start = options.open_model(model, without, plugins)
    if out.exists():
        try:
            replaceable = out.resolve() != Path(model).resolve() and load_model(out).training
        except InputError:
            replaceable = False
        if not replaceable:
            raise InputError(f"{out} is an input or is not a fitted model; choose another --out")
    files = options.files(
        scene,
        pose,
        sources,
        settings,
        posteriors=posteriors,
        likelihoods=likelihoods,
        speech=speech,
        slides=slides,
        labels=False if ignore_labels else labels,
    )
    entries = entries_of(folders, **files)
    with failures(len(entries)) as failed:
        meetings = [meeting for _, meeting in open_meetings(entries, failed, **files)]
        with (
            pool(len(meetings), jobs, scheduler, plugins, share=True) as submit,
            progress_bar("Fitting") as show,
        ):
            fitted = start.fit(
                meetings,
                freeze=freeze or (),
                iterations=iterations,
                submit=submit,
                progress=lambda step, value: show(f"iteration {step}, objective {value:.1f}"),
            )
        save_model(fitted, out)
        labelled = sum("label" in meeting for meeting in meetings)
        print(f"{fitted}\n{labelled} of {len(meetings)} meetings had labels. Wrote {out}")
