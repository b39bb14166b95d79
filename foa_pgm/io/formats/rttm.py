"""Who speaks when, in NIST's RTTM."""

import math
from pathlib import Path

import pandas as pd

from foa_pgm.data.tables import leave_out
from foa_pgm.errors import InputError

from ..files import PathLike, read_text
from .several import one_recording

_FORM = "SPEAKER recording 1 onset duration <NA> <NA> name <NA> <NA>"


def read_rttm(path: PathLike, recording: str | None = None) -> pd.DataFrame:
    """Turns as start, end, speaker. `recording` picks one where the file covers several."""
    path, turns = Path(path), []
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        fields = line.split()
        if fields and fields[0].upper() == "SPEAKER":
            turns.append((number, *_turn(fields)))
    if not turns:
        raise InputError(f"{path} has no speaker turns; each line should read: {_FORM}")
    table = pd.DataFrame(turns, columns=["line", "recording", "start", "end", "speaker"])
    table = table.set_index("line")
    table.attrs["source"] = str(path)
    table = leave_out(table, table["end"].isna(), f"expected, with no spaces inside names: {_FORM}")
    return one_recording(table, table["recording"], recording, "speech").drop(columns="recording")


def _turn(fields: list[str]) -> tuple[str, float, float, str]:
    """A line that makes no sense has no times."""
    try:
        onset, duration = (float(field.replace(",", ".")) for field in fields[3:5])
    except ValueError:
        onset = duration = math.nan
    # A space in either name shifts the later fields.
    whole = 8 <= len(fields) <= 10 and not any(_is_word(f) for f in fields[2:3] + fields[8:9])
    if not (whole and math.isfinite(onset) and 0 <= duration < math.inf):
        return "", math.nan, math.nan, ""
    return fields[1], onset, onset + duration, fields[7]


def _is_word(field: str) -> bool:
    return field.isalpha() and field not in ("A", "B", "NA")


def rttm_text(speech: pd.DataFrame, recording: str) -> str:
    for name in (recording, *speech["speaker"].unique()):
        if len(name.split()) != 1:
            raise InputError(
                f"RTTM cannot hold the name {name!r}, as a space would shift its fields"
            )
    return "".join(
        f"SPEAKER {recording} 1 {start:.3f} {end - start:.3f} <NA> <NA> {speaker} <NA> <NA>\n"
        for start, end, speaker in speech[["start", "end", "speaker"]].to_numpy()
    )
