"""Users' names in Matplotlib's pictures, whatever their script."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from functools import cache

import matplotlib as mpl
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from noto_cjk_sans_jp_regular import FONT_PATH  # It has Chinese and Korean too.


def lettering(names: Iterable[str]) -> AbstractContextManager:
    """Text made within this has a font for each letter of `names`, and `$` is only a letter."""
    families = list(mpl.rcParams["font.family"])
    if lacking := _lacking(set("".join(names)), findfont(FontProperties())):
        for family, file in _other_fonts():
            if lacking and (rest := _lacking(lacking, file)) != lacking:
                families, lacking = [*families, family], rest
    return mpl.rc_context({"text.parse_math": False, "font.family": families})


def _lacking(letters: set[str], file: str) -> set[str]:
    with suppress(OSError, RuntimeError):  # The font may have been removed since it was listed.
        font = get_font(file)
        return {letter for letter in letters if not font.get_char_index(ord(letter))}
    return letters


@cache
def _other_fonts() -> list[tuple[str, str]]:
    """The machine's own, and one that makes sure of the commonest gap."""
    fontManager.addfont(str(FONT_PATH))
    fonts = [one for one in fontManager.ttflist if one.style == "normal" and one.weight == 400]
    # That one draws a box for every letter.
    return [(one.name, one.fname) for one in fonts if "resort" not in one.name.lower()]
