"""One colour for each candidate, the same in every picture."""

import matplotlib as mpl
import matplotlib.colors
import numpy as np
from numpy.typing import NDArray

from ..scene import UNFOCUSED

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#f0e442", "#56b4e9", "#e69f00", "#6b4c2a"]


def candidate_colours(candidates: list[str]) -> NDArray:
    """RGBA for each candidate, and last a blank for someone absent."""
    few = len(candidates) <= len(_COLOURS) + 1
    palette = _COLOURS if few else mpl.colormaps["turbo"](np.arange(len(candidates)) * 0.618 % 1)
    colours = [
        "#d0d0d0" if name == UNFOCUSED else palette[i % len(palette)]
        for i, name in enumerate(candidates)
    ]
    return mpl.colors.to_rgba_array([*colours, "none"])
