"""`foa analyze` and `foa track`, which share their options."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ..errors import InputError
from . import options
from .console import progress_bar
from .results import write_results

if TYPE_CHECKING:
    import xarray as xr

    from ..recordings.track import Tracked


def _room(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="The room")


def _stream(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel="Speech and slides")


def _command(decodes: bool) -> Callable[..., None]:
    def command(
        out: Annotated[Path, typer.Option("--out", "-o", help="The folder for it all.")],
        videos: Annotated[list[Path] | None, typer.Argument(metavar="VIDEO...")] = None,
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
    ) -> None:
        from ..io.folder import read_meeting
        from ..io.media import linked
        from ..recordings.people import Settings
        from ..recordings.track import track

        loaded = options.open_model(model, None, None)
        wanted = decodes and any("pose_posterior" in one.observes for one in loaded.factors)
        settings = Settings(
            people, fov, projection, mirrored or None, rate, shared_room, detector, estimator
        )
        meetings = _meetings(videos or [], scene, out)
        if len(meetings) > 1 and (speech or audio or screen):
            raise InputError("speech and slides belong to one meeting; run each video by itself")
        for folder, paths in meetings.items():
            with progress_bar(folder.name, 1) as show:
                tracked = track(
                    paths,
                    folder,
                    settings,
                    scene=scene,
                    speech=speech,
                    audio=audio or (),
                    screen=screen,
                    slide_region=_region(slide_region),
                    posteriors=posteriors or wanted,
                    progress=show,
                )
                focus = None
                if decodes:
                    show("decoding", 1)
                    meeting = read_meeting(folder, labels=False)
                    focus = loaded.decode(meeting)
                if overlay:
                    _overlays(tracked, focus, folder, show)
            _summarise(tracked, folder)
            if focus is not None:
                print(write_results(linked(focus, _videos(tracked)), folder, []))

    return command


analyze, track = _command(decodes=True), _command(decodes=False)
analyze.__name__, track.__name__ = "analyze", "track"
analyze.__doc__ = (
    "From video to focus. Several videos are separate meetings, unless a scene binds them."
)
track.__doc__ = "From video to a meeting folder: `foa analyze` without the decoding."


def _meetings(videos: list[Path], scene: Path | None, out: Path) -> dict[Path, list[Path]]:
    from ..io.scene_file import read_scene

    for video in videos:
        if not video.is_file():
            raise InputError(f"{video} is not a file; check the path")
    scene = scene or out / "scene.yaml"
    if len(videos) < 2 or (scene.exists() and len(read_scene(scene).cameras) > 1):
        return {out: videos}
    if len({video.stem for video in videos}) < len(videos):
        raise InputError("two videos have the same name; rename one, or run each by itself")
    return {out / video.stem: [video] for video in videos}


def _videos(tracked: "Tracked") -> list:
    from ..io.media import Recording

    return [Recording(one.tracks.video.path, one.offset) for one in tracked.cameras.values()]


def _region(text: str | None) -> tuple[int, int, int, int] | None:
    if text is None:
        return None
    try:
        x, y, width, height = map(int, text.split(","))
    except ValueError:
        raise InputError(f"--slide-region {text}: give pixels, as in 800,40,400,225") from None
    return x, y, width, height


def _overlays(tracked: "Tracked", focus: "xr.Dataset | None", folder: Path, show: Callable) -> None:
    from ..report.overlay import write_overlay

    inputs = {footage.tracks.video.path.resolve() for footage in tracked.cameras.values()}
    for number, footage in enumerate(tracked.cameras.values(), start=1):
        path = folder / (f"overlay-{number}.mp4" if len(tracked.cameras) > 1 else "overlay.mp4")
        if path.resolve() in inputs:
            raise InputError(f"the overlay would overwrite {path}; choose another --out")
        write_overlay(footage, tracked.scene.candidates, focus, path, partial(show, path.name))


def _summarise(tracked: "Tracked", folder: Path) -> None:
    seen = tracked.pose["pan"].notna().groupby(tracked.pose["person"], sort=False).mean()
    print("Seen for this share of the time: " + ", ".join(f"{p} {s:.0%}" for p, s in seen.items()))
    for voice, person in tracked.voices.items():
        print(f"The voice {voice} is taken to be {person}, who is looked at while it speaks")
    print(
        f"Check {folder / 'people.png'}. To rename people or add what they look at, edit "
        f"{folder / 'scene.yaml'} and run this again; nothing is tracked twice."
    )
