"""The cues that follow from a guess at everyone's focus, and from the heads as fitted to it."""

from functools import cached_property

from foa_pgm.networks.layers import Values

from .cue import Input, Inputs, Kind, during
from .head import Heads, normalised
from .windows import WHOLE, Means

_LAGS = ((0, 0), (0.2, 0.2), (0.4, 0.6), (0.8, 1.4), (-0.4, -0.2), (-1.4, -0.6), (-4, 4))
_PULL_DOUBT = 5.0  # Seconds of a full swing that shows no pull.


class Guess:
    """A belief (T, K, C) about `everyone`, as it concerns some heads."""

    def __init__(self, heads: Heads, everyone: Values) -> None:
        self.heads, self.everyone, self.belief = heads, everyone, everyone[:, heads.people]
        self.fit = heads.fit(self.belief)

    def residual(self) -> Values:
        return self.heads.residual(self.fit, self.heads.pose)

    @cached_property
    def others(self) -> Means:
        """The share of the others who look at each candidate."""
        heads, allowed = self.heads, self.heads.signals.allowed
        # Someone who is absent can only be `unfocused`, which is no look for the others to follow.
        is_present = allowed.sum(-1, keepdims=True) > 1
        looks, could = (
            a.sum(1, "float32", keepdims=True) - a[:, heads.people]
            for a in (self.everyone * is_present, allowed * is_present)
        )
        return heads.window.means(looks / could.clip(1))

    @cached_property
    def returned(self) -> Means:
        """Whether each candidate looks back."""
        heads, own = self.heads, self.heads.signals.own
        at_me = heads.xp.einsum("tjc,kc->tkj", self.everyone, own[heads.people])
        return heads.window.means(heads.xp.tensordot(at_me, own, 1))


def drift(guess: Guess) -> Inputs:
    """The miss once the drifting direction of rest is taken out."""
    heads, residual = guess.heads, guess.residual() - guess.fit.drift * guess.heads.aimed
    yield from _miss(heads, "drift", "without drift", residual * heads.seen)


def belief(guess: Guess) -> Inputs:
    """What pose alone suggests, and what is believed now and at other times."""
    heads, xp, seen = guess.heads, guess.heads.xp, guess.heads.seen[..., 0]
    alone = normalised(heads.allowed * xp.exp(heads.log_likelihood(guess.fit)))
    yield Input("pose", "pose alone", xp.log(alone + 0.01) * seen / 2)
    yield Input("pose", "believed now", xp.log(guess.belief + 0.01) / 2)
    believed = heads.window.means(guess.belief)
    for span in ((-1, -0.2), (0.2, 1), (-3, 3), (-12, 12), (-45, 45), (-WHOLE, WHOLE)):
        kind: Kind = "habit" if span[1] > 3 else "lag"
        yield Input(kind, f"believed {during(*span)}", 2 * xp.sqrt(xp.abs(believed(*span))))


def lagged_pose(guess: Guess) -> Inputs:
    """The miss now, and a little before and after, since heads follow eyes."""
    heads, visible = guess.heads, guess.heads.window.means(guess.heads.tracked)
    for lag in _LAGS:
        residual = heads.residual(guess.fit, heads.poses(*lag)) * (visible(*lag) > 1e-3)
        yield from _miss(heads, "pose" if lag == (0, 0) else "lag", during(*lag), residual)


def usual_pose(guess: Guess) -> Inputs:
    """The miss from where this head usually points for the target."""
    heads, residual = guess.heads, guess.residual()
    usual = heads.window.means(residual, heads.weights(guess.belief))
    for seconds, doubt in ((40, 2.5), (WHOLE, 4)):
        unusual = (residual - usual(-seconds, seconds, doubt)) * heads.seen
        yield from _miss(heads, "habit", f"from usual {during(-seconds, seconds)}", unusual)


def listening_pose(guess: Guess) -> Inputs:
    """The miss from where this head points while the target speaks."""
    heads, xp, residual = guess.heads, guess.heads.xp, guess.residual()
    listening = heads.window.means(residual, heads.weights(heads.speech(-1, 1)))
    people_seen = heads.signals.role("person")[:, None] * heads.seen
    for span in ((-20, 20), (-WHOLE, WHOLE)):
        usual, when = listening(*span, doubt=3), during(*span)
        yield from _miss(
            heads, "speech", f"from listening {when}", (residual - usual) * people_seen
        )
        yield Input("speech", f"listening offset {when}", xp.log1p(xp.abs(usual[..., 0]) / 8))


