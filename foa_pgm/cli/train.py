"""`foa train` and `foa adapt`: head-pose estimators from one's own images."""

from pathlib import Path
from typing import Annotated

import typer

from foa_pgm.errors import InputError

from . import options
from .console import progress_bar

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
    from foa_pgm.vision.training.images import train_estimator

    _check_new(out)
    with progress_bar("Training"):
        train_estimator(folder, estimator, detector).save(out)
    print(f"Wrote {out}; use it with --estimator {out}")


def adapt(
    folder: Folder,
    out: Out,
    estimator: options.EstimatorName = "cnn",
    biases_only: Annotated[bool, typer.Option("--biases-only", help="Keep the weights.")] = False,
    detector: options.DetectorName = None,
) -> None:
    """Adapt a trained head-pose network to a new room, from a few labelled images."""
    from foa_pgm.vision.training.images import adapt_estimator

    _check_new(out)
    with progress_bar("Adapting"):
        adapt_estimator(folder, estimator, biases_only, detector).save(out)
    print(f"Wrote {out}; use it with --estimator {out}")


def _check_new(out: Path) -> None:
    if out.exists():
        raise InputError(f"{out} is already there; name a new file")
    options.keep_compiled_code()
