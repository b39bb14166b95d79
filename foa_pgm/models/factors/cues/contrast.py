"""From a belief to evidence for the graph."""

from foa_pgm.networks.layers import Values

from .windows import Window

_AROUND = 4.0  # Seconds.
_FLOOR = 0.02  # So that what is never believed gains nothing by being rare.


def as_evidence(window: Window, belief: Values, contrast: float) -> Values:
    """The log belief, less a share of what is believed around it.

    The chain adds up neighbouring frames, and would otherwise count the context that they share
    over and over, which drowns short glances.
    """
    around = window.means(belief)(-_AROUND, _AROUND)
    return window.xp.log(belief.clip(1e-6)) - contrast * window.xp.log(around + _FLOOR)
