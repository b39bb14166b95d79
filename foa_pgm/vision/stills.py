"""Head pose in still images."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError, warn
from ..io.files import PathLike
from .closeup import Crops, look_closer
from .detector import Detector
from .lens import Lens
from .pose.network import SHIPPED, PoseNetwork, estimates

_NARROW = 10  # A photo's lens is unknown, and so narrow a one distorts nothing.


def head_poses(images: Iterable[PathLike], weights: Path = SHIPPED) -> pd.DataFrame:
    """file, pan and tilt of each image's largest face; zero is looking into the lens."""
    detector, rows = Detector(), []
    network = PoseNetwork(detector, weights)
    for path in images:
        crops = largest_face(read_image(Path(path)), detector)
        if crops is None:
            warn(f"{path}: found no face")
        angles = [np.nan] * 2 if crops is None else estimates(network.posteriors(crops))[0]
        rows.append((str(path), *angles))
    return pd.DataFrame(rows, columns=["file", "pan", "tilt"])


def read_image(path: Path) -> NDArray:
    data = np.fromfile(path, np.uint8) if path.is_file() else np.zeros(0)
    image = cv2.imdecode(data, cv2.IMREAD_COLOR) if data.size else None
    if image is None:
        raise InputError(f"{path} is missing or is not an image; give JPEG or PNG files")
    return image


def largest_face(image: NDArray, detector: Detector) -> Crops | None:
    lens = Lens(image.shape[1], image.shape[0], fov=_NARROW)
    boxes = detector.survey(image, lens)
    if not len(boxes):
        return None
    box = boxes[[boxes[:, 2].argmax()]]
    for _ in range(2):  # The second view is centred and scaled as in a video.
        box, crops, _ = look_closer(detector, image, lens, box)
    return crops
