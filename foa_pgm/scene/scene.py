"""Who and what is where. Metres, with x and y on the floor plan and z up; degrees; seconds."""

import itertools
import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    ValidationError,
    model_validator,
)
from pydantic_core import InitErrorDetails

from foa_pgm.errors import InputError, suggest

from .layouts import Layout

UNFOCUSED = "unfocused"
SCENE_VERSION = 1
MIN_DISTANCE = 0.1
_MAX_DISTANCE = 200


def name_key(name: str) -> str:
    """What two spellings of one name have in common."""
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()


def spelled(name: str, known: Collection[str]) -> str:
    """A name as the scene spells it."""
    if name in known:
        return name
    if own := {name_key(one): one for one in known}.get(name_key(name)):
        return own
    raise InputError(f"the scene has no {name!r}; {suggest(name, known)}")


def named_in(text: str, names: Iterable[str]) -> str | None:
    """The one name that stands in a text such as `gaze_Ann`; of two that overlap, the longer."""

    def words(text: str) -> str:
        return " " + " ".join(re.findall(r"[^\W_]+", name_key(text))) + " "

    within = words(text)
    found = {words(name): name for name in names if words(name).strip() and words(name) in within}
    longest = max(found, key=len, default="")
    return found[longest] if found and all(name in longest for name in found) else None


def _check_name(name: str) -> str:
    # Spreadsheets would run such a name as a formula.
    if not name.isprintable() or name.strip()[:1] in "=+-@":
        raise ValueError(f"{name!r} cannot be a name: start it with a letter or digit")
    return unicodedata.normalize("NFC", name.strip())


def _check_span(span: tuple[float, float]) -> tuple[float, float]:
    if span[1] <= span[0]:
        raise ValueError("a span is [start, end] in seconds, with the end after the start")
    return span


def _as_seconds(time: object) -> object:
    """A time may be written as a player shows it: 1:05, or 1:02:05.5."""
    if isinstance(time, str) and re.fullmatch(r"\d+(:[0-5]\d){1,2}(\.\d+)?", time):
        return sum(float(part) * 60**power for power, part in enumerate(time.split(":")[::-1]))
    return time


def _as_names(names: object) -> object:
    return [names] if isinstance(names, str) else names


def _check_version(version: int) -> int:
    if version != SCENE_VERSION:
        raise ValueError(f"this foa_pgm reads scene version {SCENE_VERSION}; upgrade it")
    return version


def _as_spans(spans: object) -> object:
    is_one = isinstance(spans, list | tuple) and spans and not isinstance(spans[0], list | tuple)
    return [spans] if is_one else spans


Name = Annotated[str, AfterValidator(_check_name)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_as_names)]
Point = tuple[float, float, float]
Projection = Literal["perspective", "equirectangular", "parabolic"]
Seconds = Annotated[float, BeforeValidator(_as_seconds)]
Span = Annotated[tuple[Seconds, Seconds], AfterValidator(_check_span)]
Spans = Annotated[tuple[Span, ...], BeforeValidator(_as_spans)]


class _Declaration(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Participant(_Declaration):
    """Someone whose focus is decoded.

    Attributes:
        position: Of the head.
        facing: The direction of zero pan, anticlockwise from +x.
        looks_at: The only targets besides `unfocused`; by default, everyone and everything.
        present: The spans of time spent in the room; by default, all.
        voice: Their names in a diarization, or their microphone's.
        examples: By target, spans in which they look at it.
    """

    position: Point
    facing: float
    looks_at: tuple[Name, ...] | None = None
    present: Spans | None = None
    voice: Names | None = None
    examples: dict[Name, Annotated[Spans, Field(min_length=1)]] | None = None


class Target(_Declaration):
    """Something to look at: a box in the room, or a direction for each person who can see it.

    With neither, the direction comes from the participants' `examples`.

    Attributes:
        path: [time, x, y, z] of a box that moves, in straight lines from each place to the next.
        size: The box's extent in x, y and z.
        angles: [pan, tilt] of the gaze that meets it, by participant.
        role: What factors know it by: screen, table, object, person, or any other word.
    """

    position: Point | None = None
    path: Annotated[tuple[tuple[Seconds, float, float, float], ...], Field(min_length=1)] | None = (
        None
    )
    size: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat] = (0, 0, 0)
    angles: dict[Name, tuple[float, Annotated[float, Field(ge=-90, le=90)]]] | None = None
    role: Annotated[Name, AfterValidator(str.lower)] = "object"
    present: Spans | None = None

    @property
    def is_placed(self) -> bool:
        return self.position is not None or bool(self.angles)

    @model_validator(mode="before")
    @classmethod
    def _start_of_path(cls, given: object) -> object:
        match given:
            case {"path": [[_, *first], *_] as path, **rest} if rest.get("position") is None:
                return rest | {"path": path, "position": first}
        return {} if given is None else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.position is not None and self.angles:
            raise ValueError("give either `position` or `angles`")
        if any(one[0] >= later[0] for one, later in itertools.pairwise(self.path or ())):
            raise ValueError("a `path` is [time, x, y, z] for each place, with the times rising")
        if self.angles and any(self.size):
            raise ValueError("`size` needs a `position`; remove it")
        if self.role == UNFOCUSED:
            raise ValueError(f"the role {UNFOCUSED!r} is built in; choose another")
        return self


