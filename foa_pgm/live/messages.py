"""The JSON lines that `foa live -` reads. docs/live.md lists them."""

from typing import Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    ValidationError,
    model_validator,
)

from foa_pgm.data.tables import PANS
from foa_pgm.errors import InputError
from foa_pgm.scene.scene import Name, Participant, Target

from .tracker import Tracker

Point = tuple[FiniteFloat, FiniteFloat, FiniteFloat]


class Message(BaseModel):
    """Its fields are the arguments of one of the tracker's methods."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    type: str = "pose"
    time: FiniteFloat

    def apply(self, tracker: Tracker) -> None:
        arguments = {name: value for name, value in self if name != "type"}
        getattr(tracker, _METHODS[self.type])(**arguments)


class _Pose(Message):
    person: str
    pan: float | None = None
    tilt: float | None = None
    gaze_pan: float | None = None
    gaze_tilt: float | None = None
    confidence: float | None = None
    position: Point | None = None
    facing: FiniteFloat | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.model_fields_set.isdisjoint(PANS):
            raise ValueError("a pose needs pan or gaze_pan")
        return self


class _Face(Message):
    person: str
    pan: FiniteFloat
    tilt: FiniteFloat = 0
    place: Point | None = None


class _Speech(Message):
    speaker: str
    speaking: bool = True


class _Move(Message):
    name: str
    position: Point | None = None
    facing: FiniteFloat | None = None


class _Camera(Message):
    position: Point
    facing: FiniteFloat
    tilt: float = Field(default=0, ge=-90, le=90)


class _Present(Message):
    name: str
    present: bool


class _Add(Message):
    name: Name
    newcomer: Participant | Target


_KINDS: dict[str, tuple[type[Message], str]] = {
    "pose": (_Pose, "push_pose"),
    "face": (_Face, "push_face"),
    "speech": (_Speech, "push_speech"),
    "slide": (Message, "push_slide"),
    "move": (_Move, "move"),
    "camera": (_Camera, "move_camera"),
    "present": (_Present, "set_present"),
    "add": (_Add, "add"),
    "tick": (Message, "advance"),
}
_METHODS = {kind: method for kind, (_, method) in _KINDS.items()}


class _Typed(BaseModel):
    type: Literal[*_KINDS] = "pose"  # type: ignore[valid-type]


def parse_message(line: bytes | str) -> Message:
    try:
        return _KINDS[_Typed.model_validate_json(line).type][0].model_validate_json(line)
    except ValidationError as failure:
        error = failure.errors()[0]
        raise InputError(": ".join([*map(str, error["loc"][:1]), error["msg"]])) from None
