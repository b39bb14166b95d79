"""Speakers whose names are part of the text: `Ann:`, `[Ann]:`, `(Ann)`, `>> ANN:` and `- Ann:`."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

import pandas as pd

from foa_pgm.data.tables import source, without_aside
from foa_pgm.errors import warn
from foa_pgm.scene.scene import name_key

_CHANGE = re.compile(r"(?:>>+|[-–—](?![-\d]))\s*")  # Someone else speaks.
_STYLES = {
    "tagged": re.compile(r"\[([^\[\]]{1,60})\]:\s*(.*)"),
    "brackets": re.compile(r"[(\[]((?:[^()\[\]]|\([^()]*\)){0,80})[)\]]\s*(.*)"),
    "colon": re.compile(r"([^:：]{1,80}?)\s*(?::\s+|:$|：\s*|:(?=[^\W\d]))(.*)"),
}
_LONGEST_OVERLAP = 10  # Seconds.
_SOUND = re.compile(r"(?:[(\[][^()\[\]]*[)\]]\s*)+|♪.*")
_NUMBERED = re.compile(r"speaker[ _]?(\d+|\?)", re.IGNORECASE)
# Words that open a sentence or describe a sound, and so are nobody's name.
_NO_NAME = re.compile(
    r"note|first|second|third|next|finally|so|well|okay|ok|yes|no|question|answer|example|"
    r"reminder|agenda|(step|item|point|option) \w+|laughter|laugh(s|ing)|applause|music|"
    r"inaudible|crosstalk|silence|pause|cough(s|ing)|sighs|blank_audio",
    re.IGNORECASE,
)


class _Line(NamedTuple):
    """`label` may be a speaker's name, and `words` follow it."""

    whole: str
    changes: bool
    style: str = ""
    label: str = ""
    words: str = ""


def with_speakers(cues: pd.DataFrame, known: Collection[str]) -> pd.DataFrame:
    """A row for each turn of each cue. `known` holds the keys of names that surely are speakers."""
    if (cues["speaker"] != "").any():
        return cues
    parsed = _with_headings([_lines(text) for text in cues["text"]])
    names, doubted = _names(parsed, known)
    if not names:
        return cues
    if doubted:
        warn(
            f"{source(cues)}: {', '.join(map(repr, sorted(doubted)[:5]))} may be a speaker who is "
            "not in the scene, so those words are nobody's. If so, map the name with `names`"
        )
    carries, speaker, rows = _named_on_change(parsed, names), "", []
    for cue, lines in enumerate(parsed):
        speaker, turns = speaker if carries else "", list[list[str]]()
        if _is_sound(lines) and lines[0].label not in names:
            rows.append((cue, "", lines[0].whole))
            continue
        for line in lines:
            is_named = line.label in names
            if changes := is_named or line.changes or line.label in doubted:
                speaker = line.label if is_named else ""
            if changes or not turns:
                turns.append([speaker])
            turns[-1].append(line.words if is_named else line.whole)
        said = [(cue, who, " ".join(filter(None, words))) for who, *words in turns]
        rows += [row for row in said if row[2]] or said[-1:]
    return _timed(pd.DataFrame(rows, columns=["cue", "speaker", "text"]), cues)


def _timed(turns: pd.DataFrame, cues: pd.DataFrame) -> pd.DataFrame:
    """The turns of a short cue may overlap. Those of a long one share its time by their words."""
    table = cues.iloc[turns["cue"]].assign(
        speaker=turns["speaker"].to_numpy(), text=turns["text"].to_numpy()
    )
    letters = turns["text"].str.len() + 1
    said, total = (
        letters.groupby(turns["cue"]).cumsum(),
        letters.groupby(turns["cue"]).transform("sum"),
    )
    length = table["end"] - table["start"]
    shared = length.where(length > _LONGEST_OVERLAP, 0)
    return table.assign(
        start=table["start"] + shared * ((said - letters) / total).to_numpy(),
        end=table["end"] - shared * (1 - said / total).to_numpy(),
    )


def _with_headings(cues: list[list[_Line]]) -> list[list[_Line]]:
    """Teams' documents have a bare name on the first line of every cue."""
    firsts = [lines[0] for lines in cues if len(lines) > 1 and not lines[0].style]
    names = {line.whole for line in firsts}
    if not len(names) < len(firsts) == len(cues) or not all(map(_is_like_a_name, names)):
        return cues
    return [[first._replace(style="colon", label=first.whole), *rest] for first, *rest in cues]


def _lines(text: str) -> list[_Line]:
    return list(map(_line, filter(None, map(str.strip, re.split(r"\n|\s(?=>>)", text)))))


def _line(text: str) -> _Line:
    change = _CHANGE.match(text)
    text = text[change.end() :] if change else text
    for style, pattern in _STYLES.items():
        if match := pattern.fullmatch(text):
            if label := match[1].strip():
                return _Line(text, bool(change), style, label, match[2])
            return _Line(match[2], True, style)  # Meet writes () for a voice that it does not know.
    return _Line(text, bool(change))


def _names(cues: list[list[_Line]], known: Collection[str]) -> tuple[set[str], set[str]]:
    """The labels that are speakers, and those that may be."""

    def is_known(label: str) -> bool:
        keys = name_key(label), name_key(without_aside(label))
        return any(key in known for key in keys) or bool(_NUMBERED.fullmatch(label))

    names, doubted = set(), set()
    spoken = [lines for lines in cues if lines and not _is_sound(lines)]
    for style in _STYLES:
        own = [line.label for lines in spoken for line in lines if line.style == style]
        counts = Counter(filter(None, own))
        opening = [lines[0].label for lines in spoken if lines[0].style == style]
        sure, is_usual = set(filter(is_known, counts)), len(opening) > len(spoken) / 2
        likely = set(filter(_is_like_a_name, counts)) | set(opening if is_usual else ())
        likely = {label for label in likely - sure if label and not _NO_NAME.fullmatch(label)}
        opens_the_file = len(likely) > 1 and spoken[0][0].label in likely
        if sure or is_usual or opens_the_file:
            names |= sure | {label for label in likely if counts[label] > 1 or not sure}
            doubted |= set(filter(_is_like_a_name, likely))
    return names, doubted - names


def _is_sound(cue: list[_Line]) -> bool:
    return len(cue) == 1 and bool(_SOUND.fullmatch(cue[0].whole))


def _is_like_a_name(label: str) -> bool:
    words = without_aside(label).split()
    return 0 < len(words) <= 4 and not (words[0][0].islower() or words[-1][0].islower())


def _named_on_change(cues: list[list[_Line]], names: set[str]) -> bool:
    """Captioners name a speaker once, until the next. Programs name every cue that they can."""
    if any(line.style == "tagged" for lines in cues for line in lines):
        return False
    labels = [[line.label for line in lines if line.label in names] for lines in cues if lines]
    again = sum(bool(one) and one[-1:] == other[:1] for one, other in pairwise(labels))
    return 2 * again < sum(not one for one in labels)
