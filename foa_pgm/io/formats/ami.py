"""The AMI corpus's own annotations. A person is named after their seat's camera: P1 to P4."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

import pandas as pd

from foa_pgm.errors import InputError, suggest
from foa_pgm.scene.scene import UNFOCUSED

from .xml_file import read_xml

_INDEX = Path("corpusResources", "meetings.xml")
_PLACES = {"slide-screen": "screen"}


def corpus_of(path: Path) -> Path | None:
    """The corpus's folder, if `path` is that or a file of it."""
    folders = [path] if path.is_dir() else path.resolve().parents[:2]
    return next((folder for folder in folders if (folder / _INDEX).is_file()), None)


def read_ami(path: Path, recording: str | None, gaze: bool) -> pd.DataFrame:
    """Everyone's labels, or else their speech. Any one file of a meeting names that meeting."""
    corpus = corpus_of(path)
    if corpus is None:
        raise InputError(f"{path} needs the rest of the AMI corpus's folder, with {_INDEX}")
    recording = path.name.partition(".")[0] if path.is_file() else recording
    meetings = {one.get("observation", ""): one for one in read_xml(corpus / _INDEX)}
    if recording not in meetings:
        advice = suggest(recording or "", list(meetings)[:5])
        raise InputError(f"{corpus} has no meeting {recording!r}; as its `recording`, {advice}")
    try:
        # An agent's letter is not its seat.
        speakers = meetings[recording].iter("speaker")
        seats = {one.attrib["nxt_agent"]: f"P{one.attrib['camera'][-1]}" for one in speakers}
        spans: list[tuple] = []
        for agent in sorted(seats):
            own = corpus, f"{recording}.{agent}", seats[agent]
            spans += _looks(*own, seats) if gaze else _turns(*own)
        columns = ["start", "end", "person", "target"] if gaze else ["start", "end", "speaker"]
        table = pd.DataFrame(spans, columns=columns).astype({"start": float, "end": float})
        # Some files close with a span that runs back to the meeting's stated length.
        return table[table["end"] > table["start"]]
    except InputError:
        raise
    except (KeyError, ValueError, IndexError) as error:
        raise InputError(f"{path}: {recording} is not in AMI's form (at {error})") from None


def _looks(corpus: Path, stem: str, person: str, seats: dict[str, str]) -> Iterator[tuple]:
    moves = corpus / "movement" / f"{stem}.movement.xml"
    hidden = read_xml(moves).findall("movement[@type='off_camera']") if moves.is_file() else []
    for look in read_xml(corpus / "focus" / f"{stem}.foa.xml").iter("foa"):
        (start, end), target = _span(look), UNFOCUSED
        if look.get("type") == "person":
            target = seats[look.attrib["nxt_agent"]]
        elif look.get("type") == "place":
            target = _PLACES.get(look.attrib["place"], look.attrib["place"])
        elif any(left < (start + end) / 2 < back for left, back in map(_span, hidden)):
            continue  # The coder could not see them, which is not a look away.
        if target != person:
            yield start, end, person, target


def _turns(corpus: Path, stem: str, person: str) -> Iterator[tuple]:
    for turn in read_xml(corpus / "segments" / f"{stem}.segments.xml").iter("segment"):
        yield turn.attrib["transcriber_start"], turn.attrib["transcriber_end"], person


def _span(element: Element) -> tuple[float, float]:
    return float(element.attrib["starttime"]), float(element.attrib["endtime"])
