"""Speech goes to whatever is looked at. See README.md beside this file."""

import argparse
import heapq
import io
import subprocess
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import script
from devices import Recorder, Robot
from numpy.typing import NDArray
from voice import heard, samples_of

import foa_pgm as foa
from foa_pgm.live.feeds import Input, follow, json_lines
from foa_pgm.live.router import Routed

SCENE = foa.read_scene(Path(__file__).with_name("scene.yaml"))
_NEARER = (0.2, 0.6, 1.0)


class SmartRoom:
    def __init__(self, say: Callable[[str], object], port: int = 8765) -> None:
        self.tracker, changes = foa.Tracker(SCENE), foa.Changes()
        self.server, self.routed, self._say = foa.Server(self.tracker, port), [], say
        self.robot, self._now = Robot(), 0.0
        self.devices = {"robot": self.robot, "recorder": Recorder()}
        self.tracker.listeners.append(lambda now: list(map(self.server.publish, changes(now))))
        handlers = dict.fromkeys(self.devices, self._obey)
        self.router = foa.Router(self.tracker, handlers, otherwise=self._ignore)
        for name, device in self.devices.items():
            self.server.show(name, device.status)

    def run(self, poses: bytes, sound: NDArray, speed: float = 1) -> None:
        """`poses` are JSON lines, on a clock that starts with the sound."""
        speech = (Input(said[1], partial(self._hear, said)) for said in heard(sound))
        feed = heapq.merge(json_lines(io.BytesIO(poses)), speech, key=lambda one: one.time)
        follow(feed, self.tracker, speed=speed, paced=True, complain=print)

    def _hear(self, said: tuple[float, float, str], tracker: foa.Tracker) -> None:
        self._now = said[1]
        self.router.hear(*said)

    def _obey(self, routed: Routed) -> None:
        device = self.devices[routed.target]
        reply = device.respond(routed.utterance.text)
        self._log(routed, f"{routed.target}: {reply}")
        self.server.show(routed.target, device.status)
        self._say(reply)
        place = _NEARER if self.robot.is_near else SCENE.targets["robot"].position
        self.tracker.move(self._now, "robot", place)

    def _ignore(self, routed: Routed) -> None:
        self._log(routed, f"no device ({routed.reason})")

    def _log(self, routed: Routed, outcome: str) -> None:
        self.routed.append(routed)
        self.server.note(line := f"“{routed.utterance.text or '…'}” → {outcome}")
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--poses", type=Path, help="your own JSON lines, with --sound")
    parser.add_argument("--sound", type=Path, help="your own 16-bit WAV file")
    parser.add_argument("--speed", type=float, default=1)
    parser.add_argument("--port", type=int, default=8765)
    given = parser.parse_args()
    if bool(given.poses) != bool(given.sound):
        parser.error("give both --poses and --sound, or neither")
    room = SmartRoom(lambda text: subprocess.Popen(["espeak-ng", "--", text]), given.port)
    poses = given.poses.read_bytes() if given.poses else script.poses(SCENE)
    sound = samples_of(given.sound) if given.sound else script.sound()
    with room.server, suppress(KeyboardInterrupt):
        print(f"Open {room.server.url}", flush=True)
        room.run(poses, sound, given.speed)


if __name__ == "__main__":
    main()
