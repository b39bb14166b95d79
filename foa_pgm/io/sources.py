"""sources.yaml: what a meeting's files cannot say for themselves. See docs/files.md."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveFloat, ValidationError

from foa_pgm.errors import InputError, suggest

from .formats.yaml_file import YamlFile

SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
METRES = {"m": 1.0, "cm": 1e-2, "mm": 1e-3}


class Source(BaseModel):
    """One file.

    Attributes:
        offset: Seconds to add to its times.
        columns: For each of our columns, the file's own. A leading minus flips the sign.
        time_unit: By default seconds, unless they cannot be. `frames` count from 0, at `rate`.
        rate: Frames a second.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    file: Path | None = None
    offset: float = 0
    columns: dict[str, str] = {}
    time_unit: Literal["s", "ms", "us", "ns", "frames"] | None = None
    rate: PositiveFloat | None = None

    @property
    def path(self) -> Path:
        assert self.file is not None
        return self.file


class PoseSource(Source):
    """Head poses.

    Attributes:
        person: Whose they are, if the file has one person's.
        camera: The scene's camera that a tracker looked through.
        video: The tracked video, whose frame times replace the tracker's.
        pitch: Where py-feat's positive pitch points.
        yaw: The subject's side to which its positive yaw points.
        pose_model: Whether py-feat's head poses are img2pose's.
        missing: The number that stands for a missing value.
        size: The picture's width and height, in pixels.
    """

    person: str | None = None
    names: dict[str, str | None] = {}
    camera: str | None = None
    video: Path | None = None
    angle_unit: Literal["degrees", "radians"] | None = None
    length_unit: Literal["m", "cm", "mm"] = "m"
    pitch: Literal["up", "down"] | None = None
    yaw: Literal["left", "right"] | None = None
    pose_model: Literal["img2pose", "other"] | None = None
    missing: float | None = None
    size: tuple[PositiveFloat, PositiveFloat] | None = None


class SpanSource(Source):
    """Speech or labels.

    Attributes:
        names: The scene's name for each of the file's speakers, people and labels. An empty one
            leaves those spans out.
        tiers: The person of each tier to read.
        gaps: What the time between labels means.
        recording: Which one, in a file or corpus that covers several.
        untouched: What the time that no coder touched is, in an ELAN or Praat file of ours.
    """

    names: dict[str, str | None] = {}
    tiers: dict[str, str] = {}
    gaps: Literal["unlabelled", "unfocused"] = "unlabelled"
    recording: str | None = None
    untouched: Literal["unlabelled", "labelled"] = "unlabelled"


def _entry(given: object) -> object:
    return {"file": given} if isinstance(given, str | Path) else given


def _entries(given: object) -> object:
    return list(map(_entry, given)) if isinstance(given, list | tuple) else [_entry(given)]


class Sources(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    version: Annotated[int, Field(ge=1, le=1)] = 1
    pose: Annotated[tuple[PoseSource, ...], BeforeValidator(_entries)] = (PoseSource(),)
    posteriors: Annotated[Source, BeforeValidator(_entry)] = Source()
    likelihoods: Annotated[Source, BeforeValidator(_entry)] = Source()
    speech: Annotated[SpanSource, BeforeValidator(_entry)] = SpanSource()
    slides: Annotated[Source, BeforeValidator(_entry)] = Source()
    labels: Annotated[SpanSource, BeforeValidator(_entry)] = SpanSource()

    def of(self, kind: str) -> list[Any]:
        return list(self.pose) if kind == "pose" else [getattr(self, kind)]

    def with_settings(self, settings: Mapping[str, object]) -> Sources:
        """Settings are such as `speech.offset` and `labels.names.scr`, and win over the file's."""
        data = {kind: [one.model_dump() for one in self.of(kind)] for kind in KINDS}
        for setting, value in settings.items():
            kind, key, inner = [*setting.split(".", 2), "", ""][:3]
            if kind not in KINDS:
                raise InputError(f"cannot set {setting}: {suggest(kind, KINDS)}")
            for entry in data[kind]:
                if key not in entry:
                    raise InputError(f"cannot set {setting}: {suggest(key, entry)}")
                nested = inner and isinstance(entry[key], dict)
                entry[key] = entry[key] | {inner: value or None} if nested else value
        try:
            return Sources.model_validate({k: v if k == "pose" else v[0] for k, v in data.items()})
        except ValidationError as failure:
            error = failure.errors()[0]
            setting = ".".join(key for key in error["loc"] if isinstance(key, str))
            raise InputError(f"cannot set {setting}: {error['msg']}") from None


KINDS = [name for name in Sources.model_fields if name != "version"]


def read_sources(path: Path) -> Sources:
    """Its paths start from its own folder."""
    file = YamlFile(path)
    with file.checking(Sources):
        sources = Sources.model_validate(file.data)

    def rooted(one: Source) -> Source:
        paths = {key: path.parent / value for key, value in one if isinstance(value, Path)}
        return one.model_copy(update=paths)

    found = {kind: tuple(map(rooted, sources.of(kind))) for kind in KINDS}
    return sources.model_copy(update={k: v if k == "pose" else v[0] for k, v in found.items()})
