"""WhisperX's JSON."""

from itertools import groupby
from pathlib import Path

import pandas as pd
from pydantic import BaseModel, FiniteFloat, ValidationError

from foa_pgm.errors import InputError

from ..files import read_text


class _Word(BaseModel, coerce_numbers_to_str=True):
    word: str = ""
    start: FiniteFloat | None = None
    end: FiniteFloat | None = None
    speaker: str | None = None


class _Segment(BaseModel, coerce_numbers_to_str=True):
    start: FiniteFloat
    end: FiniteFloat
    text: str = ""
    speaker: str | None = None
    words: list[_Word] = []


class _Transcript(BaseModel):
    segments: list[_Segment]


def read_whisperx(path: Path) -> pd.DataFrame:
    """start, end, speaker, text: a row for each segment, split where its words change speaker."""
    try:
        segments = _Transcript.model_validate_json(read_text(path)).segments
    except ValidationError as failure:
        error = failure.errors()[0]
        place = ".".join(map(str, error["loc"]))
        raise InputError(f"{path} is not WhisperX's JSON ({place}: {error['msg']})") from None
    rows = [(number, *row) for number, one in enumerate(segments, start=1) for row in _turns(one)]
    columns = ["segment", "start", "end", "speaker", "text"]
    return pd.DataFrame(rows, columns=columns).set_index("segment")


def _turns(segment: _Segment) -> list[tuple[float, float, str, str]]:
    # Numerals have no times or speaker of their own, and stay with the word before.
    speaker, speakers = segment.speaker or "", []
    for word in segment.words:
        speakers.append(speaker := (word.start is not None and word.speaker) or speaker)
    if len(set(speakers)) <= 1:
        return [(segment.start, segment.end, speaker, segment.text.strip())]
    turns, end = [], segment.start
    for speaker, run in groupby(zip(speakers, segment.words), lambda pair: pair[0]):
        words = [word for _, word in run]
        start = end if words[0].start is None else words[0].start
        end = max((word.end for word in words if word.end is not None), default=start + 0.01)
        turns.append((start, end, speaker, " ".join(word.word.strip() for word in words)))
    return turns