def same_pose(guess: Guess) -> Inputs:
    """Who speaks, and what is believed, whenever the head points as it does now."""
    heads, window, xp = guess.heads, guess.heads.window, guess.heads.xp
    talk, seen = xp.broadcast_to(heads.speech(-1, 0.6), guess.belief.shape), heads.seen[..., 0]
    both = xp.concatenate([talk, window.means(guess.belief)(-0.2, 0.2)], -1)
    spans, usual_talk = (40, 400), window.means(talk, seen)
    at_pose = window.means_at_pose(both, heads.pose[:, :, 0], heads.seen[:, :, 0], spans)
    for seconds, means in zip(spans, at_pose):
        speaks, believed = xp.split(means * seen, 2, axis=-1)
        excess = (speaks - usual_talk(-1.7 * seconds, 1.7 * seconds)) * seen
        when = f"at this pose within {seconds} s"
        yield Input("speech", f"target speaks {when}", 2 * speaks)
        yield Input("speech", f"target speaks more {when}", 5 * excess)
        yield Input("habit", f"believed {when}", 2 * xp.sqrt(xp.abs(believed)))


def posture(guess: Guess) -> Inputs:
    """Where the head points, how far it turns, and how near it comes to a screen."""
    heads, xp, fit = guess.heads, guess.heads.xp, guess.fit
    centred = (heads.pose - fit.offset) * heads.seen
    yield Input("pose", "head pan", xp.abs(centred[..., 0]) / 30)
    yield Input("pose", "head tilt", centred[..., 1] / 10)
    yield Input("pose", "pan gain", 4 * (fit.gain[..., 0] - 0.5))
    yield Input("pose", "tilt gain", 4 * (fit.gain[..., 1] - 0.5))
    misses = xp.where(heads.signals.role("screen"), xp.abs(guess.residual()[..., 0]), 90)
    nearest = misses.min(-1, keepdims=True, initial=90)
    yield Input("presenter", "miss of nearest screen", xp.log1p(nearest / 8) * heads.seen[..., 0])


def company(guess: Guess) -> Inputs:
    """What the others look at, and whether the target looks back."""
    heads, others, returned = guess.heads, guess.others, guess.returned
    for span in ((-0.4, 0.4), (-3, 3), (-15, 15)):
        yield Input("others", f"others look at target {during(*span)}", 3 * others(*span))
        yield Input("mutual", f"target looks back {during(*span)}", 2 * returned(*span))
    yield Input("mutual", f"others look at self {during(-2, 2)}", 2 * heads.at_self(others(-2, 2)))


def pulls(guess: Guess) -> Inputs:
    """How strongly each social signal draws this person: the slope of their belief on it.

    The slope is shrunk towards none, so that until it is known the corpus's pull applies.
    """
    heads, window = guess.heads, guess.heads.window
    slides = window.means(heads.signals.slides[:, None, None])(-10, 0) * 10 / window.step
    signals: dict[Kind, Values] = {
        "speech": heads.speech(-1, 1),
        "slides": slides.clip(max=1) * heads.signals.role("screen"),
        "others": guess.others(-1, 1),
        "mutual": guess.returned(-1, 1),
    }
    unusual = guess.belief - window.means(guess.belief)(-WHOLE, WHOLE)
    for kind, signal in signals.items():
        swing = (signal - window.means(signal)(-WHOLE, WHOLE)) * heads.allowed
        together, alone = (
            window.total(swing * other).sum(-1, keepdims=True) for other in (unusual, swing)
        )
        slope = together / (alone + _PULL_DOUBT / window.step)
        yield Input(kind, f"pull of {kind}", 4 * slope)
        yield Input(kind, f"pull of {kind} now", 6 * slope * swing)


def _miss(heads: Heads, kind: Kind, name: str, residual: Values) -> Inputs:
    """Pan counts outward from straight ahead, so that mirroring the room changes nothing."""
    xp, pan, tilt = heads.xp, residual[..., 0], residual[..., 1]
    outward = 2 * xp.tanh(heads.direction[..., 0] / 25)
    yield Input(kind, f"pan miss {name}", xp.log1p(xp.abs(pan) / 8))
    yield Input(kind, f"outward miss {name}", xp.tanh(pan / 30) * outward)
    yield Input(kind, f"upward miss {name}", 2 * xp.tanh(tilt / 15))
