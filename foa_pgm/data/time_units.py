"""Times that cannot be seconds. A table with `attrs["time_unit"]` has said what they are."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from foa_pgm.errors import InputError, warn

from .tables import source

_LONGEST_SPAN = 240  # Seconds that a typical look or turn cannot reach.
_LONGEST_WHOLE_SPAN = 10  # The same, if each lasts a whole number of them.
_LONGEST_SLIDE, _HOURS = 1800, 7200
_LONGEST_LETTER = 20  # Seconds for each character of a transcript.
_OVERSHOOT = 3  # Times the meeting's length.
_FASTEST_RATE = 150  # Frames a second.
_SOME_SAMPLES, _MANY_SAMPLES = 100, 1000


def check_spans(spans: pd.DataFrame, kind: str, length: float | None = None) -> None:
    """Refuse looks or turns that are far too long, and run far beyond a meeting of `length`."""
    if "time_unit" in spans.attrs or spans["start"].nunique() < 2:
        return
    typical, reach = _durations(spans).median(), _reach(spans)
    if length is None:
        is_wrong = typical > _LONGEST_SPAN and reach > _HOURS and _are_whole(_durations(spans))
    else:
        is_wrong = reach > _OVERSHOOT * length and _look_counted(spans)
    if is_wrong:
        in_ms = length is None or typical > _LONGEST_SPAN or reach > _FASTEST_RATE * length
        raise InputError(
            f"{source(spans)} runs to {spans['end'].max():g} s, and a typical span lasts "
            f"{typical:g} s{f', in a meeting of {length:g} s' if length else ''}. "
            + _remedy(kind, in_ms)
        )


def check_changes(slides: pd.DataFrame, length: float) -> None:
    times = slides["time"].sort_values()
    typical, reach = times.diff().median(), times.max() - times.min()
    if "time_unit" not in slides.attrs and typical > _LONGEST_SLIDE and reach > _OVERSHOOT * length:
        raise InputError(
            f"{source(slides)}: a typical slide lasts {typical:g} s, in a meeting of {length:g} s. "
            + _remedy("slides", in_ms=True)
        )


def check_samples(samples: pd.DataFrame, kind: str, others: Sequence[pd.DataFrame]) -> None:
    """Whole times may be frame numbers, or one sample a second. `others` are spans that may tell.

    Heads move too differently from one another for their speed to settle it.
    """
    times = np.unique(samples["time"].dropna())
    if "time_unit" in samples.attrs or len(times) < _SOME_SAMPLES or not _are_whole(np.diff(times)):
        return
    shares = [_reach(one) / np.ptp(times) for one in others if not _look_counted(one)]
    if any(0.75 < share < 1.25 for share in shares):
        return
    message = (
        f"{source(samples)}: time counts in whole numbers from {times[0]:g} to {times[-1]:g}, "
        f"which would be {np.ptp(times) / 60:.0f} minutes. "
        + _remedy(kind, in_ms=bool(np.median(np.diff(times)) > 3))
    )
    if len(times) >= _MANY_SAMPLES or (shares and max(shares) < 1 / _OVERSHOOT):
        raise InputError(message)
    warn(message)


def spoken_in_ms(speech: pd.DataFrame) -> bool:
    """Whisper's tables are in milliseconds and do not say so; but nobody speaks that slowly."""
    if "time_unit" in speech.attrs or "text" not in speech or speech.empty:
        return False
    letters, durations = speech["text"].str.len(), _durations(speech)
    pace = (durations / letters.where(letters > 0)).dropna()
    is_slow = len(pace) > 0 and pace.median() > _LONGEST_LETTER
    return is_slow and durations.median() > _LONGEST_SPAN and _are_whole(durations)


def _remedy(kind: str, in_ms: bool) -> str:
    unit = "milliseconds" if in_ms else "frame numbers"
    setting = "ms" if in_ms else f"frames --set {kind}.rate=25, at the true rate"
    return (
        f"If its times are {unit}, give --set {kind}.time_unit={setting}; "
        f"if they are seconds, --set {kind}.time_unit=s"
    )


def _look_counted(spans: pd.DataFrame) -> bool:
    """Whether the spans look as if they were counted in frames or milliseconds."""
    durations = _durations(spans)
    longest = _LONGEST_WHOLE_SPAN if _are_whole(durations) else _LONGEST_SPAN
    return "time_unit" not in spans.attrs and len(durations) > 0 and durations.median() >= longest


def _durations(spans: pd.DataFrame) -> pd.Series:
    return (spans["end"] - spans["start"]).dropna()


def _reach(spans: pd.DataFrame) -> float:
    return spans["end"].max() - spans["start"].min()


def _are_whole(numbers: pd.Series | np.ndarray) -> bool:
    return bool(np.allclose(numbers, np.round(numbers), rtol=0, atol=1e-4))
