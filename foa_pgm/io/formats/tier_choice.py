"""Which tier holds whose gaze, and whose speech."""

import re
from collections.abc import Mapping

import pandas as pd

from foa_pgm.data.tables import source
from foa_pgm.errors import InputError, suggest, warn
from foa_pgm.scene.scene import name_key, named_in

ABOUT_GAZE = re.compile(r"gaz[ei]|focus|look|attention|foa|blick|regard", re.IGNORECASE)
ABOUT_SPEECH = re.compile(r"speech|speak|utter|words?\b|transcri|talk|\btx", re.IGNORECASE)
_ABOUT_OTHER = re.compile(
    r"\b(?:gest|hands?\b|nod|postur|smil|laugh|blink|translat|gloss|notes?\b|comment|remark|"
    r"phon|syll|acts?\b|address|emotion|certain|confiden)"
)
_CAMEL = re.compile(r"(?<=[a-z\d])(?=[A-Z])")  # Where the words of AnnGaze meet.
# What Praat's detectors and the forced aligners write where nobody speaks, or somebody does.
_SILENCE = r"sil|sp|<sil>|<p:?>|<eps>|[#_-]|[(\[<](?:silence|pause)[)\]>]|non-?speech"
_QUIET, _LOUD = ("silent", "silence", "pause"), ("sounding", "speech", "sound")
_REGULAR = 0.2  # The share of a tier from which such a word is a mark, and not something said.


def by_person(
    tiers: pd.DataFrame, stated: Mapping[str, str], people: Mapping[str, str], gaze: bool
) -> pd.DataFrame:
    """The spans of each person's tier of gaze, or else of speech, with a column `person`.

    Args:
        stated: The person of each tier, if the user said.
        people: Who is meant by each name. With none, every fitting tier is a person.
    """
    owners = tiers.attrs["tiers"]
    by_key = {name_key(name): name for name in owners}
    if unknown := [name for name in stated if name_key(name) not in by_key]:
        name = unknown[0]
        raise InputError(f"{source(tiers)} has no tier {name!r}; {suggest(name, owners)}")
    chosen = {by_key[name_key(name)]: person for name, person in stated.items()}
    chosen = chosen or _guessed(tiers, people, gaze)
    return tiers.assign(person=tiers["tier"].map(chosen)).dropna(subset="person")


def without_silence(turns: pd.DataFrame) -> pd.DataFrame:
    """The spans in which somebody speaks, with no text where it only says so."""
    text = turns["text"].str.lower()
    is_mark = text.groupby([turns["tier"], text]).transform("size")
    is_mark = is_mark >= _REGULAR * text.groupby(turns["tier"]).transform("size")
    silent = text.str.fullmatch(_SILENCE) | (is_mark & text.isin(_QUIET))
    turns = turns.assign(text=turns["text"].mask(is_mark & text.isin(_LOUD), ""))[~silent]
    for tier, own in turns.groupby("tier"):
        labels = own["text"].unique()
        if len(labels) == 2 < len(own) and (own["start"] == own["end"].shift())[1:].all():
            raise InputError(
                f"{source(turns)}: the tier {tier!r} is all {labels[0]!r} and {labels[1]!r}. Say "
                f"which means silence, as in --set speech.names.{labels[0]}="
            )
    return turns


def _guessed(tiers: pd.DataFrame, people: Mapping[str, str], gaze: bool) -> dict[str, str]:
    owners, in_use = tiers.attrs["tiers"], set(tiers["tier"])
    rows = [
        (tier, *_owner(tier, participant, people, gaze)) for tier, participant in owners.items()
    ]
    table = pd.DataFrame(rows, columns=["tier", "person", "topic"], dtype=object)
    table["rank"] = [_rank(topic, gaze) for topic in table["topic"]]
    table["used"] = table["tier"].isin(in_use)
    table = table.dropna(subset="rank")
    strangers, table = table[table["person"] == ""], table[table["person"] != ""]

    # A kind of tier that nobody filled in is a template's. It still shows that the vague ones
    # beside it are about something else.
    best = table.groupby("person")["rank"].transform("min")
    table = table[(table["rank"] < 3) | (best == 3)]
    table = table[table.groupby("topic")["used"].transform("any").astype(bool)]
    is_best = table["rank"] == table.groupby("person")["rank"].transform("min")
    # Whoever lacks the others' best tier does not fall back on what they passed over.
    chosen = table[is_best & table["used"] & ~table["topic"].isin(table["topic"][~is_best])]

    kind = "labels" if gaze else "speech"
    remedy = f"in sources.yaml, or with --set {kind}.tiers.TIER=PERSON"
    if chosen.empty or not chosen["person"].is_unique:
        raise InputError(
            f"{source(tiers)}: cannot tell which tier holds whose {'gaze' if gaze else kind}. "
            f"Its tiers are: {', '.join(n + ' (empty)' * (n not in in_use) for n in owners)}. "
            f"Say so {remedy}"
        )
    lost = strangers[strangers["used"] & (strangers["rank"] <= (0 if gaze else 3))]["tier"]
    if len(lost):
        warn(
            f"{source(tiers)}: leaving out the tiers {', '.join(lost)}, which name nobody in the "
            f"scene. To choose otherwise, list each person's tier {remedy}"
        )
    return dict(zip(chosen["tier"], chosen["person"]))


def _owner(tier: str, participant: str, people: Mapping[str, str], gaze: bool) -> tuple[str, str]:
    """The tier's person, if any, and the other words of its name."""
    spaced = _CAMEL.sub(" ", tier)
    if people:
        name = named_in(tier, people) or named_in(spaced, people) or named_in(participant, people)
        person = people[name] if name else ""
    else:
        rest = [word for word in re.findall(r"[^\W_]+", tier) if not ABOUT_GAZE.search(word)]
        shortened = " ".join(rest) if gaze and ABOUT_GAZE.search(tier) else ""
        name = person = participant or shortened or tier
    own = {*_words(name or ""), *_words(participant)}
    words = [part for word in re.findall(r"[^\W_]+", tier) for part in _parts(word, own)]
    return person, " ".join(word for word in words if word not in own and not word.isdecimal())


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name_key(name))


def _parts(word: str, own: set[str]) -> list[str]:
    return [] if name_key(word) in own else _words(_CAMEL.sub(" ", word))


def _rank(topic: str, gaze: bool) -> int | None:
    """How well a tier's words fit, from 0; None if they name something else."""
    if _ABOUT_OTHER.search(topic):
        return None
    if ABOUT_GAZE.search(topic):
        return 0 if gaze else None
    if not topic:
        return 1
    if not ABOUT_SPEECH.search(topic):
        return 3
    # `speech_rate` is less likely to hold speech than a tier with the bare name.
    return None if gaze else 0 if all(map(ABOUT_SPEECH.search, topic.split())) else 2
