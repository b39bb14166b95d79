"""Praat's TextGrid: long, short or chronological.

praatio drops minus signs and refuses tiers that share a name, so it only writes them.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import xarray as xr
from praatio import textgrid

from foa_pgm.data.meeting import edges_of
from foa_pgm.errors import InputError

from ..files import check_size
from .tiers import as_tiers, tier_names, tiers_of

# Praat reads only quoted texts and free-standing numbers; all else, and what follows !, is comment.
_TOKEN = re.compile(r'"((?:[^"]|"")*+)"|(?<![^\s=])([-+]?\.?\d\S*)|!.*')


def read_textgrid(path: Path) -> pd.DataFrame:
    """A table of tiers, without those of points."""
    from bs4.dammit import UnicodeDammit  # Slow to import.

    check_size(path)
    content = path.read_bytes()
    if content.startswith(b"ooBinaryFile"):
        raise InputError(
            f"{path} is a binary TextGrid; open it in Praat, and choose Save > Save as text file"
        )
    # Praat writes UTF-16 with its mark, UTF-8 or Latin-1, as its settings and the text decide.
    text = UnicodeDammit(content, user_encodings=["utf-8", "latin-1"]).unicode_markup or ""
    tokens = _Tokens(text)
    try:
        is_chronological = "chronological" in tokens.text()
        rows = list(_chronological(tokens) if is_chronological else _tier_by_tier(tokens))
    except ValueError as error:
        raise InputError(f"{path} is not a whole TextGrid ({error}); save it from Praat") from None
    return as_tiers([row for row in rows if row[-1]], dict.fromkeys(tokens.names, ""))


class _Tokens:
    """A file's texts and numbers, taken one at a time, and the tiers' names so far."""

    def __init__(self, text: str) -> None:
        self._text, self.names = text, list[str]()
        self.left = [match for match in _TOKEN.finditer(text) if match.lastindex][::-1]

    def text(self) -> str:
        return " ".join(self._next(1, "a text").replace('""', '"').splitlines()).strip()

    def number(self) -> float:
        return float(self._next(2, "a number").replace(",", "."))

    def count(self) -> int:
        return int(self._next(2, "a count"))

    def tier(self) -> tuple[str, bool]:
        """Its name, numbered if another has it too, and whether it has intervals."""
        kind, stem, *_ = self.text(), self.text(), self.number(), self.number()
        self.names.append(f"{stem} ({len(self.names) + 1})" if stem in self.names else stem)
        return self.names[-1], kind == "IntervalTier"

    def entry(self, name: str, is_interval: bool) -> tuple:
        """A point's text is left out, as it has no length."""
        start = self.number()
        end, text = self.number() if is_interval else start, self.text()
        return name, "", start, end, text * is_interval

    def _next(self, group: int, wanted: str) -> str:
        if not self.left:
            raise ValueError("it is cut off")
        if (match := self.left.pop()).lastindex != group:
            raise ValueError(f"line {self._text.count('\n', 0, match.start()) + 1} needs {wanted}")
        return match[group]


def _tier_by_tier(tokens: _Tokens) -> Iterator[tuple]:
    if (kind := tokens.text()) != "TextGrid":
        raise ValueError(f"it holds a {kind}")
    tokens.number(), tokens.number()
    for _ in range(tokens.count()):
        tier = tokens.tier()
        yield from (tokens.entry(*tier) for _ in range(tokens.count()))
    if tokens.left:
        raise ValueError("it has more intervals than it counts")


def _chronological(tokens: _Tokens) -> Iterator[tuple]:
    tokens.number(), tokens.number()
    tiers = {number + 1: tokens.tier() for number in range(tokens.count())}
    while tokens.left:
        if (number := tokens.count()) not in tiers:
            raise ValueError(f"it has no tier {number}")
        yield tokens.entry(*tiers[number])


def write_textgrid(focus: xr.Dataset, path: Path) -> None:
    tiers, end = tiers_of(focus), float(edges_of(focus)[-1].round(3))
    # Praat counts a sound's time from zero, so negative times cannot be shown beside it.
    tiers = tiers.assign(start=tiers["start"].clip(0)).query("end > start")
    grid = textgrid.Textgrid(0, max(end, 1e-3))
    for name in dict.fromkeys([*tier_names(focus), *tiers["tier"]]):
        entries = tiers.loc[tiers["tier"] == name, ["start", "end", "text"]].to_numpy().tolist()
        grid.addTier(textgrid.IntervalTier(name, entries, 0, grid.maxTimestamp))
    grid.save(str(path), "long_textgrid", includeBlankSpaces=True)
