"""The results folder, which is a function of its inputs and the user's corrections.

Nothing else writes to one. See docs/results.md.
"""

from .corrections import Corrections
from .folder import ResultsFolder
from .runs import update

__all__ = ["Corrections", "ResultsFolder", "update"]
