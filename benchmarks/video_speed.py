"""`foa analyze` as a whole process, beside a plain loop, on four-people.mp4 repeated.

    python benchmarks/video_speed.py [CHECKOUT]

Given another checkout, such as an earlier release's, it compares the two on ten minutes instead.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import ami
import av
import cv2
import pandas as pd

from foa_pgm.vision.detectors.yunet import weights

ROOT = Path(__file__).parents[1]


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    mebibytes: float


def repeated(path: Path, times: int) -> None:
    """The same compressed frames, 720p at 60 Hz, with later timestamps."""
    clip = str(ami.DATA / "video" / "four-people.mp4")
    with av.open(str(path), "w") as output, av.open(clip) as template:
        stream = output.add_stream_from_template(template.streams.video[0])
        for turn in range(times):
            with av.open(clip) as source:
                shift = turn * source.streams.video[0].duration
                for packet in source.demux(video=0):
                    if packet.size:
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = stream
                        output.mux(packet)


def plain_loop(path: Path) -> None:
    yunet = cv2.FaceDetectorYN.create(str(weights()), "", (1280, 720), 0.6)
    with av.open(str(path)) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        for number, frame in enumerate(container.decode(video=0)):
            if number % 6 == 0:
                yunet.detect(frame.to_ndarray(format="bgr24"))


def analyze(video: Path, *options: str, checkout: Path = ROOT) -> Cost:
    with tempfile.TemporaryDirectory() as out:
        start, command = time.perf_counter(), [sys.executable, "-m", "foa_pgm", "analyze", video]
        process = subprocess.Popen(
            [*command, "-o", out, *options], cwd=checkout, stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"foa analyze failed in {checkout}")
    return Cost(time.perf_counter() - start, sum(usage[:2]), usage.ru_maxrss / 1024)


def lengths(video: Path) -> None:
    for times in 1, 6, 60:
        repeated(video, times)
        ours, start = analyze(video), time.perf_counter()
        plain_loop(video)
        plain = time.perf_counter() - start
        print(
            f"{10 * times} s: {ours.seconds / plain:.2f} of the plain loop's {plain:.1f} s; "
            f"{10 * times / ours.seconds:.1f} times real time; {ours.mebibytes:.0f} MiB",
            flush=True,
        )


def front_ends(video: Path) -> None:
    repeated(video, 6)
    for option in "--estimator=rbpf", "--estimator=mlp", "--detector=skin", "--overlay":
        speed = 60 / analyze(video, option).seconds
        print(f"60 s, {option}: {speed:.1f} times real time", flush=True)


def compare(video: Path, other: Path) -> None:
    repeated(video, 60)
    costs = {str(one): analyze(video, checkout=one)._asdict() for one in (ROOT, other)}
    ami.show("Ten minutes", pd.DataFrame(costs).T)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        video = Path(folder) / "video.mp4"
        if sys.argv[1:]:
            compare(video, Path(sys.argv[1]))
        else:
            lengths(video)
            front_ends(video)
