"""Focus from poses, speech and slides that are pushed as they come."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foa_pgm.data.meeting import DOUBTED, seats_of
from foa_pgm.data.timeline import SLIVER
from foa_pgm.errors import InputError
from foa_pgm.io.files import PathLike
from foa_pgm.models import Model
from foa_pgm.scene.cameras import CameraPose, aimed
from foa_pgm.scene.geometry import angles_of, places_at, sight_lines, unit_vectors
from foa_pgm.scene.scene import Camera, Participant, Scene, Target, name_key, spelled

from .causal import causal
from .signals import Pose, Voice
from .units import UnitCheck
from .window import Window

_JUMP = 60  # Seconds from one input to the next, beyond which the clock is doubted.
_MAX_LAG = 10
_LATEST = 1e11  # Unix time is far less in seconds, and more in any smaller unit.


class Estimate(NamedTuple):
    """Everyone's focus in one frame.

    Attributes:
        probability: (person, candidate), in the order of the `scene`, which is as it was then.
        pose: (person, pan and tilt) of the head, or else of the gaze. NaN for someone who was not
            seen, and whose focus is a guess.
        present: (candidate,).
    """

    time: float
    end: float
    scene: Scene
    probability: NDArray
    pose: NDArray
    present: Sequence[bool]

    @property
    def targets(self) -> dict[str, str]:
        """The most probable target of each person who was present and seen."""
        names, best = self.scene.candidates, self.probability.argmax(1)
        return {names[k]: names[c] for k, c in enumerate(best) if self.is_fresh(k)}

    def is_fresh(self, person: int) -> bool:
        return self.present[person] and not math.isnan(self.pose[person, 0])


class Tracker:
    """Times are seconds on any one clock, and never go back. The first input starts a frame.

    A frame ends when an input is at or past its end. Every method that takes a time returns the
    estimates that this completes, and also gives them to the `listeners`.

    Args:
        model: A Model, a preset or a file.
        lag: Seconds by which estimates wait, for factors to look ahead and for smoothing.
        adapt: Keep fitting what the factors adapt to each meeting, such as a camera's bias.
        without: Streams that will not come: `speaking`, `since_slide` or `gaze_pan`.

    Attributes:
        model: As it runs, limited to the lag.
        scene: With everyone and everything where they last were.
    """

    def __init__(
        self,
        scene: Scene,
        model: Model | PathLike = "default",
        *,
        lag: float = 0,
        adapt: bool = True,
        without: Collection[str] = (),
    ) -> None:
        if not 0 <= lag <= _MAX_LAG:
            raise InputError(f"the lag must be from 0 to {_MAX_LAG} seconds, not {lag:g}")
        self.listeners: list[Callable[[Estimate], object]] = []
        self._settings = lag, adapt, without
        self._stays: dict[str, bool] = {}
        self._poses: dict[str, Pose] = {}
        self._voices: dict[str, Voice] = {}
        self._checks: dict[str, UnitCheck] = {}
        self._origin: float | None = None
        self._doubted, self._slide, self._count = math.inf, -math.inf, 0
        self._lines: NDArray | None = None
        self.scene: Scene = scene
        self._begin(scene, model)

    def push_pose(
        self,
        time: float,
        person: str,
        pan: float | None = None,
        tilt: float | None = None,
        *,
        gaze_pan: float | None = None,
        gaze_tilt: float | None = None,
        confidence: float | None = None,
        position: Sequence[float] | None = None,
        facing: float | None = None,
    ) -> list[Estimate]:
        """Degrees, as in pose.csv; None or NaN is missing. It brings back whoever had left."""
        person = spelled(person, self.scene.participants)
        angles = [
            a if a is not None and math.isfinite(a) else None
            for a in (pan, tilt, gaze_pan, gaze_tilt)
        ]
        if confidence is not None and math.isnan(confidence):
            confidence = None
        if abs(angles[1] or 0) > 90 or not 0 <= (confidence or 0) <= 1:
            raise InputError("tilt must be within 90° of level, and confidence from 0 to 1")
        moves = position is not None or facing is not None
        done = self.move(time, person, position, facing) if moves else self.advance(time)
        self._poses[person].push(time, angles, confidence)
        if (seen := angles[2] if angles[0] is None else angles[0]) is not None:
            if person not in self._checks:
                self._checks[person] = UnitCheck(person)
            self._checks[person].see(time, seen)
            if not self.scene.participants[person].present:
                self._stays[person] = True
        return done

    def push_face(
        self,
        time: float,
        person: str,
        pan: float,
        tilt: float = 0,
        place: Sequence[float] | None = None,
    ) -> list[Estimate]:
        """A pose as the camera sees it: zero is looking into the lens, as from `foa pose`.

        Args:
            place: The head in metres forward, left and up from the camera; by default, unmoved.
        """
        person, camera_pose = spelled(person, self.scene.participants), self.camera_pose
        seated = self.scene.participants[person]
        position = (
            np.array(seated.position) if place is None else camera_pose.in_room(_point(place))
        )
        to_lens = aimed(
            angles_of(camera_pose.rotation.inv().apply(camera_pose.position - position))
        )
        pan, tilt = angles_of(
            (camera_pose.rotation * to_lens).apply(unit_vectors(np.array([pan, tilt])))
        )
        moved = None if place is None else position.tolist()
        return self.push_pose(time, person, pan - seated.facing, tilt, position=moved)

    def push_speech(self, time: float, speaker: str, speaking: bool = True) -> list[Estimate]:
        """Someone, or a target such as a robot, starts or stops speaking."""
        speaker = spelled(self.scene.voices.get(name_key(speaker), speaker), self._voices)
        done = self.advance(time)
        self._voices[speaker].push(time - self._start, speaking)
        return done

    def push_slide(self, time: float) -> list[Estimate]:
        done = self.advance(time)
        self._slide, self._slide_before = time, self._slide
        return done

    def move(
        self, time: float, name: str, position: Sequence[float] | None, facing: float | None = None
    ) -> list[Estimate]:
        """Put a person's head, or a target, somewhere else."""
        name = spelled(name, self._voices)
        kind = "participants" if name in self.scene.participants else "targets"
        entries = getattr(self.scene, kind)
        if kind == "targets" and (facing is not None or entries[name].angles):
            raise InputError(f"{name} can be moved only if it has a `position`, and has no facing")
        changes: dict[str, object] = (
            {} if position is None else {"position": tuple(_point(position).tolist())}
        )
        changes |= {"path": None} if kind == "targets" else {}
        changes |= {} if facing is None else {"facing": float(_point([facing] * 3)[0])}
        done = self.advance(time)
        moved = entries | {name: entries[name].model_copy(update=changes)}
        self.scene, self._lines = self.scene.model_copy(update={kind: moved}), None
        return done

    def move_camera(
        self, time: float, position: Sequence[float], facing: float, tilt: float = 0
    ) -> list[Estimate]:
        """For the faces that are pushed from now on."""
        own = next(iter(self.scene.cameras.values()), None)
        place = {"position": tuple(_point(position).tolist()), "facing": facing, "tilt": tilt}
        camera, done = Camera.model_validate(dict(own or {}) | place), self.advance(time)
        self.scene = self.scene.model_copy(update={"cameras": {"main": camera}})
        return done

    def set_present(self, time: float, name: str, present: bool) -> list[Estimate]:
        """Someone or something of the scene arrives or leaves."""
        name, done = spelled(name, self._voices), self.advance(time)
        self._stays[name] = present
        return done

    def add(self, time: float, name: str, newcomer: Participant | Target) -> list[Estimate]:
        """One that the scene did not declare. It compiles anew, and adaptation starts again."""
        kind = "participants" if isinstance(newcomer, Participant) else "targets"
        if name_key(name) in map(name_key, self.scene.candidates):
            raise InputError(f"the name {name!r} is taken; choose another, or move that one")
        entries = getattr(self.scene, kind) | {name: newcomer}
        scene = self.scene.model_copy(update={kind: entries})
        return self.advance(time) + self.restart(scene, self.model)

    def restart(self, scene: Scene, model: Model | PathLike) -> list[Estimate]:
        """Go on with another scene or model."""
        done = self.flush()
        self._begin(scene, model)
        return done

    def advance(self, time: float) -> list[Estimate]:
        """Tell it the time, when there is nothing else to tell."""
        if not abs(time) < _LATEST:
            raise InputError(f"the time must be a number of seconds, not {time:g}")
        done: list[Estimate] = []
        if self._origin is not None and abs(time - self._start) > _JUMP + self.model.step:
            # One stray timestamp is refused. Another near it means that the clock was reset.
            before, self._doubted = self._doubted, time
            if abs(time - before) > _JUMP:
                raise InputError(f"the time jumps from {self._start:.2f} to {time:g} s")
            done, self._slide = self.flush(), -math.inf
        if self._origin is None:
            self._origin, self._count = time, 0
            self._poses = {name: Pose() for name in self.scene.participants}
        self._doubted = math.inf
        while self._origin is not None and time + SLIVER >= self._start + self.model.step:
            done += self._close(real=True)
        return done

    def flush(self) -> list[Estimate]:
        """Finish the open frame and those that wait for the lag. The next input starts afresh."""
        if self._origin is None:
            return []
        done = self._close(real=any(pose.is_open(self._start) for pose in self._poses.values()))
        self._poses = {name: Pose() for name in self.scene.participants}
        for _ in range(self._window.delay):
            done += self._close(real=False)
        self._origin = None
        return done

    @property
    def camera_pose(self) -> CameraPose:
        if len(self.scene.cameras) != 1:
            raise InputError("faces need one camera; give the scene `cameras`, or move the camera")
        return CameraPose.of(next(iter(self.scene.cameras.values())), self.scene)

    @property
    def _start(self) -> float:
        assert self._origin is not None
        return self._origin + self._count * self.model.step

    def _begin(self, scene: Scene, model: Model | PathLike) -> None:
        lag, adapt, without = self._settings
        if unplaced := scene.known_by_example:
            raise InputError(
                f"{unplaced[0]} is known only from examples in a recording; "
                "for live use give it a `position` or `angles`, or calibrate"
            )
        model = causal(model, lag)
        self._window = Window(scene, model, lag, adapt, without)
        self.scene, self.model, self._slide_before = scene, model, self._slide
        self._lines = None
        self._voices = {name: self._voices.get(name, Voice()) for name in scene.candidates[:-1]}

    def _close(self, real: bool) -> list[Estimate]:
        start, step, scene = self._start, self.model.step, self.scene
        self._count += 1
        middle = start + step / 2 + SLIVER
        poses = np.array([pose.close(start + step) for pose in self._poses.values()])
        speaking = [*(voice.close(step) * real for voice in self._voices.values()), 0]
        present = [
            self._stays.get(
                name, one.present is None or any(a < middle <= b for a, b in one.present)
            )
            for entries in (scene.participants, scene.targets)
            for name, one in entries.items()
        ] + [True]
        places = places_at(scene, np.array(middle))
        if self._lines is None or places:
            self._lines = np.array(sight_lines(scene, seats_of(scene), places))
        age = middle - (self._slide if self._slide < middle else self._slide_before)
        head, gaze, confidence = np.split(poses, [2, 4], axis=1)
        seen = np.where(confidence < DOUBTED, np.nan, np.where(np.isnan(head[:, :1]), gaze, head))
        tag = (round(start, 6), round(start + step, 6), scene, seen, present) if real else None
        tag, probability = self._window.push(
            tag, start + step, poses, speaking, age, present, self._lines
        )
        if tag is None or probability is None:
            return []
        estimate = Estimate(tag[0], tag[1], tag[2], probability, tag[3], tag[4])
        for listener in self.listeners:
            listener(estimate)
        return [estimate]


def _point(values: Sequence[float]) -> NDArray:
    point = np.array(values, float)
    if point.shape != (3,) or not (np.abs(point) < 1e6).all():
        raise InputError(
            f"a position is three numbers of metres, and a facing one of degrees: {values}"
        )
    return point
