"""`foa analyze` and `foa track`, which share their options."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from foa_pgm.errors import InputError

from . import options
from .corpus import run_each
from .meetings import MANIFESTS
from .video_job import VideoJob


def _room(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="The room")


def _stream(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel="Speech and slides")


def _command(decodes: bool) -> Callable[..., None]:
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
        estimator: options.EstimatorName = "cnn",
        scene: Annotated[Path | None, _room("A scene with `cameras`; else inferred.")] = None,
        people: Annotated[int | None, _room("How many take part.")] = None,
        fov: Annotated[float | None, _room("Degrees along the longer side; else 70.")] = None,
        projection: Annotated[
            Literal["perspective", "equirectangular", "parabolic"] | None,
            _room("Else one of the first two."),
        ] = None,
        mirrored: Annotated[bool, _room("Left and right are swapped.", "--mirrored")] = False,
        shared_room: Annotated[
            bool, _room("Go on though it looks like a call or a film.", "--shared-room")
        ] = False,
        speech: Annotated[Path | None, _stream("A diarization or a transcript.")] = None,
        audio: Annotated[
            list[Path] | None, _stream("A person's microphone (repeatable), or a channel each.")
        ] = None,
        screen: Annotated[Path | None, _stream("A recording of the slides.")] = None,
        slide_region: Annotated[
            str | None, _stream("The slides in the picture: X,Y,WIDTH,HEIGHT in pixels.")
        ] = None,
        jobs: options.Jobs = None,
        scheduler: options.Scheduler = None,
        force: options.Force = False,
    ) -> None:
        from foa_pgm.io.manifest import Entry, read_manifest
        from foa_pgm.pipeline.recordings.people import Settings

        loaded = options.open_model(model, None, None)
        wanted = decodes and any("pose_posterior" in one.observes for one in loaded.factors)
        settings = Settings(
            people, fov, projection, mirrored or None, rate, shared_room, detector, estimator
        )
        paths, folder = [video.absolute() for video in videos or ()], out.absolute()
        named = {"scene": scene, "speech": speech, "screen": screen}
        given: dict[str, Any] = {kind: path.absolute() for kind, path in named.items() if path}
        given |= {
            "audio": [path.absolute() for path in audio or ()],
            "posteriors": posteriors or wanted,
        }
        given |= {"slide_region": _region(slide_region)}
        if len(paths) == 1 and paths[0].suffix.lower() in MANIFESTS:
            meetings = {
                folder / e.name: (e, [e.video] if e.video else []) for e in read_manifest(paths[0])
            }
        else:
            meetings = {
                f: (Entry(f.name), own) for f, own in _meetings(paths, scene, folder).items()
            }
        if len(meetings) > 1 and (speech or audio or screen):
            raise InputError("speech and slides belong to one meeting; list them in a manifest")
        work: dict[str, Any] = {
            place.name: VideoJob(
                entry, own, place, settings, given, loaded if decodes else None, overlay, force
            )
            for place, (entry, own) in meetings.items()
        }
        run_each(work, jobs, scheduler, None)

    return command


analyze, track = _command(decodes=True), _command(decodes=False)
analyze.__name__, track.__name__ = "analyze", "track"
analyze.__doc__ = (
    "From video to focus. Several videos are separate meetings, unless a scene binds them."
)
track.__doc__ = "From video to a meeting folder: `foa analyze` without the decoding."


def _meetings(videos: list[Path], scene: Path | None, out: Path) -> dict[Path, list[Path]]:
    from foa_pgm.io.formats.scene_file import read_scene

    for video in videos:
        if not video.is_file() and len(videos) == 1:
            raise InputError(f"{video} is not a file; check the path")
    scene = scene or out / "scene.yaml"
    if len(videos) < 2 or (scene.exists() and len(read_scene(scene).cameras) > 1):
        return {out: videos}
    if len({video.stem for video in videos}) < len(videos):
        raise InputError("two videos have the same name; rename one, or run each by itself")
    return {out / video.stem: [video] for video in videos}


def _region(text: str | None) -> tuple[int, int, int, int] | None:
    if text is None:
        return None
    try:
        x, y, width, height = map(int, text.split(","))
    except ValueError:
        raise InputError(f"--slide-region {text}: give pixels, as in 800,40,400,225") from None
    return x, y, width, height
