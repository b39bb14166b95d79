"""Face detectors: YuNet, and the thesis's skin-colour detector, which needs no download."""

from pathlib import Path

from foa_pgm.errors import warn

from ..stored import locate
from ..weights import NoWeights
from .base import Detector
from .skin import SkinDetector
from .yunet import YuNet


def load_detector(name: Detector | str | Path | None = None) -> Detector:
    """`yunet`, `skin` or a skin detector's file; by default YuNet, if its weights can be had."""
    if isinstance(name, Detector):
        return name
    if name not in (None, "yunet"):
        return SkinDetector.load(locate(name, ["skin"], also=["yunet"]))
    try:
        return YuNet()
    except NoWeights as error:
        if name:
            raise
        warn(f"using the built-in skin-colour detector, which is less reliable: {error}")
        fallback = load_detector("skin")
        fallback.stands_in = True
        return fallback
