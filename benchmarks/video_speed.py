"""`foa analyze` as a whole process, beside a plain loop, on four-people.mp4 repeated."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import ami
import av
import cv2

from foa_pgm.vision.detectors.yunet import weights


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


def analyze(video: Path, *options: str) -> float:
    with tempfile.TemporaryDirectory() as out:
        start, command = time.perf_counter(), [sys.executable, "-m", "foa_pgm", "analyze", video]
        subprocess.run([*command, "-o", out, *options], check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start


def front_ends() -> None:
    with tempfile.TemporaryDirectory() as folder:
        repeated(video := Path(folder) / "video.mp4", 6)
        for option in "--estimator=rbpf", "--estimator=mlp", "--detector=skin", "--overlay":
            print(f"60 s, {option}: {60 / analyze(video, option):.1f} times real time", flush=True)


if __name__ == "__main__":
    for times in (1, 6, 60):
        with tempfile.TemporaryDirectory() as folder:
            video = Path(folder) / "video.mp4"
            repeated(video, times)
            ours, start = analyze(video), time.perf_counter()
            plain_loop(video)
            plain = time.perf_counter() - start
        memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
        print(
            f"{10 * times} s: {ours / plain:.2f} of the plain loop's {plain:.1f} s; "
            f"{10 * times / ours:.1f} times real time; {memory:.0f} MiB",
            flush=True,
        )
    front_ends()
