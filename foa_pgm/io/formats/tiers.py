"""What ELAN and Praat files have in common: tiers of spans, and a coder's corrections to ours.

A table of tiers has `tier`, `participant`, `start`, `end` and `text`. One that we wrote has a tier
for each person, a copy of each as it was decoded, and the tiers CONFIRMED and DOUBTFUL.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from foa_pgm.data.focus import doubtful_stretches, glances
from foa_pgm.data.tables import source
from foa_pgm.data.timeline import covered, middles, values_at
from foa_pgm.errors import InputError

COLUMNS = ["tier", "participant", "start", "end", "text"]
CONFIRMED, DOUBTFUL, AS_DECODED = "confirmed", "check first", "as decoded: "


def as_tiers(
    rows: Sequence[tuple], declared: Mapping[str, str] | None = None, index: pd.Index | None = None
) -> pd.DataFrame:
    """A table of tiers. `attrs["tiers"]` has each one's participant, and also the empty ones."""
    index = pd.RangeIndex(1, len(rows) + 1, name="annotation") if index is None else index
    tiers = pd.DataFrame(list(rows), index, COLUMNS)
    tiers = tiers.astype({"tier": str, "start": float, "end": float, "text": str})
    tiers.attrs["tiers"] = dict(declared or {}) | dict(zip(tiers["tier"], tiers["participant"]))
    return tiers


def tiers_of(focus: xr.Dataset) -> pd.DataFrame:
    """A focus as tiers. What was clamped is confirmed, so that it lasts through another round."""
    looks = glances(focus["target"]).rename(columns={"person": "tier", "target": "text"})
    parts = [
        looks,
        doubtful_stretches(focus).rename(columns={"person": "text"}).assign(tier=_doubts(focus)),
    ]
    if "clamped" in focus:
        held = glances(focus["clamped"].where(focus["clamped"] == "", CONFIRMED))
        parts.append(held.assign(tier=f"{CONFIRMED}: " + held["person"], text="ok"))
    parts.append(looks.assign(tier=AS_DECODED + looks["tier"]))
    return pd.concat(parts)[["tier", "start", "end", "text"]].round(3).query("end > start")


def tier_names(focus: xr.Dataset) -> list[str]:
    people = [str(name) for name in focus["person"].values]
    return [_doubts(focus), *(name for one in people for name in (one, f"{CONFIRMED}: {one}"))]


def _doubts(focus: xr.Dataset) -> str:
    """The name of the tier DOUBTFUL, which gives way to a person's or a target's."""
    name = DOUBTFUL
    while name in focus["candidate"].values:
        name += "!"
    return name


def is_ours(tiers: pd.DataFrame) -> bool:
    return bool(tiers["tier"].str.startswith(AS_DECODED).any())


def corrections(tiers: pd.DataFrame) -> pd.DataFrame:
    """Our own file's glances, with `clamped` true where a coder changed or confirmed them."""
    parts = []
    for copy in [name for name in tiers["tier"].unique() if name.startswith(AS_DECODED)]:
        person = copy.removeprefix(AS_DECODED)
        now, before, held = (
            tiers[tiers["tier"] == name].sort_values("start")
            for name in (person, copy, f"{CONFIRMED}: {person}")
        )
        if now.empty:
            raise InputError(f"{source(tiers)} has lost the tier {person!r}; restore its name")
        cuts = np.unique(pd.concat([now, before, held])[["start", "end"]].round(3))
        label, decoded = (values_at(rows, "text", middles(cuts)) for rows in (now, before))
        coded = (label != decoded) | covered(held["start"], held["end"], cuts)
        spans = {"start": cuts[:-1], "end": cuts[1:], "person": person, "target": label}
        parts.append(pd.DataFrame(spans | {"clamped": coded})[label != ""])
    return pd.concat(parts, ignore_index=True)
