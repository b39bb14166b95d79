from pathlib import Path
from typing import Annotated

import typer

from foa_pgm import pipeline

from . import options
from .console import (
    progress_bar,
)
from .process import keep_compiled_code


def pose(
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE...")],
    out: options.TableFile = None,
    estimator: options.EstimatorName = None,
    detector: options.DetectorName = None,
) -> None:
    """Head pose and eye gaze of each image's largest face. Zero is looking into the lens."""
    from foa_pgm.io.formats.csv_file import table_text

    keep_compiled_code()
    with progress_bar("Looking") as progress:
        table = pipeline.pose(
            images, out, estimator=estimator, detector=detector, progress=progress
        )
    print(f"Wrote {out}\n" if out else table_text(table), end="")
