"""The cues that come straight from the meeting: the room, speech, slides and tracking."""

from .cue import Input, Inputs, during
from .head import Heads
from .signals import ROLES
from .windows import WHOLE

_SPEECH_SPANS = ((0, 0), (-1, -0.2), (0.2, 1), (-3, -1), (1, 3), (-10, 0), (0, 10), (-40, 40))


def room(heads: Heads) -> Inputs:
    """What and where the target is, and what else there is to look at."""
    xp, role = heads.xp, heads.signals.role
    for name in ROLES:
        yield Input("pose", f"target is {name}", 2 * role(name))
    for name in ("table", "screen"):
        there = (heads.allowed & (role(name) > 0)).any(-1, keepdims=True)
        yield Input("room", f"room has {name}", there)
    count = heads.allowed.sum(-1, keepdims=True).clip(1)
    yield Input("room", "number of targets", xp.log(count / 6))
    yield Input("room", "target pan", xp.abs(heads.direction[..., 0]) / 60)
    yield Input("room", "target tilt", heads.direction[..., 1] / 30)
    yield Input("room", "target width", heads.extent[..., 0] / 30)
    yield Input("room", "target height", heads.extent[..., 1] / 10)


def speech(heads: Heads) -> Inputs:
    yield Input("speech", "no speech", heads.signals.no_speech)
    speaking = heads.window.means(heads.signals.speech[:, None])
    for first, last in _SPEECH_SPANS:
        share, when = speaking(first, last), during(first, last)
        own = heads.at_self(share)
        yield Input("speech", f"target speaks {when}", 2 * share)
        yield Input("speech", f"self speaks {when}", 2 * own)
        if last == 0:
            yield Input("speech", f"others speak {when}", share.sum(-1, keepdims=True) - own)


def slides(heads: Heads) -> Inputs:
    yield Input("slides", "no slides", heads.signals.no_slides)
    changes = heads.window.means(heads.signals.slides[:, None, None])
    for first, last in ((-3, 0), (0, 3), (-12, 0), (0, 12), (-60, 60)):
        seconds = last - first
        count = changes(first, last) * seconds / heads.window.step
        squashed = heads.xp.tanh(count / (1 + seconds / 40))
        yield Input("slides", f"slide changes {during(first, last)}", squashed)


def tracking(heads: Heads) -> Inputs:
    """Whether the tracker sees this head."""
    yield Input("pose", "tilt seen now", heads.seen[..., 1])
    seen = heads.window.means(heads.tracked[..., 0])
    for span in ((0, 0), (0.4, 1.4), (-1.4, -0.2), (-4, 4), (-15, 15), (-WHOLE, WHOLE)):
        yield Input("pose", f"seen {during(*span)}", seen(*span))


def presenter(heads: Heads) -> Inputs:
    """Who is out of the tracker's sight, and whether that one holds the floor."""
    window, seen = heads.window, heads.signals.seen[..., 0]
    unseen = (1 - seen) * (window.total(seen) > 0)
    lost, floor = window.means((unseen @ heads.signals.own)[:, None]), heads.speech(-20, 20)
    for span in ((-3, 3), (-20, 20)):
        share = lost(*span)
        yield Input("presenter", f"target lost {during(*span)}", 2 * share)
        speaker_lost = (share * floor).sum(-1, keepdims=True)
        yield Input("presenter", f"speaker lost {during(*span)}", 3 * speaker_lost)


def head_speed(heads: Heads) -> Inputs:
    window, pan, seen = heads.window, heads.measured[..., 0], heads.tracked[..., 0]
    turn = heads.xp.abs(pan - window.previous(pan)) * 0.2 / window.step
    speed = window.means(turn.clip(max=90), seen * window.previous(seen))
    for span in ((-0.4, 0.4), (-4, 4)):
        yield Input("lag", f"head speed {during(*span)}", heads.xp.log1p(speed(*span)))
