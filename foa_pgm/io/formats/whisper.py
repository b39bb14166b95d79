"""The JSON of Whisper, WhisperX, faster-whisper, whisper.cpp and Transformers' pipeline."""

from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError, model_validator

from foa_pgm.errors import InputError

from ..files import read_text


class _Word(BaseModel, coerce_numbers_to_str=True):
    word: str = Field("", validation_alias=AliasChoices("word", "text"))
    start: float | None = None
    end: float | None = None
    speaker: str | None = None


class _Segment(BaseModel, coerce_numbers_to_str=True):
    start: float | None = Field(
        None, validation_alias=AliasChoices("start", AliasPath("timestamp", 0))
    )
    end: float | None = Field(None, validation_alias=AliasChoices("end", AliasPath("timestamp", 1)))
    offsets: dict[str, float] | None = None  # whisper.cpp's, in milliseconds.
    text: str | None = Field(None, validation_alias=AliasChoices("text", "word"))
    speaker: str | None = None
    words: list[_Word] | None = None


class _Transcript(BaseModel):
    segments: list[_Segment] = Field(
        validation_alias=AliasChoices("segments", "transcription", "utterances", "chunks", "words")
    )

    @model_validator(mode="before")
    @classmethod
    def _bare_list(cls, given: Any) -> Any:
        return {"segments": given} if isinstance(given, list) else given


def read_whisper(path: Path) -> pd.DataFrame:
    """start, end, speaker, text: a row for each segment, split where its words change speaker."""
    try:
        segments = _Transcript.model_validate_json(read_text(path)).segments
    except ValidationError as failure:
        error = failure.errors()[0]
        place = ".".join(map(str, error["loc"]))
        raise InputError(f"{path} is not Whisper's JSON ({place}: {error['msg']})") from None
    rows = [(number, *row) for number, one in enumerate(segments, start=1) for row in _turns(one)]
    turns = pd.DataFrame(rows, columns=["segment", "start", "end", "speaker", "text"])
    turns = turns.astype({"start": float, "end": float}).replace([np.inf, -np.inf], np.nan)
    turns.attrs = {"time_unit": "s"} if any(one.offsets for one in segments) else {}
    return turns.set_index("segment")


def _turns(segment: _Segment) -> list[tuple]:
    start, end, words = segment.start, segment.end, segment.words or []
    if segment.offsets:
        start, end = (segment.offsets.get(key, np.nan) / 1000 for key in ("from", "to"))
    # Numerals have no times or speaker of their own, and stay with the word before.
    speaker, speakers = segment.speaker or "", []
    for word in words:
        speakers.append(speaker := (word.start is not None and word.speaker) or speaker)
    if len(set(speakers)) <= 1:
        return [(start, end, speaker, (segment.text or _joined(words)).strip())]
    turns, end = [], start or 0
    for speaker, run in groupby(zip(speakers, words), lambda pair: pair[0]):
        own = [word for _, word in run]
        start = end if own[0].start is None else own[0].start
        end = max((word.end for word in own if word.end is not None), default=start)
        turns.append((start, end, speaker, _joined(own)))
    return turns


def _joined(words: list[_Word]) -> str:
    return " ".join(word.word.strip() for word in words)
