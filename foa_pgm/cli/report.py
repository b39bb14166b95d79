from pathlib import Path
from typing import Annotated

import typer

from foa_pgm import pipeline

from . import options
from .console import (
    progress_bar,
)
from .process import load_plugins


def report(
    paths: options.Results = None,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "-o", help="An .html file or a folder; by default, beside the result."
        ),
    ] = None,
    video: options.VideoFile = None,
    video_offset: options.VideoOffset = 0,
    from_labels: options.FromLabels = False,
    model: options.OtherModel = None,
    plugins: options.Plugins = None,
) -> None:
    """One HTML page for each meeting, which works offline."""
    load_plugins(plugins)
    with progress_bar("Reporting") as progress:
        pages = pipeline.report(
            paths or (),
            out,
            video=video,
            video_offset=video_offset,
            from_labels=from_labels,
            model=model,
            progress=progress,
        )
    for page in pages:
        print(f"Wrote {page}")
