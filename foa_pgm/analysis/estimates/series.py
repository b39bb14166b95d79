"""Each measure that is a share of time, as a number for each frame."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from foa_pgm.scene.scene import UNFOCUSED

from ..measures.frames import Frames

NOBODY = -1
_ON_A_ROLE = {  # The role that is looked at, and when.
    "looks_at_people": ("person", None),
    "looking_while_speaking": ("person", "speaking"),
    "looking_while_listening": ("person", "listening"),
    "gaze_at_turn_start": ("person", "turn_start"),
    "gaze_at_turn_end": ("person", "turn_end"),
    "attention_to_slides": ("screen", None),
    "attention_to_new_slides": ("screen", "fresh_slide"),
}


class Series(NamedTuple):
    """A measure is the mean of `values` (version, time, target), weighted by `counts` (time,)."""

    measure: str
    person: int
    targets: NDArray | list[int]
    values: NDArray
    counts: NDArray


def series_of(frames: Frames, looks: NDArray) -> Iterator[Series]:
    """From `looks` (version, time, person, candidate), which are probabilities or NaN.

    They are 0 for someone absent. What depends on a look that is NaN is NaN itself. A pair comes
    once, with the second as its target.
    """
    present, roles = frames.present, frames.roles
    for person, allowed in enumerate(frames.allowed):
        own = looks[:, :, person]
        targets = np.flatnonzero(allowed)
        yield Series("looks_at", person, targets, own[..., targets], present[:, person])
        for name, (role, when) in _ON_A_ROLE.items():
            can_be_seen = (roles == role) & (frames.allowed.any(0) | bool(when))
            if can_be_seen.any() and (not when or when in frames.during):
                counts = present[:, person] & (frames.during[when][:, person] if when else True)
                on_role = own @ (roles == role)
                yield Series(name, person, [NOBODY], on_role[..., None], counts)
        if frames.speaking is not None:
            heeds = (own * frames.speaking).sum(-1, keepdims=True)
            listens = present[:, person] & frames.during["listening"][:, person]
            yield Series("attention_to_speaker", person, [NOBODY], heeds, listens)

    # Nobody receives attention from themselves, but everything else does from everyone.
    elsewhere = np.setdiff1d(np.flatnonzero(frames.allowed.any(0)), frames.own)
    for targets in elsewhere, *frames.own[:, None]:
        others = ~np.isin(frames.own, targets)
        count = present[:, others].sum(1)
        received = looks[..., targets][:, :, others].sum(2) / count.clip(1)[:, None]
        yield Series("attention_received", NOBODY, targets, received, count)
    if len(frames.own) > 1:
        yield from _together(frames, looks)


def _together(frames: Frames, looks: NDArray) -> Iterator[Series]:
    """People are taken as independent. That may make a worse prediction, but no worse a truth."""
    present, own, is_thing = frames.present, frames.own, frames.roles != UNFOCUSED
    for one, other in combinations(range(len(own)), 2):
        both = present[:, one] & present[:, other]
        mutual = looks[:, :, one, own[other]] * looks[:, :, other, own[one]]
        joint = (looks[:, :, one] * looks[:, :, other]) @ is_thing
        for name, values in ("mutual_gaze", mutual), ("joint_attention", joint):
            yield Series(name, one, [own[other]], values[..., None], both)

    watching, things = present.sum(1), np.flatnonzero(is_thing & frames.allowed.any(0))
    beyond_half = looks.sum(2) - (watching // 2 + 0.5)[:, None]
    shared = ndtr(beyond_half / np.sqrt((looks * (1 - looks)).sum(2).clip(1e-9)))[..., things]
    on_any = shared.sum(-1, keepdims=True)
    yield Series("shared_attention", NOBODY, [NOBODY], on_any, watching > 1)
    yield Series("shared_attention_on", NOBODY, things, shared, watching > 1)
