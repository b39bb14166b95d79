"""What ELAN and Praat files have in common: tiers of spans, and a coder's corrections to ours.

A table of tiers has `tier`, `participant`, `start`, `end` and `text`. One that we wrote has a tier
for each person, a copy of each as it was decoded, and the tiers CONFIRMED and DOUBTFUL.
"""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from foa_pgm.data.focus import doubtful_stretches, glances
from foa_pgm.data.tables import source
from foa_pgm.data.timeline import covered, middles, values_at
from foa_pgm.errors import InputError, suggest
from foa_pgm.scene.scene import name_key, named_in

COLUMNS = ["tier", "participant", "start", "end", "text"]
CONFIRMED, DOUBTFUL, AS_DECODED = "confirmed", "check first", "as decoded: "
_ABOUT_GAZE = re.compile(r"gaze|focus|look|attention|foa|blick|regard", re.IGNORECASE)
_ABOUT_SPEECH = re.compile(r"speech|speak|utter|words?\b|transcri|talk|\btx", re.IGNORECASE)


def tiers_of(focus: xr.Dataset) -> pd.DataFrame:
    """A focus as tiers. What was clamped is confirmed, so that it lasts through another round."""
    looks = glances(focus["target"]).rename(columns={"person": "tier", "target": "text"})
    parts = [
        looks,
        doubtful_stretches(focus).rename(columns={"person": "text"}).assign(tier=DOUBTFUL),
    ]
    if "clamped" in focus:
        held = glances(focus["clamped"].where(focus["clamped"] == "", CONFIRMED))
        parts.append(held.assign(tier=f"{CONFIRMED}: " + held["person"], text="ok"))
    parts.append(looks.assign(tier=AS_DECODED + looks["tier"]))
    return pd.concat(parts)[["tier", "start", "end", "text"]].round(3).query("end > start")


def tier_names(focus: xr.Dataset) -> list[str]:
    people = [str(name) for name in focus["person"].values]
    return [DOUBTFUL, *(name for one in people for name in (one, f"{CONFIRMED}: {one}"))]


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


def by_person(
    tiers: pd.DataFrame, stated: Mapping[str, str], people: Mapping[str, str], gaze: bool
) -> pd.DataFrame:
    """The spans of each person's tier of gaze, or else of speech, with a column `person`.

    Args:
        stated: The person of each tier, if the user said.
        people: Who is meant by each name. With none, every fitting tier is a person.
    """
    owners = dict(zip(tiers["tier"], tiers["participant"]))
    by_key = {name_key(name): name for name in owners}
    if unknown := [name for name in stated if name_key(name) not in by_key]:
        name = unknown[0]
        raise InputError(f"{source(tiers)} has no tier {name!r} in use; {suggest(name, owners)}")
    chosen = {by_key[name_key(name)]: person for name, person in stated.items()}
    if not chosen:
        wanted, other = (_ABOUT_GAZE, _ABOUT_SPEECH) if gaze else (_ABOUT_SPEECH, _ABOUT_GAZE)
        options: dict[str, list[str]] = {}
        for tier, participant in owners.items():
            key = named_in(tier, people) or named_in(participant, people)
            if key and (
                name_key(tier) == name_key(key) or wanted.search(tier) or not other.search(tier)
            ):
                options.setdefault(people[key], []).append(tier)
            elif not people and not other.search(tier):
                options.setdefault(participant or tier, []).append(tier)
        for person, names in options.items():
            names = (
                [n for n in names if wanted.search(n)]
                or [n for n in names if name_key(n) == name_key(person)]
                or names
            )
            chosen |= dict.fromkeys(names, person)
    kind = "labels" if gaze else "speech"
    if not chosen or (not stated and len(set(chosen.values())) < len(chosen)):
        raise InputError(
            f"{source(tiers)}: cannot tell which tier holds whose {'gaze' if gaze else kind}. "
            f"Its tiers are: {', '.join(owners) or 'none'}. "
            f"Say so in sources.yaml, or with --set {kind}.tiers.TIER=PERSON"
        )
    return tiers.assign(person=tiers["tier"].map(chosen)).dropna(subset="person")
