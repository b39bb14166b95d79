"""The inputs of the network: what speaks for each target of one person, in each frame.

No input depends on a name, on the order of targets, or on which way round the room is.
"""

from collections.abc import Iterator
from itertools import chain
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from foa_pgm.scene.scene import UNFOCUSED

from ..streams import Streams
from .alike import Alike
from .head import Fit, Head, away, normalised

Cue = Literal[
    "pose", "lag", "drift", "habit", "speech", "slides", "presenter", "others", "mutual", "room"
]
Channels = Iterator[tuple[Cue, NDArray]]  # Each broadcasts to (T, C).
_LAGS = ((0, 0), (0.2, 0.2), (0.4, 0.6), (0.8, 1.4), (-0.4, -0.2), (-1.4, -0.6), (-4, 4))
_WHOLE = 1800  # Seconds either side that stand for the whole meeting.


class Description:
    """One meeting. A belief (T, K, C) is the current guess at everyone's focus."""

    def __init__(self, streams: Streams, without: tuple[Cue, ...]) -> None:
        self.streams, self.without = streams, without
        self.heads = [Head(streams, person) for person in range(len(streams.own))]
        self.away = away(streams)

    def first_belief(self) -> NDArray:
        return np.stack([head.first_belief(self.away) for head in self.heads], axis=1)

    def inputs(self, person: int, beliefs: list[NDArray]) -> Iterator[NDArray]:
        """Each input (T, C) in turn, since a long meeting's would not fit in memory together."""
        head = self.heads[person]
        sources = [self._room(head), self._talk(person), self._absence(person)]
        for belief in beliefs:
            fit = head.fit(belief[:, person] * (1 - self.away))
            sources.append(self._pose(head, fit, belief[:, person], belief is not beliefs[-1]))
            sources.append(self._company(person, belief))
        for cue, values in chain(*sources):
            yield np.broadcast_to(0 if cue in self.without else values, head.allowed.shape)

    def _room(self, head: Head) -> Channels:
        streams = self.streams
        for role in ("person", "table", "screen", UNFOCUSED):
            yield "pose", 2.0 * (streams.roles == role)
        for role in ("table", "screen"):
            yield "room", (head.allowed & (streams.roles == role)).any(1, keepdims=True)
        yield "room", np.log(head.allowed.sum(1, keepdims=True) / 6)
        yield "room", np.abs(head.direction[..., 0]) / 60
        yield "room", head.direction[..., 1] / 30
        yield "room", head.extent[..., 0] / 30
        yield "room", head.extent[..., 1] / 10

    def _talk(self, person: int) -> Channels:
        streams, own = self.streams, self.streams.own[person]
        yield "speech", np.array([streams.speaking is None], "f4")
        speech = streams.windows(streams.speech)
        for span in ((0, 0), (-1, -0.2), (0.2, 1), (-3, -1), (1, 3), (-10, 0), (0, 10), (-40, 40)):
            share = speech(*span)
            yield "speech", 2 * share
            yield "speech", 2 * share[:, [own]]
            if span[1] == 0:
                yield "speech", share.sum(1, keepdims=True) - share[:, [own]]
        yield "slides", np.array([streams.slides is None], "f4")
        none = np.zeros(len(streams.pose))
        changes = streams.windows((none if streams.slides is None else streams.slides)[:, None])
        for before, after in ((-3, 0), (0, 3), (-12, 0), (0, 12), (-60, 60)):
            seconds = after - before
            count = changes(before, after) * seconds / streams.step
            yield "slides", np.tanh(count / (1 + seconds / 40))

    def _absence(self, person: int) -> Channels:
        streams, head = self.streams, self.heads[person]
        seen = streams.windows(head.seen)
        yield "pose", head.seen[:, 1:]
        for span in ((0, 0), (0.4, 1.4), (-1.4, -0.2), (-4, 4), (-15, 15), (-_WHOLE, _WHOLE)):
            yield "pose", seen(*span)[:, :1]
        lost = np.zeros_like(self.away)
        lost[:, streams.own] = (1 - streams.seen[..., 0]) * streams.seen[..., 0].any(0)
        floor = streams.windows(streams.speech)(-20, 20)
        for seconds in (3, 20):
            share = streams.windows(lost)(-seconds, seconds)
            yield "presenter", 2 * share
            yield "presenter", 3 * (share * floor).sum(1, keepdims=True)
        turn = np.abs(np.diff(streams.pose[:, person, :1], axis=0, prepend=0)) * 0.2 / streams.step
        both = head.seen[:, :1] * np.vstack([[0], head.seen[:-1, :1]])
        speed = streams.windows(turn.clip(max=90).astype(np.float32), both)
        for reach in (0.4, 4):
            yield "lag", np.log1p(speed(-reach, reach))

    def _pose(self, head: Head, fit: Fit, belief: NDArray, briefly: bool) -> Channels:
        streams, seen = self.streams, head.seen[:, None]
        outward = 2 * np.tanh(head.direction[..., 0] / 25)

        def miss(cue: Cue, residual: NDArray, known: NDArray = seen) -> Channels:
            pan, tilt = np.moveaxis(residual * known, -1, 0)
            yield cue, np.log1p(np.abs(pan) / 8)
            yield cue, np.tanh(pan / 30) * outward
            yield cue, 2 * np.tanh(tilt / 15)

        residual = head.residual(fit, head.pose)
        yield from miss("drift", residual - fit.drift * head.aimed)
        log_likelihood = head.log_likelihood(fit)
        alone = normalised(head.allowed * np.exp(log_likelihood)) * seen[..., 0]
        yield "pose", np.log(alone + 0.01) * seen[..., 0] / 2
        yield "pose", np.log(belief + 0.01) / 2
        believed = streams.windows(belief)
        for span in ((-1, -0.2), (0.2, 1), (-3, 3), (-12, 12), (-45, 45), (-_WHOLE, _WHOLE)):
            yield "habit" if span[1] > 3 else "lag", 2 * np.sqrt(np.abs(believed(*span)))
        if briefly:
            return

        visible = streams.windows(head.seen)
        for lag in _LAGS:
            shifted, known = head.residual(fit, head.poses(*lag)), visible(*lag)[:, None] > 1e-3
            yield from miss("pose" if lag == (0, 0) else "lag", shifted, known)
        # Where this head usually points for the target, and where while the target speaks.
        usual = streams.windows(residual, head.weights(belief))
        yield from miss("habit", residual - usual(-40, 40, doubt=2.5))
        yield from miss("habit", residual - usual(-_WHOLE, _WHOLE, doubt=4))
        del usual, believed  # Running totals, which in a long meeting are large.
        heard = streams.windows(residual, head.weights(streams.windows(streams.speech)(-1, 1)))
        for seconds in (20, _WHOLE):
            anchor = heard(-seconds, seconds, doubt=3)
            yield from miss("speech", (residual - anchor) * (streams.roles == "person")[:, None])
            yield "speech", np.log1p(np.abs(anchor[..., 0]) / 8)
        del heard
        yield from self._alike(head, belief)
        centred = (head.pose - fit.offset) * head.seen
        yield "pose", np.abs(centred[:, :1]) / 30
        yield "pose", centred[:, 1:] / 10
        for gain in fit.gain:
            yield "pose", np.array([4 * (gain - 0.5)], "f4")
        screens = np.abs(residual[:, streams.roles == "screen", 0]).min(1, initial=90)
        yield "presenter", np.log1p(screens[:, None] / 8) * head.seen[:, :1]

    def _alike(self, head: Head, belief: NDArray) -> Channels:
        """Who speaks, and what is believed, whenever the head points as it does now."""
        streams, seen, spans = self.streams, head.seen[:, :1], (40, 400)
        talk = streams.windows(streams.speech)(-1, 0.6)
        values = np.hstack([talk, streams.windows(belief)(-0.2, 0.2)])
        alike = Alike(head.pose, head.seen, streams.step)
        for seconds, means in zip(spans, alike.means(values, spans)):
            speaks, believed = np.hsplit(means * seen, 2)
            usually = streams.windows(talk, seen)(-1.7 * seconds, 1.7 * seconds)
            yield "speech", 2 * speaks
            yield "speech", 5 * (speaks - usually) * seen
            yield "habit", 2 * np.sqrt(np.abs(believed))

    def _company(self, person: int, belief: NDArray) -> Channels:
        streams, own = self.streams, self.streams.own[person]
        rivals = streams.allowed.sum(1, dtype=np.float32) - streams.allowed[:, person]
        others = streams.windows((belief.sum(1) - belief[:, person]) / rivals.clip(1))
        at_me = np.zeros_like(belief[:, person])
        at_me[:, streams.own] = belief[:, :, own]
        returned = streams.windows(at_me)
        for seconds in (0.4, 3, 15):
            yield "others", 3 * others(-seconds, seconds)
            yield "mutual", 2 * returned(-seconds, seconds)
        yield "mutual", 2 * others(-2, 2)[:, [own]]
