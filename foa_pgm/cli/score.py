from pathlib import Path
from typing import Annotated

import typer

from foa_pgm import pipeline

from . import options
from .console import (
    print_reliability,
    print_scores,
    print_table,
)

_CODING = (
    "A table, ELAN or Praat file, focus.nc, or its folder. Or a folder of those, or a manifest."
)


def score(
    focus: Annotated[Path, typer.Argument(help=f"The coding to test. {_CODING}")],
    labels: Annotated[Path, typer.Argument(help="The one to compare it with, likewise.")],
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="Also write every figure to this CSV file.")
    ] = None,
    tolerance: Annotated[
        float, typer.Option(min=0, help="Seconds by which the starts of one look may differ.")
    ] = 0.5,
    sources: options.SourcesFile = None,
    settings: options.Settings = None,
) -> None:
    """How well two codings agree: accuracy, F1, kappa, events, and each measure's ICC."""
    reliability, meetings = pipeline.score(
        focus,
        labels,
        out,
        tolerance=tolerance,
        sources=sources,
        settings=options.settings(settings),
    )
    print_scores(reliability.scores)
    print_reliability(reliability, len(meetings))
    if out:
        print_table(reliability.table, out, "scores")
