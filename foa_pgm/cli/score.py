from pathlib import Path
from typing import Annotated

import typer

from .console import print_scores


def score(
    focus: Annotated[Path, typer.Argument(help="focus.csv, focus.nc, or their folder.")],
    labels: Annotated[Path, typer.Argument(help="labels.csv, or its meeting folder.")],
) -> None:
    """Print accuracy, F1 for each target and the confusion, over all labelled time."""
    from ..analysis import scores
    from ..io.results import read_any_glances

    decoded = read_any_glances(focus, "focus.csv")
    print_scores(scores.score(decoded, read_any_glances(labels, "labels.csv")))