class Camera(_Declaration):
    """A camera as it first stands. With no `position`, it faces the one person that it `sees`.

    Attributes:
        video: Its file, by name or by a path from the scene file.
        continued: The further files of a recording that was split, in order.
        region: Its x, y, width and height in the pixels of a split screen.
        facing: The direction of the picture's middle, anticlockwise from +x.
        tilt: Of the picture's middle, positive up.
        fov: Degrees along the longer side of a perspective picture.
        offset: The meeting's time at which the video starts.
        sees: The only people in its picture; by default, anyone.
        centre: Of a parabolic mirror, in pixels; by default the picture's.
        horizon: Pixels from there to the level horizon; by default half the shorter side.
        hanging: The mirror is above the camera, so that its centre shows the floor.
    """

    video: str = ""
    continued: Annotated[tuple[str, ...], BeforeValidator(_as_names)] = ()
    region: tuple[int, int, int, int] | None = None
    position: Point | None = None
    facing: float | None = None
    tilt: float = Field(default=0, ge=-90, le=90)
    fov: float = Field(default=70, ge=5, le=150)
    projection: Projection = "perspective"
    mirrored: bool = False
    offset: float = 0
    sees: Names | None = None
    centre: tuple[float, float] | None = None
    horizon: float | None = Field(default=None, gt=0)
    hanging: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        placed = [self.position is not None, self.facing is not None]
        if not (all(placed) or (not any(placed) and len(self.sees or ()) == 1)):
            raise ValueError("give both `position` and `facing`, or else `sees` with one name")
        return self


