"""WebVTT from Teams, Zoom and WhisperX. The usual libraries drop Teams' negative times."""

import html
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from foa_pgm.errors import InputError
from foa_pgm.scene.scene import name_key

from ..files import read_text

_TIME = r"(-?)(?:(\d{1,9}):)?(\d{1,9}):(\d\d?(?:[.,]\d+)?)"
_TIMING = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}(?:\s.*)?")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_TAG = re.compile(r"</?(?:[civbu]|lang|ruby|rt)(?:[.\s][^<>]*)?>|<[\d:.]+>")
_PREFIX = re.compile(r"\[?([^:\[\]]{1,60})\]?:\s+(.*)", re.DOTALL)


def read_webvtt(path: Path, known: Collection[str] = ()) -> pd.DataFrame:
    """start, end, speaker, text. `known` holds the keys of names that surely are speakers."""
    cues: list[tuple[int, float, float, list[str]]] = []
    lines: list[str] = []
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if timing := _TIMING.fullmatch(line):
            lines = []
            cues.append(
                (number, _seconds(*timing.groups()[:4]), _seconds(*timing.groups()[4:]), lines)
            )
        elif "-->" in line and not lines:
            raise InputError(
                f"{path}, line {number}: expected times like 00:01:02.500 --> 00:01:04.000"
            )
        elif line.strip():
            lines.append(line.strip())
        else:
            lines = []

    rows = []
    for number, start, end, lines in cues:
        before, *voiced = _VOICE.split(" ".join(lines))
        said = [("", before)] * (bool(before.strip()) or not voiced)
        for speaker, text in said + list(zip(voiced[::2], voiced[1::2])):
            words = html.unescape(_TAG.sub("", text)).strip()
            rows.append((number, start, end, html.unescape(speaker).strip(), words))
    table = pd.DataFrame(rows, columns=["line", "start", "end", "speaker", "text"]).set_index(
        "line"
    )
    return table if (table["speaker"] != "").any() else _with_prefixes(table, known)


def _seconds(sign: str, hours: str | None, minutes: str, seconds: str) -> float:
    total = 3600 * int(hours or 0) + 60 * int(minutes) + float(seconds.replace(",", "."))
    return -total if sign else total


def _with_prefixes(cues: pd.DataFrame, known: Collection[str]) -> pd.DataFrame:
    """Zoom writes `Name: text`. A colon may be only speech, so a lone unknown prefix is text."""
    matches = [_PREFIX.fullmatch(text) for text in cues["text"]]
    counts = Counter(match[1].strip() for match in matches if match)
    usual = counts.total() > len(cues) / 2
    names = {n for n in counts if name_key(n) in known or (usual and (counts[n] > 1 or not known))}
    named = [match if match and match[1].strip() in names else None for match in matches]
    return cues.assign(
        speaker=[match[1].strip() if match else "" for match in named],
        text=[match[2] if match else text for match, text in zip(named, cues["text"])],
    )
