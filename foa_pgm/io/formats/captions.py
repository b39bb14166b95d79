"""Timed text: WebVTT, SubRip, SubViewer, and transcripts that say only when each turn starts.

The usual libraries drop Teams' negative times, and the words that follow a blank line.
"""

import html
import re
from pathlib import Path

import numpy as np
import pandas as pd

from foa_pgm.data.tables import leave_out
from foa_pgm.errors import InputError, warn

from ..files import read_text
from .csv_file import seconds_of

_TIME = r"-?(?:\d{1,9}:)?\d{1,9}:\d\d?(?:[.,]\d+|:\d{3})?"
_TIMINGS = [
    re.compile(pattern.replace("TIME", _TIME))
    for pattern in (
        r"(?P<start>TIME)\s*-->\s*(?P<end>TIME)(?:\s.*)?",
        r"\[(?P<start>TIME) --?> (?P<end>TIME)\](?P<text>.*)",  # What Whisper prints.
        r"\[(?P<start>[\d.]+)s -> (?P<end>[\d.]+)s\](?P<text>.*)",  # And faster-whisper.
        r"(?P<start>\d+:\d\d:\d\d\.\d+),(?P<end>\d+:\d\d:\d\d\.\d+)",  # SubViewer, from Meet.
    )
]
_HEADINGS = [
    re.compile(pattern.replace("TIME", r"(?P<start>(?:\d\d?:)?\d\d?:\d\d(?:\.\d+)?)"))
    for pattern in (
        r"\[(?P<speaker>.{1,80})\] TIME",  # Zoom's saved captions.
        r"(?P<speaker>[^:\t]{1,80}?)\s{2,}TIME",  # Teams' document, as text.
        r"(?P<speaker>[^:\t,;\[]{1,80}) (?=\d\d:\d\d:)TIME",  # A name and the time of day.
        r"(?P<speaker>[^:\t]{1,80}?) [(\[]TIME[)\]]:?(?P<text>.*)",
        r"[(\[]?TIME[)\]]?(?P<text>\s+(?![\s\d]*:\d).*|)",
    )
]
_NOT_SPOKEN = re.compile(r"(?:NOTE|STYLE|REGION)(?:\s|$)")
_NOTICE = re.compile(r".{1,80} (?:started|stopped) transcription")  # Teams' own words.
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_TAG = re.compile(r"</?(?:[civbu]|lang|ruby|rt|font)(?:[.\s][^<>]*)?>|<[\d:.]+>|\{\\an?\d+\}")
_COLUMNS = ["line", "start", "end", "speaker", "text"]
_LETTERS_A_SECOND, _SHORTEST_TURN, _LONGEST_TURN = 10, 1, 120
_DAY = 86400


def are_captions(lines: list[str]) -> bool:
    lines = [line.strip() for line in lines]
    timed = any(map(_timing, lines))
    return timed or sum(map(bool, map(_heading_of(lines).fullmatch, lines))) > 1


def read_captions(path: Path) -> pd.DataFrame:
    """start, end, speaker, text. Names that are part of the text stay there, as do its lines."""
    lines = [line.strip() for line in read_text(path).split("\n")]
    has_ends = any(_timing(line) or _is_timing(line) for line in lines)
    cues = pd.DataFrame(_cues(lines) if has_ends else _turns(lines), columns=_COLUMNS)
    cues = cues.astype(str).astype({"line": int}).set_index("line")
    cues = cues.assign(start=seconds_of(cues["start"]), end=seconds_of(cues["end"]))
    cues.attrs = {"source": str(path), "time_unit": "s"}
    if not has_ends:
        return _with_ends(cues)
    untimed = cues[["start", "end"]].isna().any(axis=1)
    return leave_out(cues, untimed, "expected times like 00:01:02.500 --> 00:01:04.000")


def _timing(line: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.fullmatch(line) for pattern in _TIMINGS)), None)


def _is_timing(line: str) -> bool:
    """Whether it was meant as one, however damaged."""
    return bool(re.match(r"-?[\d:.,]{4,}\s*-+>|\S+\s*-->\s*\d+:\d", line))


def _cues(lines: list[str]) -> list[tuple]:
    heads = [index for index, line in enumerate(lines) if _timing(line) or _is_timing(line)]
    rows = []
    for head, following in zip(heads, [*heads[1:], len(lines)]):
        parts = timing.groupdict() if (timing := _timing(lines[head])) else {}
        body = lines[head + 1 : following]
        # The line above the next cue's times is that cue's id, if it stands alone.
        if following < len(lines) and len(body) > 1 and (not body[-2] or body[-1].isdecimal()):
            body.pop()
        first, *more = "\n".join([parts.get("text", ""), *body]).split("\n\n")
        said = "\n".join([first, *(one for one in more if not _NOT_SPOKEN.match(one.lstrip()))])
        before, *voiced = _VOICE.split(said)
        turns = [("", before)] * (bool(_plain(before).strip("->\n ")) or not voiced)
        for speaker, text in turns + list(zip(voiced[::2], voiced[1::2])):
            times = parts.get("start", ""), parts.get("end", "")
            rows.append((head + 1, *times, _plain(speaker), _plain(text)))
    return rows


def _plain(text: str) -> str:
    return html.unescape(_TAG.sub("", text)).strip()


def _heading_of(lines: list[str]) -> re.Pattern[str]:
    return max(_HEADINGS, key=lambda pattern: sum(map(bool, map(pattern.fullmatch, lines))))


def _turns(lines: list[str]) -> list[tuple]:
    found = enumerate(map(_heading_of(lines).fullmatch, lines))
    heads = {index: match.groupdict("") for index, match in found if match}
    rows = []
    for (head, parts), following in zip(heads.items(), [*list(heads)[1:], len(lines)]):
        body = [line for line in lines[head + 1 : following] if not _NOTICE.fullmatch(line)]
        said = "\n".join([parts.get("text", ""), *body]).strip()
        rows.append((head + 1, parts["start"], "", parts.get("speaker", "").strip(), said))
    return rows


def _with_ends(turns: pd.DataFrame) -> pd.DataFrame:
    """A turn lasts until the next begins, or as long as its words could take."""
    if turns.empty:
        return turns
    turns = leave_out(turns, turns["start"].isna(), "expected a time like 00:01:02")
    turns["start"] += _DAY * (turns["start"].diff() < -_DAY / 2).cumsum()  # Past midnight.
    starts = np.unique(turns["start"])
    if len(starts) > 1 and (apart := np.median(np.diff(starts))) > _LONGEST_TURN:
        raise InputError(
            f"{turns.attrs['source']} gives a time only every {apart:g} s, which cannot tell who "
            "speaks when; use the meeting's captions (.vtt, .srt or .sbv)"
        )
    warn(f"{turns.attrs['source']} has no end times, so they were estimated from the words")
    following = np.append(starts, np.inf)[np.searchsorted(starts, turns["start"], "right")]
    lasts = (turns["text"].str.len() / _LETTERS_A_SECOND).clip(_SHORTEST_TURN)
    return turns.assign(end=np.minimum(turns["start"] + lasts, following))
