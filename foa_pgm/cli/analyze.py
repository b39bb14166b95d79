"""`foa analyze` and `foa track`, which share their options."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import typer

from foa_pgm import pipeline
from foa_pgm.errors import InputError

from . import options
from .console import (
    failures,
    print_summary,
    progress_bar,
)
from .process import keep_compiled_code


def _room_option(text: str, *names: str) -> object:
    return typer.Option(*names, help=text, rich_help_panel="The room")


def _speech_option(text: str) -> object:
    return typer.Option(help=text, rich_help_panel="Speech and slides")


def _video_command(decodes: bool) -> Callable[..., None]:
    def command(
        out: Annotated[Path, typer.Option("--out", "-o", help="The folder for it all.")],
        videos: Annotated[
            list[Path] | None, typer.Argument(metavar="VIDEO...", help="Or a manifest.")
        ] = None,
        model: Annotated[
            str, typer.Option("--model", "-m", help="A preset or model file.", hidden=not decodes)
        ] = "default",
        overlay: Annotated[bool, typer.Option("--overlay", help="Also write overlay.mp4.")] = False,
        posteriors: Annotated[
            bool, typer.Option("--posteriors", help="Also write posteriors.nc.")
        ] = False,
        rate: Annotated[float, typer.Option(help="Frames sampled each second.")] = 10,
        detector: options.DetectorName = None,
        estimator: options.EstimatorName = None,
        scene: Annotated[
            Path | None, _room_option("A scene with `cameras`; else inferred.")
        ] = None,
        people: Annotated[int | None, _room_option("How many take part.")] = None,
        fov: Annotated[
            float | None, _room_option("Degrees along the longer side; else 70.")
        ] = None,
        projection: Annotated[
            Literal["perspective", "equirectangular", "parabolic"] | None,
            _room_option("Else one of the first two."),
        ] = None,
        mirrored: Annotated[
            bool, _room_option("Left and right are swapped.", "--mirrored")
        ] = False,
        shared_room: Annotated[
            bool, _room_option("Go on though it looks like a call or a film.", "--shared-room")
        ] = False,
        join: Annotated[
            bool, _room_option("The videos are parts of one recording, in order.", "--join")
        ] = False,
        speech: Annotated[Path | None, _speech_option("A diarization or a transcript.")] = None,
        audio: Annotated[
            list[Path] | None,
            _speech_option("A person's microphone (repeatable), or a channel each."),
        ] = None,
        screen: Annotated[Path | None, _speech_option("A recording of the slides.")] = None,
        slide_region: Annotated[
            str | None, _speech_option("The slides in the picture: X,Y,WIDTH,HEIGHT in pixels.")
        ] = None,
        jobs: options.Jobs = None,
        scheduler: options.Scheduler = None,
        force: options.Force = False,
    ) -> None:
        from foa_pgm.pipeline.recordings.people import Settings

        keep_compiled_code()
        settings = Settings(
            people, fov, projection, mirrored or None, rate, shared_room, detector, estimator, join
        )
        with failures() as on_failure, progress_bar("Tracking") as progress:
            pipeline.analyze(
                videos or (),
                out,
                settings,
                model=model if decodes else None,
                scene=scene,
                speech=speech,
                audio=audio or (),
                screen=screen,
                slide_region=_region(slide_region),
                posteriors=posteriors,
                overlay=overlay,
                force=force,
                jobs=jobs,
                scheduler=scheduler,
                prepare=keep_compiled_code,
                progress=progress,
                on_result=print_summary,
                on_failure=on_failure,
            )

    return command


analyze, track = _video_command(decodes=True), _video_command(decodes=False)
analyze.__name__, track.__name__ = "analyze", "track"
analyze.__doc__ = (
    "From video to focus. Several videos are several meetings, unless a scene or --join binds them."
)
track.__doc__ = "From video to a meeting folder: `foa analyze` without the decoding."


def _region(text: str | None) -> tuple[int, int, int, int] | None:
    if text is None:
        return None
    try:
        x, y, width, height = map(int, text.split(","))
    except ValueError:
        raise InputError(f"--slide-region {text}: give pixels, as in 800,40,400,225") from None
    return x, y, width, height
