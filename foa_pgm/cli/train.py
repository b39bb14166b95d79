"""`foa train` and `foa adapt`: head-pose estimators from one's own images."""

from pathlib import Path
from typing import Annotated

import typer

from foa_pgm import pipeline

from . import options
from .console import (
    progress_bar,
)
from .process import keep_compiled_code

Folder = Annotated[
    Path, typer.Argument(help="Images, and poses.csv with file,pan,tilt and optionally person.")
]
Out = Annotated[Path, typer.Option("--out", "-o", help="A new file for the estimator.")]


def train(
    folder: Folder,
    out: Out,
    estimator: Annotated[str, typer.Option(help="cnn, mlp, mlp-classes or rbpf.")] = "cnn",
    detector: options.DetectorName = None,
) -> None:
    """Train a head-pose estimator from nothing. With few images, `foa adapt` does better."""
    keep_compiled_code()
    with progress_bar("Training"):
        pipeline.train(folder, out, estimator=estimator, detector=detector)
    print(f"Wrote {out}; use it with --estimator {out}")


def adapt(
    folder: Folder,
    out: Out,
    estimator: Annotated[str, typer.Option(help="cnn, mlp, mlp-classes, or a file.")] = "cnn",
    biases_only: Annotated[bool, typer.Option("--biases-only", help="Keep the weights.")] = False,
    detector: options.DetectorName = None,
) -> None:
    """Adapt a trained head-pose network to a new room, from a few labelled images."""
    keep_compiled_code()
    with progress_bar("Adapting"):
        pipeline.adapt(folder, out, estimator=estimator, biases_only=biases_only, detector=detector)
    print(f"Wrote {out}; use it with --estimator {out}")
