"""Measures that a coded random sample corrects, and that hold even where the model is wrong."""

from .contrasts import contrast
from .needs import PRECISION, needs
from .plan import draw_sample
from .table import estimate

__all__ = ["PRECISION", "contrast", "draw_sample", "estimate", "needs"]