class Scene(_Declaration):
    """Participants and targets. A `layout` fills both in, and entries given beside it win."""

    version: Annotated[int, AfterValidator(_check_version)] = SCENE_VERSION
    layout: Layout | None = Field(default=None, exclude=True)
    participants: dict[Name, Participant] = Field(default_factory=dict, max_length=1000)
    targets: dict[Name, Target] = Field(default_factory=dict, max_length=1000)
    cameras: dict[Name, Camera] = Field(default_factory=dict, max_length=1000)

    @property
    def people(self) -> list[str]:
        return list(self.participants)

    @property
    def candidates(self) -> list[str]:
        """Everything that anyone could be looking at."""
        return [*self.participants, *self.targets, UNFOCUSED]

    @property
    def known_by_example(self) -> list[str]:
        """The targets whose direction for someone has yet to be found from a recording."""
        return [
            name
            for person, participant in self.participants.items()
            for name in participant.examples or ()
            if name in self.targets and not self._is_placed_for(person, name)
        ]

    @property
    def voices(self) -> dict[str, str]:
        """Who is meant by each name that a speech file may use, by `name_key`."""
        names = {name: name for name in self.candidates[:-1]}
        names = {name.replace(" ", "_"): name for name in names} | names  # RTTM has no spaces.
        for name, person in self.participants.items():
            names |= {v: name for one in person.voice or () for v in (one, one.replace(" ", "_"))}
        return {name_key(voice): name for voice, name in names.items()}

    def targets_of(self, person: str) -> list[str]:
        """What one person can look at, `unfocused` last."""
        listed, shown = self.participants[person].looks_at, self.participants[person].examples or ()
        visible = [name for name in self.participants if name != person] + [
            name for name in self.targets if name in shown or self._is_placed_for(person, name)
        ]
        return [name for name in visible if listed is None or name in listed] + [UNFOCUSED]

    def _is_placed_for(self, person: str, target: str) -> bool:
        declared = self.targets[target]
        return declared.position is not None or person in (declared.angles or ())

    @model_validator(mode="before")
    @classmethod
    def _expand_layout(cls, given: object) -> object:
        if not isinstance(given, dict) or given.get("layout") is None:
            return given
        expanded = dict(given)
        # Validated under its own key, so that an error names its place in the file.
        layout = _HasLayout(layout=given["layout"]).layout
        for key, implied in zip(("participants", "targets"), layout.expand()):
            if isinstance(stated := given.get(key, {}), dict):
                expanded[key] = implied | {
                    name: implied.get(name, {}) | entry if isinstance(entry, dict) else entry
                    for name, entry in stated.items()
                }
        return expanded

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.participants:
            raise ValueError("the scene has nobody in it; add `participants` or a `layout`")
        self._check_examples()
        self._check_names()
        self._check_places()
        return self

    def _check_participants(self, place: str, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.participants:
                raise ValueError(
                    f"{place}: {name!r} is not a participant; {suggest(name, self.people)}"
                )

    def _check_examples(self) -> None:
        shown = {name for one in self.participants.values() for name in one.examples or ()}
        for person, participant in self.participants.items():
            possible = self.targets_of(person)
            for name in set(participant.examples or ()).difference(possible):
                raise ValueError(
                    f"participants.{person}.examples: cannot look at {name!r}; "
                    f"{suggest(name, possible)}, or declare it under `targets`"
                )
            spans = sorted(span for own in (participant.examples or {}).values() for span in own)
            if any(one[1] > later[0] for one, later in itertools.pairwise(spans)):
                raise ValueError(f"participants.{person}.examples overlap in time; shorten one")
        for name, target in self.targets.items():
            if not target.is_placed and (name not in shown or any(target.size)):
                raise _error_at(
                    ("targets", name),
                    "give either `position` or `angles`, or else `examples` of looking at it "
                    "and no `size`",
                )

    def _check_names(self) -> None:
        keys = [name_key(name) for name in self.candidates]
        for name, key in zip(self.candidates, keys):
            if keys.count(key) > 1:
                raise ValueError(
                    f"the name {name!r} is taken: people, targets and the built-in "
                    f"{UNFOCUSED!r} must all differ, so rename it"
                )
        for name, target in self.targets.items():
            self._check_participants(f"targets.{name}.angles", target.angles or ())
        for name, camera in self.cameras.items():
            self._check_participants(f"cameras.{name}.sees", camera.sees or ())
        voices = [name_key(v) for one in self.participants.values() for v in one.voice or ()]
        if twice := [voice for voice in voices if voices.count(voice) > 1]:
            raise ValueError(f"the voice {twice[0]!r} is given twice; keep one")
        for person, participant in self.participants.items():
            possible = self.targets_of(person)
            if unseen := [name for name in participant.looks_at or () if name not in possible]:
                name = unseen[0]
                why = "give it `angles` for them, or remove it from the list"
                if name not in self.targets:
                    why = suggest(name, [c for c in self.candidates if c != person])
                raise ValueError(f"participants.{person}.looks_at: cannot look at {name!r}; {why}")
            if possible == [UNFOCUSED]:
                raise ValueError(f"{person} has nothing to look at; add a target")

    def _check_places(self) -> None:
        everything: dict[str, Participant | Target] = {**self.participants, **self.targets}
        for (a, one), (b, other) in itertools.product(
            self.participants.items(), everything.items()
        ):
            if a == b or other.position is None:
                continue
            distance = math.dist(one.position, other.position)
            if distance < MIN_DISTANCE and _meet(one.present, other.present):
                raise ValueError(
                    f"{a} and {b} are on one spot, {list(one.position)}; "
                    "give each its own `position`, in metres"
                )
            if distance > _MAX_DISTANCE:
                raise ValueError(
                    f"{a} and {b} are {distance:.0f} m apart; give positions in metres"
                )


class _HasLayout(BaseModel):
    layout: Layout


def _error_at(place: tuple[str, ...], message: str) -> ValidationError:
    """With its place, so that a scene file's line can be named."""
    details = InitErrorDetails(
        type="value_error", loc=place, input=None, ctx={"error": ValueError(message)}
    )
    return ValidationError.from_exception_data("Scene", [details])


def _meet(ones: Spans | None, others: Spans | None) -> bool:
    if ones is None or others is None:
        return True
    return any(a[0] < b[1] and b[0] < a[1] for a in ones for b in others)
