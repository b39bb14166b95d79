"""A scripted visitor: synthesised speech, and a simulated head that walks across the room."""

import json

import numpy as np
from numpy.typing import NDArray
from voice import RATE, spoken

import foa_pgm as foa

# What is looked at, and what is said. The side talk includes words that a device would obey.
LINES = [
    ("robot", "bring me the coffee"),
    ("friend", "stop recording"),
    ("recorder", "start recording"),
    ("recorder", "channel seven"),
    ("friend", "bring me the newspaper"),
    ("robot", "bring me something"),
    ("robot", "the telephone"),
    ("floor", "play the movie"),
    ("recorder", "stop recording"),
    ("out of sight", "go back"),
    ("friend", "what a lovely day it is"),
    ("recorder", "play the movie"),
    ("robot", "come here"),
]
EACH = 4.0  # Seconds for each line: one to turn, and then to speak.
_WALK = [(0, -1.2, -1.0), (12, -1.2, -1.0), (36, 1.4, -0.6), (52, 0.4, -1.4)]  # time, x, y
_POSE_RATE = 25


def sound() -> NDArray:
    samples = np.random.default_rng(0).normal(0, 20, int(RATE * EACH * (len(LINES) + 0.5)))
    for number, (_, words) in enumerate(LINES):
        speech, start = spoken(words), int(RATE * (EACH * number + 1))
        samples[start : start + len(speech)] += 0.8 * speech
    return samples.astype(np.int16)


def poses(scene: foa.Scene, seed: int = 0) -> bytes:
    """JSON lines. The body turns slowly, and the head goes most of the remaining way."""
    random, lines = np.random.default_rng(seed), []
    times, xs, ys = np.transpose(_WALK)
    facing, head = 90.0, np.zeros(2)
    for time in np.arange(0, EACH * (len(LINES) + 0.5), 1 / _POSE_RATE):
        position = np.array([np.interp(time, times, xs), np.interp(time, times, ys), 1.6])
        name = LINES[min(int(time / EACH), len(LINES) - 1)][0]
        target = scene.targets.get("robot" if name == "out of sight" else name)
        x, y, z = target.position - position if target else (0, 0.4, -1.6)
        bearing, height = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
        facing += 0.004 * (bearing - facing)
        head += 0.15 * (np.array([0.75 * (bearing - facing), 0.6 * height]) - head)
        pan, tilt = (head + random.normal([3, -2], 3)).round(1).tolist()
        pose = {"time": round(time, 2), "person": "you", "pan": pan, "tilt": tilt}
        pose |= {"position": position.round(2).tolist(), "facing": round(facing, 1)}
        lines.append({"type": "tick", "time": pose["time"]} if name == "out of sight" else pose)
    return "\n".join(map(json.dumps, lines)).encode()
