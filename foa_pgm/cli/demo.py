from pathlib import Path
from typing import Annotated

import typer

from foa_pgm import pipeline

from .console import (
    print_scores,
    progress_bar,
)
from .process import keep_compiled_code


def demo(
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder for it all.")] = Path("demo"),
    seed: Annotated[int, typer.Option(min=0, help="Picks the meeting.")] = 0,
) -> None:
    """Simulate a meeting in OUT/meeting, decode it into OUT, and score the result."""
    keep_compiled_code()
    with progress_bar("Demo") as progress:
        result = pipeline.demo(out, seed=seed, progress=progress)
    print(result.summary)
    print(f"Its inputs are in {result.meeting}. Against the simulator's own labels:\n")
    print_scores(result.scores)
