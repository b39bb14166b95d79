from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

from foa_pgm.errors import InputError, warn
from foa_pgm.io.files import PathLike, write_text
from foa_pgm.io.formats.scene_file import read_scene, scene_text
from foa_pgm.live import calibration
from foa_pgm.live.events import Changes, Event
from foa_pgm.live.feeds import follow
from foa_pgm.live.server import Server
from foa_pgm.live.sources import open_source
from foa_pgm.live.tracker import Estimate, Tracker
from foa_pgm.models import Model, save_model
from foa_pgm.scene.scene import Scene

from ..models import open_model
from ..progress import ignore

type Say = Callable[[str], object]


def live(
    source: PathLike | int,
    on_event: Callable[[Event], object] = ignore,
    *,
    scene: Scene | PathLike | None = None,
    model: Model | PathLike = "default",
    without: Sequence[str] = (),
    lag: float = 0,
    speed: float = 1,
    adapt: bool = True,
    guess: bool = False,
    serve: bool = False,
    port: int = 8765,
    host: str = "127.0.0.1",
    calibrate: Mapping[str, str] | None = None,
    seconds: float = 3,
    save: PathLike | None = None,
    detector: str | None = None,
    estimator: str | None = None,
    say: Say = ignore,
    complain: Say = warn,
) -> int:
    """Follow a source until it ends. Returns how many frames were dropped to keep up.

    Args:
        source: A camera's number, a URL, a video, a meeting folder, or "-" for JSON lines.
        on_event: Called with each change of focus.
        speed: Of a recording; 0 is as fast as it can, dropping nothing.
        serve: Add a WebSocket and a live page, at `host` and `port`.
        calibrate: The role of each target to look at first, for `seconds` each.
        save: A new folder for the calibration's scene and model.
        say: Called with what the people in the room should read, such as where to look.
        complain: Called for each line of input that is refused.
    """
    if speed < 0 or seconds <= 0:
        raise InputError("the speed must not be negative, and a look needs some seconds")
    folder = None if save is None else Path(save)
    if folder and (
        not calibrate or any((folder / name).exists() for name in ("scene.yaml", "model.yaml"))
    ):
        raise InputError("--save needs --calibrate, and a folder with no scene or model in it")
    loaded = open_model(model, without)
    declared = scene if scene is None or isinstance(scene, Scene) else read_scene(scene)
    if source == "-" and not declared and not calibrate:
        raise InputError("JSON lines need a --scene, or --calibrate")
    opened = open_source(str(source), declared, detector, estimator, say)
    tracker = Tracker(opened.scene, loaded, lag=lag, adapt=adapt, without=opened.lacks)
    changes = Changes(guess)
    routine = calibration.Routine(list(calibrate), seconds, say) if calibrate else None

    def tell(events: list[Event]) -> None:
        for event in events:
            on_event(event)
            if server:
                server.publish(event)

    def listen(estimate: Estimate) -> None:
        if routine:
            routine(estimate)
        else:
            tell(changes(estimate))

    def finish_calibration() -> None:
        nonlocal routine
        if routine and routine.finished:
            room, fitted = calibration.calibrate(routine.looks, calibrate, tracker.scene)
            tracker.restart(room, fitted)
            routine = None
            say("Calibrated")
            if folder:
                _save(room, fitted, folder, say)

    with Server(tracker, port, host) if serve else nullcontext() as server:
        if server:
            say(f"Open {server.url}; the events are at ws{server.url.removeprefix('http')}/events")
        tracker.listeners.append(listen)
        dropped = follow(
            opened.feed,
            tracker,
            speed=speed if opened.is_recording else float(speed > 0),
            paced=opened.is_recording,
            stalled=lambda: tell(changes.lose_all()),
            complain=complain,
            between=finish_calibration,
        )
    if routine:
        raise InputError(f"{source} ended before the calibration did")
    return dropped


def _save(scene: Scene, model: Model, folder: Path, say: Say) -> None:
    write_text(folder / "scene.yaml", scene_text(scene))
    save_model(model, folder / "model.yaml")
    say(f"Next time: --scene {folder / 'scene.yaml'} -m {folder / 'model.yaml'}")
