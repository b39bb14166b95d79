from pathlib import Path
from typing import Annotated

import typer

from foa_pgm import pipeline

from . import options
from .console import (
    failures,
    progress_bar,
)
from .process import keep_compiled_code


def compare(
    folders: options.Folders = None,
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model", "-m", help="A preset or model file. Repeatable; first is the base."
        ),
    ] = None,
    out: Annotated[
        Path, typer.Option("--out", "-o", help="The folder for the tables and the plot.")
    ] = Path("comparison"),
    groups: Annotated[
        Path | None,
        typer.Option(help="A table of meeting,group. Meetings that share people share a group."),
    ] = None,
    group_by: Annotated[
        str | None,
        typer.Option(help=r"Or a pattern that finds the group in each folder's name, as 'IS\d+'."),
    ] = None,
    refit: Annotated[bool, typer.Option(help="Refit each fold from untrained values.")] = True,
    ablate: Annotated[bool, typer.Option("--ablate", help="Also leave out each factor.")] = False,
    plugins: options.Plugins = None,
    scene: options.SceneFile = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Cross-validate models, and write comparison.csv, by_meeting.csv and comparison.png."""
    keep_compiled_code()
    with failures() as on_failure:
        with progress_bar("Comparing") as progress:
            result = pipeline.compare(
                folders or (),
                models or (),
                out,
                groups=groups,
                group_by=group_by,
                refit=refit,
                ablate=ablate,
                scene=scene,
                plugins=plugins or (),
                jobs=jobs,
                scheduler=scheduler,
                prepare=keep_compiled_code,
                progress=progress,
                on_failure=on_failure,
            )
        print(f"{result}\nWrote comparison.csv, by_meeting.csv and comparison.png in {out}")
