"""From many meetings in conditions to contrasts, wide tables and a methods paragraph."""

from .results import Study, study

__all__ = ["Study", "study"]
