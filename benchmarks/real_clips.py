"""`foa analyze` with no scene on real clips: accuracy, and what altering the video changes.

    python benchmarks/real_clips.py [CLIP...]

Altered copies and their tracks are kept in build/, so a new model is scored quickly.
"""

import sys
import warnings
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

import ami
import av
import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

import foa_pgm as foa
from foa_pgm.vision.video import Video

CLIPS = ami.DATA / "video"
BUILD = Path(__file__).parents[1] / "build" / "real-clips"
TREMBLE, KNOCK = 10 / 1280, 0.17  # Of the picture's width; the knock is about one seat's.

type Alteration = Callable[[NDArray, float], NDArray]


def shifted(image: NDArray, x: float, y: float) -> NDArray:
    width = image.shape[1]
    return cv2.warpAffine(
        image, np.array([[1, 0, x * width], [0, 1, y * width]]), image.shape[1::-1]
    )


def alterations() -> dict[str, Alteration]:
    """Each takes a frame, and the share of the clip that has passed."""
    random = np.random.default_rng(0)
    return {
        "encoded again": lambda image, _: image,
        "mirrored": lambda image, _: image[:, ::-1],
        "half size": lambda image, _: cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=3),
        "tremble": lambda image, _: shifted(image, *random.uniform(-TREMBLE, TREMBLE, 2)),
        # To the left, where these clips have room, so that nobody leaves the picture.
        "knock": lambda image, share: shifted(image, -KNOCK * (share > 0.5), 0),
    }


def altered(clip: Path, path: Path, alter: Alteration) -> Path:
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    video, scratch = Video(clip), path.with_stem("unfinished")
    with av.open(str(scratch), "w") as output:
        stream = output.add_stream("h264", 10, {"crf": "16", "preset": "veryfast"})
        stream.codec_context.time_base = clock = Fraction(1, 1000)
        for time, image in video.frames(10):
            image = alter(image, time / video.seconds)
            height, width = (side - side % 2 for side in image.shape[:2])
            if not stream.codec_context.is_open:
                stream.codec_context.width, stream.codec_context.height = width, height
            frame = av.VideoFrame.from_ndarray(image[:height, :width].copy(), "bgr24")
            frame.pts, frame.time_base = round(time * 1000), clock
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return scratch.rename(path)


def analyzed(video: Path, out: Path, mirrored: bool = False) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each person's target and pan over time. In a mirror image, names count from the right."""
    (result,) = foa.analyze(video, out, force=True)
    focus = result.focus()
    names = list(focus["person"].values)
    renamed = dict(zip(names, names[::-1] if mirrored else names))
    targets = focus["target"].to_pandas().replace(renamed)
    pans = focus["pan"].to_pandas() * (-1 if mirrored else 1)
    return targets.rename(columns=renamed), pans.rename(columns=renamed)


def invariance(clip: Path) -> pd.DataFrame:
    rows, (targets, pans) = {}, analyzed(clip, BUILD / clip.stem / "original")
    for name, alter in alterations().items():
        folder = BUILD / clip.stem / name
        video = altered(clip, folder.with_suffix(".mp4"), alter)
        others, other_pans = (
            one.reindex(targets.index, method="nearest").reindex(columns=targets.columns)
            for one in analyzed(video, folder, name == "mirrored")
        )
        rows[name] = {
            "people": len(foa.read_scene(folder / "scene.yaml").people),
            "of": targets.shape[1],
            "focus changed, %": 100 * (others != targets).to_numpy().mean(),
            # A name that went to a neighbour would show here.
            "worst person's pan changed, °": (other_pans - pans).abs().mean().max(),
        }
    return pd.DataFrame(rows).T


def accuracy(clip: Path) -> float:
    targets, _ = analyzed(clip, BUILD / clip.stem / "original")
    labels = pd.read_csv(clip.with_suffix(".labels.csv")).itertuples()
    return pd.concat(
        targets[one.person][one.start : one.end] == one.target for one in labels
    ).mean()


if __name__ == "__main__":
    warnings.simplefilter("ignore", foa.FoaWarning)
    for name in sys.argv[1:] or ["four-people", "toys", "drawings", "circle"]:
        clip = CLIPS / f"{name}.mp4"
        if clip.with_suffix(".labels.csv").exists():
            print(f"{name}: {accuracy(clip):.1%} of the model-labelled time")
        ami.show(name, invariance(clip))
