import os
import sys
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from foa_pgm.errors import InputError

from . import options
from .console import complain

if TYPE_CHECKING:
    from foa_pgm.live.tracker import Tracker


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _option(panel: str, text: str, *names: str, **more: Any) -> Any:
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
    estimator: options.EstimatorName = "cnn",
) -> None:
    """Print a JSON line for each change of focus, as it happens."""
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        from foa_pgm.io.formats.scene_file import read_scene
        from foa_pgm.live import sources
        from foa_pgm.live.causal import for_live
        from foa_pgm.live.events import Changes
        from foa_pgm.live.feeds import follow
        from foa_pgm.live.server import Server
        from foa_pgm.live.tracker import Tracker

        if save and (
            not calibrate or any((save / n).exists() for n in ("scene.yaml", "model.yaml"))
        ):
            raise InputError("--save needs --calibrate, and a folder with no scene or model in it")
        loaded = options.open_model(model, None, plugins)
        declared = read_scene(scene) if scene else None
        if source == "-":
            if not scene and not calibrate:
                raise InputError("JSON lines need a --scene, or --calibrate")
            room, feed, absent, paced = sources.standard_input(declared)
        elif Path(source).is_dir():
            room, feed, absent, paced = sources.meeting_folder(Path(source), declared)
        else:
            room, feed, absent, paced = sources.pictures(
                source, declared, detector, estimator, _say
            )
        loaded = for_live(loaded, room).without(*without or ())
        tracker, changes = (
            Tracker(room, loaded, lag=lag, adapt=adapt, without=absent),
            Changes(guess),
        )
        server = stack.enter_context(Server(tracker, port, host)) if serve else None
        if server:
            _say(f"Open {server.url}; the events are at ws{server.url[4:]}/events")
        calibration = _Calibration(tracker, calibrate, seconds, save)

        def tell(events: list) -> None:
            for event in events:
                print(event.json(), flush=True)
                if server:
                    server.publish(event)

        tracker.listeners.append(lambda now: tell([] if calibration.routine else changes(now)))
        try:
            dropped = follow(
                feed,
                tracker,
                speed=speed if paced else float(speed > 0),
                paced=paced,
                stalled=lambda: tell(changes.lose_all()),
                complain=partial(complain, "warning"),
                between=calibration.finish,
            )
        except BrokenPipeError:  # Its reader has had enough.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return
        if calibration.routine:
            raise InputError(f"{source} ended before the calibration did")
        if dropped:
            complain("warning", f"dropped {dropped} frames to keep up")


class _Calibration:
    def __init__(
        self, tracker: Tracker, targets: str | None, seconds: float, save: Path | None
    ) -> None:
        from foa_pgm.live.calibration import Routine

        named = [part.strip().partition(":") for part in targets.split(",")] if targets else []
        self._roles = {name: role or "object" for name, _, role in named}
        self._tracker, self._save = tracker, save
        self.routine = Routine(list(self._roles), seconds, _say) if named else None
        tracker.listeners += [self.routine] if self.routine else []

    def finish(self) -> None:
        if not (self.routine and self.routine.finished):
            return
        from foa_pgm.io.files import write_text
        from foa_pgm.io.formats.scene_file import scene_text
        from foa_pgm.live.calibration import calibrate
        from foa_pgm.models import save_model

        scene, model = calibrate(self.routine.looks, self._roles, self._tracker.scene)
        self._tracker.restart(scene, model)
        self._tracker.listeners.remove(self.routine)
        self.routine = None
        _say("Calibrated")
        if self._save:
            write_text(self._save / "scene.yaml", scene_text(scene))
            save_model(model, self._save / "model.yaml")
            _say(f"Next time: --scene {self._save / 'scene.yaml'} -m {self._save / 'model.yaml'}")
