"""Speech and labels from any file, recognised by how it begins."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from foa_pgm.data.tables import check_glances
from foa_pgm.errors import InputError
from foa_pgm.scene.scene import UNFOCUSED, name_key

from .files import PathLike
from .formats import tiers as tiering
from .formats.ami import read_ami
from .formats.csv_file import table_text
from .formats.elan import read_elan
from .formats.rttm import read_rttm, rttm_text
from .formats.textgrid import read_textgrid
from .formats.webvtt import read_webvtt
from .formats.whisperx import read_whisperx
from .mapped import read_mapped, renamed, shifted
from .sources import SpanSource

_TIERED = {"ELAN": read_elan, "TextGrid": read_textgrid}


def read_speech(
    source: SpanSource | PathLike, voices: Mapping[str, str] | None = None, recording: str = ""
) -> pd.DataFrame:
    """start, end, speaker, and `text` if there are words. Words of nobody known have speaker "".

    Args:
        voices: A scene's `voices`, by which tiers and prefixes are recognised.
        recording: The one to take, unless the source says, from a file of several.
    """
    source, voices = _declared(source), dict(voices or {})
    path, recording = source.path, source.recording or recording
    match form := _format(path):
        case "RTTM":
            table = read_rttm(path, recording)
        case "WebVTT":
            table = read_webvtt(path, {*voices, *map(name_key, source.names)})
        case "JSON":
            table = read_whisperx(path)
        case "AMI":
            table = read_ami(path, recording, gaze=False)
        case "table":
            table = read_mapped(source, ["start", "end", "speaker"], ["text"])
            table = table.fillna({"speaker": "", "text": ""}) if "text" in table else table
        case _:
            names = {name: name for name in source.names} | voices
            table = tiering.by_person(_tiers(form, path), source.tiers, names, gaze=False)
            table = table.rename(columns={"person": "speaker"})[["start", "end", "speaker", "text"]]
    table.attrs["source"] = str(path)
    if table.empty and form != "table":
        raise InputError(f"{path} has no speech in it; remove it, or check that it is whole")
    return shifted(renamed(table, "speaker", source.names), source)


def read_glances(
    source: SpanSource | PathLike, people: Sequence[str] = (), recording: str = ""
) -> pd.DataFrame:
    """start, end, person, target, from a table, ELAN, Praat or the AMI corpus.

    In a file that `foa decode` wrote, `clamped` marks what a coder changed or confirmed.

    Args:
        people: By whose names tiers are recognised.
    """
    source = _declared(source)
    match form := _format(path := source.path):
        case "AMI":
            table = read_ami(path, source.recording or recording, gaze=True)
        case "table":
            columns = ["start", "end", "person", "target"]
            table = read_mapped(source, columns, ["probability", "clamped"])
        case "ELAN" | "TextGrid":
            tiers = _tiers(form, path)
            if tiering.is_ours(tiers) and not source.tiers:
                table = tiering.corrections(tiers)
            else:
                names = {name: name for name in (*people, *(source.names if people else ()))}
                table = tiering.by_person(tiers, source.tiers, names, gaze=True).query("text != ''")
                table = table.rename(columns={"text": "target"})[
                    ["start", "end", "person", "target"]
                ]
        case _:
            raise InputError(
                f"{path} is {form}, which holds speech; labels need CSV, ELAN or Praat"
            )
    table.attrs["source"] = str(path)
    table = renamed(table, "person", source.names)
    if source.gaps == UNFOCUSED:
        table = _with_gaps(table)
    return shifted(renamed(table, "target", source.names), source)


def read_labels(source: SpanSource, people: Sequence[str], recording: str) -> pd.DataFrame:
    """As `read_glances`, without what a model said and no coder touched."""
    table = read_glances(source, people, recording)
    if (touched := coder_touched(table, source)) is None:
        return table
    if touched.empty:
        raise InputError(
            f"{source.path} is as it was decoded, so it has no labels. Correct some spans, "
            f"or mark them in a tier `{tiering.CONFIRMED}`, and save it"
        )
    return touched


def coder_touched(glances: pd.DataFrame, source: SpanSource) -> pd.DataFrame | None:
    """What a coder changed or confirmed in our ELAN or Praat file; None for any other file."""
    is_ours = "clamped" in glances and _format(source.path) in _TIERED
    return glances[glances["clamped"]] if is_ours else None


def speech_file(speech: pd.DataFrame, recording: str) -> tuple[str, str]:
    """A file's name and text: RTTM, unless that would lose words or names."""
    if "text" in speech or any(len(name.split()) != 1 for name in speech["speaker"].unique()):
        return "speech.csv", table_text(speech.round(3))
    return "speech.rttm", rttm_text(speech, recording)


def _declared(source: SpanSource | PathLike) -> SpanSource:
    return source if isinstance(source, SpanSource) else SpanSource(file=Path(source))


def _format(path: Path) -> str:
    if path.is_dir():
        return "AMI"
    try:
        with path.open("rb") as file:
            start = file.read(4096).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None
    if start.startswith(b"<"):
        return "AMI" if b"nite:root" in start else "ELAN"
    marks = {b"WEBVTT": "WebVTT", b"{": "JSON", b'File type = "ooText': "TextGrid"}
    found = next((form for mark, form in marks.items() if start.startswith(mark)), None)
    records = any(
        line.split()[:1] in ([b"SPEAKER"], [b"SPKR-INFO"]) and len(line.split()) > 7
        for line in start.splitlines()
    )
    by_name = {".rttm": "RTTM", ".vtt": "WebVTT", ".srt": "WebVTT"}.get(
        path.suffix.lower(), "table"
    )
    return found or ("RTTM" if records else by_name)


def _tiers(form: str, path: Path) -> pd.DataFrame:
    tiers = _TIERED[form](path).reset_index(drop=True)
    tiers.attrs["source"] = str(path)
    return tiers.set_axis(pd.RangeIndex(1, len(tiers) + 1, name="annotation"))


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
