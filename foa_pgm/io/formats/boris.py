"""BORIS's exports of events: aggregated, with a row for each, or tabular, with START and STOP."""

import re

import pandas as pd

from foa_pgm.errors import InputError, warn

from ..sources import SpanSource
from .csv_file import read_table
from .records import Header
from .several import one_recording
from .tier_choice import ABOUT_GAZE, ABOUT_SPEECH
from .tiers import as_tiers

BORIS = ("Subject", "Behavior")
_MODIFIERS = ["Modifier #1", "Modifier 1", "Modifiers"]  # As its versions name them.
_WORDS = [*BORIS, *_MODIFIERS, "Observation id", "Behavioral category", "Behavior type", "Status"]
_TIMES = ["Start", "Stop", "Time", "Time offset"]
_LOOKS_AT = re.compile(r"^(?:gaz(?:e|es|ing)|look(?:s|ing)?)[ _:-]+(?:(?:at|to)[ _-]+)?", re.I)


def read_boris(source: SpanSource, header: Header) -> pd.DataFrame:
    """A table of tiers. The target of a look is its modifier, or else the behaviour itself."""
    path, is_tabular = source.path, bool(header.lacks(["Start"]))
    required = [*BORIS, *(["Time"] if is_tabular else ["Start", "Stop"])]
    events = read_table(path, required, _WORDS + _TIMES, text=_WORDS, times=_TIMES, others="ignore")
    events = events.reindex(columns=_WORDS + _TIMES).astype(dict.fromkeys(_WORDS, object))
    events = events.fillna(dict.fromkeys(_WORDS, "")).astype(dict.fromkeys(_WORDS, str))
    events = one_recording(events, events["Observation id"], source.recording, "labels")
    modifiers = ("".join(own).partition("|")[0] for own in events[_MODIFIERS].to_numpy())
    events = events.assign(modifier=["" if one == "None" else one for one in modifiers])
    events = _paired(events) if is_tabular else events[events["Start"] != events["Stop"]]
    if events.empty:
        raise InputError(f"{path} has no state events; in BORIS, a look must have a start and stop")
    if (offset := events["Time offset"].fillna(0).iloc[0]) and not source.offset:
        warn(
            f"{path}: BORIS added its time offset of {offset:g} s. If the poses are on the "
            f"video's clock, give --set labels.offset={-offset:g}"
        )

    modified = set(events.loc[events["modifier"] != "", "Behavior"])
    rows = []
    for _, event in events.iterrows():
        behaviour, category = event["Behavior"], event["Behavioral category"]
        if behaviour in modified or (ABOUT_SPEECH.search(behaviour) and not _is_look(event)):
            kind, text = behaviour, event["modifier"]
        elif _is_look(event):
            kind, text = "gaze", _LOOKS_AT.sub("", behaviour)
        else:
            kind, text = category * bool(ABOUT_SPEECH.search(category)), behaviour
        who = event["Subject"] or "No focal subject"
        rows.append((f"{who} {kind}".strip(), who, event["Start"], event["Stop"], text))
    return as_tiers(rows, index=events.index)


def _is_look(event: pd.Series) -> bool:
    return bool(ABOUT_GAZE.search(f"{event['Behavior']} {event['Behavioral category']}"))


def _paired(events: pd.DataFrame) -> pd.DataFrame:
    """Each START with its STOP. One that has none gets no end, and so is reported."""
    status = (events["Behavior type"] + events["Status"]).str.upper()
    events = events.assign(status=status)[status.isin(["START", "STOP"])]
    events = events.sort_values("Time", kind="stable")
    alike = events.groupby([*BORIS, "modifier"])
    stop = alike["Time"].shift(-1).where(alike["status"].shift(-1) == "STOP")
    is_start = events["status"] == "START"
    is_lone_stop = ~is_start & (alike["status"].shift() != "START")
    events = events.assign(Start=events["Time"].where(is_start), Stop=stop)
    return events[is_start | is_lone_stop]
