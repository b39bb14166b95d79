"""Speech and labels from any file, recognised by how it begins."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from foa_pgm.data.tables import check_glances
from foa_pgm.data.time_units import spoken_in_ms
from foa_pgm.errors import InputError, warn
from foa_pgm.scene.scene import UNFOCUSED, name_key

from .files import PathLike
from .formats import tiers as tiering
from .formats.ami import read_ami
from .formats.boris import read_boris
from .formats.captions import read_captions
from .formats.csv_file import table_text
from .formats.datavyu import read_datavyu
from .formats.elan import read_elan
from .formats.elan_text import read_elan_text
from .formats.records import Header, find_header
from .formats.rttm import read_rttm, rttm_text
from .formats.speakers import with_speakers
from .formats.textgrid import read_textgrid
from .formats.tier_choice import by_person, without_silence
from .formats.whisper import read_whisper
from .mapped import in_seconds, read_mapped, renamed, shifted
from .sources import SpanSource
from .span_formats import format_of, has_no_times


def read_speech(
    source: SpanSource | PathLike, voices: Mapping[str, str] | None = None, recording: str = ""
) -> pd.DataFrame:
    """start, end, speaker, and `text` if there are words. Words of nobody known have speaker "".

    Args:
        voices: A scene's `voices`, by which tiers and prefixes are recognised.
        recording: The one to take, unless the source says, from a file of several.
    """
    source, voices = _declared(source, recording), dict(voices or {})
    path = source.path
    form, header = format_of(source)
    match form:
        case "RTTM":
            table = in_seconds(read_rttm(path, source.recording), source)
        case "captions":
            table = read_captions(path)
        case "JSON":
            table = read_whisper(path)
            table = table if "time_unit" in table.attrs else in_seconds(table, source)
        case "AMI":
            table = read_ami(path, source.recording, gaze=False)
        case "table":
            table = _speech_table(source)
        case _:
            names = {name: name for name, person in source.names.items() if person} | voices
            table = by_person(_tiers(form, header, source), source.tiers, names, gaze=False)
            silences = {label: None for label, person in source.names.items() if not person}
            table = without_silence(renamed(table, "text", silences))
            table = table.rename(columns={"person": "speaker"})[["start", "end", "speaker", "text"]]
    table.attrs["source"] = str(path)
    if table.empty and form != "table":
        raise InputError(f"{path} has no speech in it; remove it, or check that it is whole")
    if spoken_in_ms(table):
        table = in_seconds(table, source.model_copy(update={"time_unit": "ms"}))
    if "text" in table:
        table = with_speakers(table, {*voices, *map(name_key, source.names)})
        table["text"] = table["text"].replace(r"\s*\n\s*", " ", regex=True)
    return shifted(renamed(table, "speaker", source.names), source)


def read_glances(
    source: SpanSource | PathLike,
    people: Sequence[str] = (),
    recording: str = "",
    keep: Sequence[str] = (),
) -> pd.DataFrame:
    """start, end, person, target, from a table, ELAN, Praat, BORIS, Datavyu or the AMI corpus.

    In a file that `foa decode` wrote, `clamped` marks what a coder changed or confirmed.

    Args:
        people: By whose names tiers are recognised.
        keep: Further columns that a table may have.
    """
    source = _declared(source, recording)
    path, columns = source.path, ["start", "end", "person", "target"]
    form, header = format_of(source)
    match form:
        case "AMI":
            table = read_ami(path, source.recording, gaze=True)
        case "table":
            table = read_mapped(source, columns, [*keep, "probability", "clamped", "seen"])
        case "RTTM" | "captions" | "JSON":
            raise InputError(f"{path} holds speech; labels need a table, or a coding tool's file")
        case _:
            tiers = _tiers(form, header, source)
            if tiering.is_ours(tiers) and not source.tiers:
                table = tiering.corrections(tiers)
            else:
                names = {name: name for name in (*people, *(source.names if people else ()))}
                table = by_person(tiers, source.tiers, names, gaze=True).query("text != ''")
                table = table.rename(columns={"text": "target"})[columns]
    table.attrs["source"] = str(path)
    table = renamed(table, "person", source.names)
    if source.gaps == UNFOCUSED:
        table = _with_gaps(table)
    return shifted(renamed(table, "target", source.names), source)


def read_labels(source: SpanSource, people: Sequence[str], recording: str) -> pd.DataFrame:
    """As `read_glances`. What a model said and no coder touched is left out, unless it counts."""
    table = read_glances(source, people, recording)
    if "clamped" not in table or format_of(source)[0] == "table":
        return table
    touched, seconds = table["clamped"], table["end"] - table["start"]
    if source.untouched == "labelled":
        if not touched.all():
            warn(
                f"{source.path}: a coder changed or confirmed {seconds[touched].sum():.0f} of its "
                f"{seconds.sum():.0f} seconds. The rest is the model's answer, taken to be right"
            )
        return table.drop(columns="clamped")
    if not touched.any():
        raise InputError(
            f"{source.path} is as it was decoded, so it has no labels. Correct some spans, "
            f"or mark them in a tier `{tiering.CONFIRMED}`, and save it"
        )
    return table[touched].drop(columns="clamped")


def speech_file(speech: pd.DataFrame, recording: str) -> tuple[str, str]:
    """A file's name and text: RTTM, unless that would lose words or names."""
    if "text" in speech or any(len(name.split()) != 1 for name in speech["speaker"].unique()):
        return "speech.csv", table_text(speech.round(3))
    return "speech.rttm", rttm_text(speech, recording)


def _declared(source: SpanSource | PathLike, recording: str) -> SpanSource:
    source = source if isinstance(source, SpanSource) else SpanSource(file=Path(source))
    return source.model_copy(update={"recording": source.recording or recording})


def _speech_table(source: SpanSource) -> pd.DataFrame:
    """One with words may do without speakers."""
    header = find_header(source.path, ["start", "end"])
    if header.lacks(["start"]) and not source.columns and has_no_times(source.path):
        raise InputError(
            f"{source.path} has no times, and so cannot tell who speaks when; "
            "use captions (.vtt or .srt), JSON, or a table of start,end,speaker"
        )
    has_words = not header.lacks(["text"])
    needed = "text" if has_words or "text" in source.columns else "speaker"
    table = read_mapped(source, ["start", "end", needed], ["speaker", "text"])
    if "text" not in table:
        return table
    table = table.assign(speaker=table.get("speaker", "")).fillna({"speaker": "", "text": ""})
    return table[["start", "end", "speaker", "text"]]


def _tiers(form: str, header: Header | None, source: SpanSource) -> pd.DataFrame:
    if header is None:
        tiers = (read_elan if form == "ELAN" else read_textgrid)(source.path)
    elif form == "Datavyu":
        tiers = read_datavyu(source.path, header)
    else:
        tiers = (read_boris if form == "BORIS" else read_elan_text)(source, header)
    tiers.attrs |= {"source": str(source.path), "time_unit": "s"}
    return tiers


def _with_gaps(labels: pd.DataFrame) -> pd.DataFrame:
    """From the file's first label to its last, time without one is a look away."""
    labels = check_glances(labels, "labels")
    first, last = labels["start"].min(), labels["end"].max()
    gaps = [
        pd.DataFrame({"start": np.append(first, own["end"]), "end": np.append(own["start"], last)})
        .assign(person=person, target=UNFOCUSED)
        .query("end > start")
        for person, own in labels.groupby("person")
    ]
    filled = pd.concat([labels, *gaps])
    filled.attrs = labels.attrs
    return filled
