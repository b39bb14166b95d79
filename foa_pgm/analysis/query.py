"""The meeting as an index (Stiefelhagen, 1.1): find stretches by who spoke, to whom, and looks."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.data.focus import LABELS, as_focus
from foa_pgm.data.meeting import edges_of, in_room, observed, utterances
from foa_pgm.data.timeline import frame_of, runs_of
from foa_pgm.errors import InputError
from foa_pgm.scene.scene import name_key, spelled

from .addressees import GROUP, addressees
from .measures import described

EVERYONE, ANYONE = "everyone", "anyone"


def query(
    focus: xr.Dataset,
    *,
    speaker: str | None = None,
    to: str | None = None,
    about: str | None = None,
    looking: Mapping[str, str] | None = None,
    min_seconds: float = 0,
) -> pd.DataFrame:
    """The utterances that fit all that is given; or with only `looking`, the stretches.

    Args:
        to: A person, or `group`.
        about: Words that are said, in any letter case. A word may go on: `button` finds `buttons`.
        looking: A target for each of some people, `everyone` or `anyone`. It must hold for most of
            an utterance. Nobody counts as looking while they have no pose.
    """
    focus = as_focus(focus)
    edges, holds = edges_of(focus), _looking(focus, looking or {})
    if speaker is None and to is None and about is None:
        if not looking:
            raise InputError(
                "say what to find: a speaker, an addressee, a word, or who looks where"
            )
        found = pd.DataFrame(edges[runs_of(holds)])
        found.columns = ["start", "end"]
    else:
        found = _spoken(focus, speaker, to, about)
        so_far = np.append(0, holds.cumsum())
        first, last = (frame_of(found[end].to_numpy(), edges) for end in ("start", "end"))
        found = found[so_far[last + 1] - so_far[first] > (last + 1 - first) / 2]
    found = found[found["end"] - found["start"] >= min_seconds - 1e-6]
    return described(found.reset_index(drop=True), focus)


def _spoken(
    focus: xr.Dataset, speaker: str | None, to: str | None, about: str | None
) -> pd.DataFrame:
    said, name = utterances(focus), focus.attrs.get("name")
    if said.empty:
        raise InputError(f"{name} has no speech; add a diarization or a transcript")
    if about is not None and (said["text"] == "").all():
        raise InputError(f"{name}'s speech has no words; give a transcript, such as speech.vtt")
    named = addressees(focus) if "speaking" in focus else said[:0].assign(addressee="")
    found = pd.concat([named, said.drop(named.index)]).sort_index().fillna({"addressee": ""})
    candidates = list(focus["candidate"].values)
    if speaker is not None:
        found = found[found["speaker"] == spelled(speaker, candidates)]
    if to is not None:
        found = found[found["addressee"] == spelled(to, [*candidates, GROUP])]
    if about is not None:
        # Scripts that put no spaces between words have no word starts to look for.
        pattern = re.compile(r"(?<![a-z0-9à-ÿ])" + re.escape(name_key(about)))
        found = found[np.array([bool(pattern.search(name_key(t))) for t in found["text"]], bool)]
    return found


def _looking(focus: xr.Dataset, looking: Mapping[str, str]) -> NDArray:
    people, holds = list(focus["person"].values), np.ones(focus.sizes["time"], bool)
    known = focus.attrs.get("method") == LABELS or observed(focus)
    for who, what in looking.items():
        who = spelled(who, [EVERYONE, ANYONE, *people])
        target = spelled(what, list(focus["candidate"].values))
        looks = (focus["target"].values == target) & known
        if who in people:
            holds &= looks[:, people.index(who)]
            continue
        holds &= looks.any(1)
        if who == EVERYONE:
            holds &= (looks | ~in_room(focus) | (np.array(people) == target)).all(1)
    return holds.astype(int)
