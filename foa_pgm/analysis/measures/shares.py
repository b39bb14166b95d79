"""Measures of how time is shared out. A look that is missed or split changes them little."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from foa_pgm.scene.scene import UNFOCUSED

from .catalogue import Values
from .looks import Looks


def shares(looks: Looks) -> Iterator[Values]:
    frames, seen, spent = looks.frames, looks.seen, looks.by_target(looks.seconds)
    yield Values("looks_at", spent / seen[:, None], seen[:, None])
    others = seen.sum() - np.bincount(frames.own, seen, looks.candidates)
    yield Values("attention_received", spent.sum(0) / others, others)
    if looks.people > 1:
        yield from _together(looks)
    yield from _in_conversation(looks)
    yield Values("gaze_entropy", entropy(spent), seen)


def entropy(amounts: NDArray) -> NDArray:
    """In bits, along the last axis; NaN where there is nothing."""
    share = amounts / amounts.sum(-1, keepdims=True)
    return (share * np.log2(1 / np.where(share > 0, share, 1))).sum(-1)


def _together(looks: Looks) -> Iterator[Values]:
    frames, both = looks.frames, looks.both_seen
    for name, pairs in ("mutual_gaze", looks.mutual), ("joint_attention", looks.joint):
        seconds = looks.by_pair(*pairs, looks.seconds_together(*pairs))
        yield Values(name, (seconds + seconds.T) / both, both)

    # How many look at each candidate changes only where a look starts or ends.
    edges, place = np.unique(np.append(looks.first, looks.after), return_inverse=True)
    cell = np.tile(looks.target, 2) * len(edges) + place
    change = np.bincount(cell, np.repeat([1, -1], len(looks.target)), looks.candidates * len(edges))
    crowd = change.reshape(looks.candidates, len(edges)).cumsum(1)[:, :-1]
    watching = crowd.sum(0)
    seconds = np.diff(frames.edges[edges]) * (watching > 1)
    shared, total = ((crowd > watching / 2) @ seconds) * (frames.roles != UNFOCUSED), seconds.sum()
    yield Values("shared_attention", shared.sum() / total, total)
    yield Values("shared_attention_on", shared / total, total)


def _in_conversation(looks: Looks) -> Iterator[Values]:
    frames = looks.frames

    def share(name: str, role: str, circumstance: str | None = None) -> Values:
        seconds = looks.seconds_during(circumstance) if circumstance else looks.seconds
        total = looks.by_person(seconds)
        on_role = looks.by_person(seconds * frames.is_a(role)[looks.target])
        return Values(name, on_role / total, total)

    if frames.allowed[:, frames.roles == "person"].any():
        yield share("looks_at_people", "person")
    if frames.speaking is not None:
        yield (speaking := share("looking_while_speaking", "person", "speaking"))
        yield (listening := share("looking_while_listening", "person", "listening"))
        least = np.minimum(speaking.seconds, listening.seconds)
        yield Values("visual_dominance_ratio", speaking.values / listening.values, least)
        at_speaker = np.take_along_axis(frames.speaking, looks.path, 1) & (looks.path >= 0)
        heeded = frames.seconds @ (at_speaker & frames.during["listening"])
        yield Values("attention_to_speaker", heeded / listening.seconds, listening.seconds)
        yield share("gaze_at_turn_start", "person", "turn_start")
        yield share("gaze_at_turn_end", "person", "turn_end")
    if (frames.roles == "screen").any():
        yield share("attention_to_slides", "screen")
        if "fresh_slide" in frames.during:
            yield share("attention_to_new_slides", "screen", "fresh_slide")
