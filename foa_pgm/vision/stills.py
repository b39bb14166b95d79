"""Head pose and eye gaze in still images."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foa_pgm.data.tables import ANGLES
from foa_pgm.errors import InputError, warn
from foa_pgm.io.files import PathLike

from .closeup import look_closer
from .detectors import Detector
from .front_end import FrontEnd
from .lens import Lens
from .sightings import SIGHTING, with_readings
from .video import Frame


def head_poses(
    images: Iterable[PathLike],
    estimator: str | Path | None = None,
    detector: str | Path | None = None,
) -> pd.DataFrame:
    """A row for each image's largest face; zero is looking into the lens."""
    front_end, rows = FrontEnd.load(detector, estimator), []
    for path in images:
        rows.append((str(path), *face_values(read_image(Path(path)), front_end)))
        if np.isnan(rows[-1][1]):
            warn(f"{path}: found no face")
    table = pd.DataFrame(rows, columns=["file", *ANGLES, "confidence"])
    return table.assign(detector=front_end.detector.name, estimator=front_end.estimator.name)


def face_values(image: NDArray, front_end: FrontEnd) -> NDArray:
    """The largest face's `ANGLES`, and the confidence."""
    (detector, estimator), face = front_end, np.zeros(1, SIGHTING)
    if (box := largest_face(image, detector)) is not None:
        estimator.restart()
        _, evidence, face["score"] = estimator.look(
            detector, Frame(0, image), _lens(image), box[None], np.zeros(1)
        )
    if not face["score"][0]:
        return np.full(len(ANGLES) + 1, np.nan)
    (face,) = with_readings(face, estimator.readings(evidence, detector))
    return np.array([*face["head"], *face["gaze"], face["confidence"]], float)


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
