"""Head pose in still images."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foa_pgm.errors import InputError, warn
from foa_pgm.io.files import PathLike

from .closeup import look_closer
from .detectors import Detector, load_detector
from .lens import Lens
from .pose import load_estimator
from .pose.estimator import Estimator, estimates
from .video import Frame


def head_poses(
    images: Iterable[PathLike], estimator: str | Path = "cnn", detector: str | Path | None = None
) -> pd.DataFrame:
    """file, pan and tilt of each image's largest face; zero is looking into the lens."""
    heads, faces, rows = load_estimator(estimator), load_detector(detector), []
    for path in images:
        rows.append((str(path), *head_pose(read_image(Path(path)), heads, faces)))
        if np.isnan(rows[-1][1]):
            warn(f"{path}: found no face")
    return pd.DataFrame(rows, columns=["file", "pan", "tilt"])


def head_pose(image: NDArray, estimator: Estimator, detector: Detector) -> NDArray:
    box = largest_face(image, detector)
    if box is None:
        return np.full(2, np.nan)
    estimator.restart()
    evidence = estimator.look(
        detector, Frame(0, image), _lens(image), box[None], np.zeros(1)
    ).evidence
    posteriors = estimator.posteriors(evidence, detector)
    return estimates(posteriors)[0] if posteriors.any() else np.full(2, np.nan)


def largest_face(image: NDArray, detector: Detector) -> NDArray | None:
    """Its box, centred and scaled as it would be in a video."""
    detector.restart()
    boxes = detector.survey(image, _lens(image))
    if not len(boxes):
        return None
    return look_closer(detector, image, _lens(image), boxes[[boxes[:, 2].argmax()]]).box[0]


def read_image(path: Path) -> NDArray:
    data = np.fromfile(path, np.uint8) if path.is_file() else np.zeros(0)
    image = cv2.imdecode(data, cv2.IMREAD_COLOR) if data.size else None
    if image is None:
        raise InputError(f"{path} is missing or is not an image; give JPEG or PNG files")
    return image


def _lens(image: NDArray) -> Lens:
    """A photo's own is unknown, and so narrow a one distorts nothing."""
    return Lens(image.shape[1], image.shape[0], fov=10)
