"""From the name of a source to its scene and its feed."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from foa_pgm.data.meeting import scene_of
from foa_pgm.errors import InputError
from foa_pgm.io.folder import read_meeting
from foa_pgm.scene.scene import Camera, Scene

from . import feeds
from .messages import parse_message

_OPTIONAL = ("speaking", "since_slide", "gaze_pan")


class Source(NamedTuple):
    scene: Scene
    feed: Iterator[feeds.Input]
    lacks: tuple[str, ...]  # The variables of a meeting that it never gives.
    is_recording: bool


def open_source(
    name: str,
    scene: Scene | None,
    detector: str | None,
    estimator: str | None,
    say: Callable[[str], object],
) -> Source:
    if name == "-":
        return _standard_input(scene)
    if Path(name).is_dir():
        return _meeting_folder(Path(name), scene)
    return _pictures(name, scene, detector, estimator, say)


def _standard_input(scene: Scene | None) -> Source:
    """JSON lines. With no scene, the first line's person sits alone."""
    # Not sys.stdin, whose lock would hold up the exit while a thread waits on it.
    lines = open(0, "rb", closefd=False)  # noqa: SIM115
    feed = feeds.json_lines(lines)
    if not scene:
        first = lines.readline(2**16)
        scene, feed = _lone_person(first), itertools.chain(feeds.json_lines(BytesIO(first)), feed)
    return Source(scene, feed, (), is_recording=False)


def _meeting_folder(folder: Path, scene: Scene | None) -> Source:
    meeting = read_meeting(folder, scene=scene, labels=False)
    lacks = tuple(name for name in _OPTIONAL if name not in meeting)
    return Source(scene_of(meeting), feeds.replay(meeting), lacks, is_recording=True)


def _pictures(
    name: str,
    scene: Scene | None,
    detector: str | None,
    estimator: str | None,
    say: Callable[[str], object],
) -> Source:
    """A video, a camera's number or a URL. With no scene, the first seconds give one."""
    # Slow to import, and other sources need none of it.
    from foa_pgm.vision.video import Frame, Video

    from .camera import RATE, Watcher, captured

    is_file = Path(name).is_file()
    if not (is_file or name.isdigit() or "://" in name or name.startswith("/dev/")):
        raise InputError(f"{name} is no file, folder, camera's number or URL; check it")
    if scene and len(scene.cameras) != 1:
        raise InputError(
            "the scene must have one camera, as in "
            "cameras: {main: {position: [0, -2, 1.3], facing: 90}}"
        )
    frames = (
        Video(name).frames(RATE) if is_file else captured(int(name) if name.isdigit() else name)
    )
    watcher, held = Watcher(detector, estimator), list[Frame]()
    say(f"Using {watcher.front_end.name}")
    if not scene:
        scene, held = watcher.survey(frames, Camera(position=(0, 0, 0), facing=90), say)
        say(f"Found {', '.join(scene.people)}, from the picture's left")
    feed = (
        feeds.Input(frame.time, partial(watcher.see, time=frame.time, image=frame.image), True)
        for frame in itertools.chain(held if is_file else [], frames)
    )
    return Source(scene, feed, _OPTIONAL, is_file)


def _lone_person(line: bytes) -> Scene:
    if not (person := getattr(parse_message(line), "person", None)):
        raise InputError("with no --scene, the first line must be a pose, which names the person")
    seat, ahead = {"position": (0, 0, 1.2), "facing": 90}, {"position": (0, 1, 1.2)}
    return Scene.model_validate(
        {"participants": {person: seat}, "targets": {f"before {person}": ahead}}
    )
