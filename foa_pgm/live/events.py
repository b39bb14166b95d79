"""From estimates to changes of focus."""

import json
from typing import Literal, NamedTuple

from .tracker import Estimate

_LOST_AFTER = 1.0  # Seconds without a pose.
_MARGIN = 0.05  # By which another target must be more probable, so that a tie does not flicker.


class Event(NamedTuple):
    """`guess` is a focus without a pose. `lost` and `left` have no target."""

    time: float
    person: str
    target: str | None
    probability: float
    event: Literal["focus", "guess", "lost", "left"]

    def json(self) -> str:
        return json.dumps(self._asdict())


class Changes:
    """Call it with each estimate. With `guess`, a lost track's focus comes from context."""

    def __init__(self, guess: bool = False) -> None:
        self.latest: dict[str, Event] = {}
        self._guess, self._time = guess, 0.0
        self._seen: dict[str, float] = {}

    def __call__(self, estimate: Estimate) -> list[Event]:
        events, names, self._time = [], estimate.scene.candidates, estimate.end
        for index, (person, probs) in enumerate(zip(names, estimate.probability.tolist())):
            last = self.latest.get(person) or Event(estimate.time, person, None, 0, "left")
            best = probs.index(max(probs))
            now = Event(
                round(estimate.time, 3), person, names[best], round(probs[best], 3), "focus"
            )
            if not estimate.present[index]:
                now = now._replace(target=None, probability=0, event="left")
            elif estimate.is_fresh(index):
                self._seen[person] = estimate.end
            elif last.event == "focus":
                if abs(estimate.end - self._seen[person]) < _LOST_AFTER - 1e-6:
                    continue
                now = now._replace(target=None, probability=0, event="lost")
            elif self._guess:
                now = now._replace(event="guess")
            else:
                continue
            held = probs[names.index(last.target)] if last.target in names else 0
            if now.event != last.event or (now.target and probs[best] > held + _MARGIN):
                events.append(now)
                self.latest[person] = now
        return events

    def lose_all(self) -> list[Event]:
        """For when the source falls silent."""
        followed = [name for name, last in self.latest.items() if last.target]
        self.latest |= {
            name: Event(round(self._time, 3), name, None, 0, "lost") for name in followed
        }
        return [self.latest[name] for name in followed]
