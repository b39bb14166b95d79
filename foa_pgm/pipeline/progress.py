"""How a job tells its caller what it is doing."""

from collections.abc import Callable

# Called with a note, and the share of the current stage that is done.
type Progress = Callable[[str, float], None]


def ignore(*told: object) -> None:
    """The callback for a caller who gave none."""
