import os
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from foa_pgm import pipeline

from . import options
from .console import (
    complain,
)
from .process import load_plugins


def _option(panel: str, text: str, *names: str, **more: Any) -> object:
    return typer.Option(*names, help=text, rich_help_panel=panel, **more)


def live(
    source: Annotated[
        str,
        typer.Argument(
            help="A camera's number, a URL, a video, a meeting folder, or - for JSON lines."
        ),
    ],
    scene: Annotated[
        Path | None, typer.Option(help="The scene; for pictures, else inferred.")
    ] = None,
    model: options.ModelName = "default",
    lag: Annotated[float, typer.Option(help="Seconds to wait for better estimates.")] = 0,
    speed: Annotated[
        float, typer.Option(min=0, help="Of a recording; 0 is as fast as it can, dropping nothing.")
    ] = 1,
    adapt: Annotated[bool, typer.Option(help="Adapt the head model as it runs.")] = True,
    guess: Annotated[
        bool, typer.Option("--guess", help="Guess from context for lost tracks.")
    ] = False,
    serve: Annotated[
        bool, _option("Serving", "Add a WebSocket and a live page.", "--serve")
    ] = False,
    port: Annotated[int, _option("Serving", "0 is any free one.")] = 8765,
    host: Annotated[str, _option("Serving", "Anyone who can reach it can watch.")] = "127.0.0.1",
    calibrate: Annotated[
        str | None, _option("Calibration", "Targets to look at first, as in robot,tv,Bo:person.")
    ] = None,
    seconds: Annotated[float, _option("Calibration", "For each look.", min=1, max=60)] = 3,
    save: Annotated[
        Path | None, _option("Calibration", "A new folder for its scene and model.")
    ] = None,
    without: options.Without = None,
    plugins: options.Plugins = None,
    detector: options.DetectorName = None,
    estimator: options.EstimatorName = None,
) -> None:
    """Print a JSON line for each change of focus, as it happens."""
    named = [part.strip().partition(":") for part in calibrate.split(",")] if calibrate else []
    try:
        load_plugins(plugins)
        dropped = pipeline.live(
            source,
            lambda event: print(event.json(), flush=True),
            scene=scene,
            model=model,
            without=without or (),
            lag=lag,
            speed=speed,
            adapt=adapt,
            guess=guess,
            serve=serve,
            port=port,
            host=host,
            calibrate={name: role or "object" for name, _, role in named},
            seconds=seconds,
            save=save,
            detector=detector,
            estimator=estimator,
            say=partial(print, file=sys.stderr, flush=True),
            complain=partial(complain, "warning"),
        )
    except KeyboardInterrupt:
        return
    except BrokenPipeError:  # The reader has gone, and the flush at exit must not fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return
    if dropped:
        complain("warning", f"dropped {dropped} frames to keep up")
