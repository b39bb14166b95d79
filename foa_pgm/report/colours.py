"""One colour for each candidate, the same in every picture."""

import numpy as np
from numpy.typing import NDArray

from foa_pgm.scene.scene import UNFOCUSED

# Okabe and Ito's colours, which readers with colour blindness can tell apart. No larger set can be
# told apart by everyone, so beyond these they repeat, darker and then lighter.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#f0e442", "#56b4e9", "#e69f00", "#6b4c2a"]
_SHADES = (
    (1, 0),
    (0.5, 0),
    (0.45, 0.55),
    (0.75, 0),
    (0.7, 0.3),
)  # The colour's share, and white's.


def hex_colours(candidates: list[str]) -> list[str]:
    colours = []
    for index, name in enumerate(candidates):
        turn, place = divmod(index, len(_COLOURS))
        share, white = _SHADES[turn % len(_SHADES)]
        mixed = bytes(
            round(share * part + 255 * white) for part in bytes.fromhex(_COLOURS[place][1:])
        )
        colours.append("#d0d0d0" if name == UNFOCUSED else f"#{mixed.hex()}")
    return colours


def candidate_colours(candidates: list[str]) -> NDArray:
    """RGBA for each candidate, and last a blank for someone absent."""
    codes = [f"{colour[1:]}ff" for colour in hex_colours(candidates)] + ["00000000"]
    return np.array([list(bytes.fromhex(code)) for code in codes]) / 255
