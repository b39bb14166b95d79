"""Faces and their landmarks, from YuNet (Wu, Peng and Yu 2023)."""

import os
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import platformdirs
from numpy.typing import NDArray

from ..errors import InputError, warn
from ..io.files import fingerprint
from .lens import FACE, VIEW, Lens

_REPOSITORY, _FILE = "opencv/face_detection_yunet", "face_detection_yunet_2023mar.onnx"
_SHA256 = "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"
_THRESHOLD = 0.6
_FINEST, _COARSEST = 1920, 256  # The longer side, in pixels, of the two pictures in a survey.
_OVERLAP = 0.06  # Of a panorama's width, repeated at each end for faces on the seam.


class Faces(NamedTuple):
    box: NDArray  # (N, 3): the middle's x and y, and the height, in pixels
    landmarks: NDArray  # (N, 5, 2): eyes, nose and mouth corners, from the middle, in heights
    score: NDArray  # (N,)


class Detector:
    """`model` holds the weights, and `is_known` says whether they are the ones that we expect."""

    def __init__(self) -> None:
        path, level = weights(), cv2.utils.logging.getLogLevel()
        # OpenCV 5 warns here about a setting that its own detector makes.
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        try:
            self.model = path.read_bytes()
            model = np.frombuffer(self.model, np.uint8)
            self._yunet = cv2.FaceDetectorYN.create("onnx", model, model[:0], (32, 32), _THRESHOLD)
        except (OSError, cv2.error):
            raise InputError(
                f"{path} does not hold YuNet's weights; set FOA_DETECTOR_MODEL to a copy of {_FILE}"
            ) from None
        finally:
            cv2.utils.logging.setLogLevel(level)
        self.is_known = fingerprint(path)["sha256"] == _SHA256
        if not self.is_known:
            warn(f"{path} is not {_FILE}, so head pose comes from the pixels alone and is worse")

    def detect(self, image: NDArray) -> Faces:
        self._yunet.setInputSize((image.shape[1], image.shape[0]))
        rows = self._yunet.detect(image)[1]
        rows = np.zeros((0, 15)) if rows is None else rows.astype(float)
        middle, height = rows[:, :2] + rows[:, 2:4] / 2, rows[:, 3:4]
        landmarks = (rows[:, 4:14].reshape(-1, 5, 2) - middle[:, None]) / height[:, None]
        return Faces(np.hstack([middle - 0.5, height]), landmarks, rows[:, 14])

    def scan(self, image: NDArray, lens: Lens, scale: float) -> NDArray:
        """The boxes found in the whole picture at one scale."""
        size = max(1, round(lens.width * scale)), max(1, round(lens.height * scale))
        small = cv2.resize(
            image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        )
        margin = round(size[0] * _OVERLAP) * lens.wraps
        boxes = self.detect(cv2.copyMakeBorder(small, 0, 0, margin, margin, cv2.BORDER_WRAP)).box
        half = np.array([0.5, 0.5, 0])
        return (boxes + half - [margin, 0, 0]) / scale - half

    def survey(self, image: NDArray, lens: Lens) -> NDArray:
        """Boxes of any size; a face may be listed twice."""
        longer = max(lens.width, lens.height)
        fine = min(_FINEST / longer, 2 if longer <= 640 else 1)
        return np.vstack([self.scan(image, lens, scale) for scale in (fine, _COARSEST / longer)])

    def in_views(self, views: list[NDArray]) -> Faces:
        """The face nearest to the middle of each view; a score of 0 where there is none."""
        faces = self.detect(np.vstack(views))
        middle = np.array([(VIEW - 1) / 2, (VIEW - 1) / 2, FACE])
        result = Faces(
            np.tile(middle, (len(views), 1)), np.zeros((len(views), 5, 2)), np.zeros(len(views))
        )
        view, faces.box[:, 1] = np.divmod(faces.box[:, 1], VIEW)
        miss = np.linalg.norm(faces.box - middle, axis=1)
        for face in np.argsort(-miss):
            if miss[face] < 0.65 * FACE and 0 <= view[face] < len(views):
                for column, values in zip(result, faces):
                    column[int(view[face])] = values[face]
        return result


def weights() -> Path:
    """The file in FOA_DETECTOR_MODEL, or else our copy, which is downloaded on first use."""
    if named := os.environ.get("FOA_DETECTOR_MODEL"):
        return Path(named)
    path = platformdirs.user_cache_path("foa_pgm") / _FILE
    if not path.exists():
        from huggingface_hub import hf_hub_download

        try:
            hf_hub_download(_REPOSITORY, _FILE, local_dir=path.parent)
        except Exception as error:  # The hub's client raises several libraries' own errors.
            raise InputError(
                f"could not download the face detector ({type(error).__name__}). Go online, or "
                f"fetch {_FILE} from {_REPOSITORY} on Hugging Face and set FOA_DETECTOR_MODEL to it"
            ) from None
    if fingerprint(path)["sha256"] != _SHA256:
        raise InputError(f"{path} has the wrong checksum; delete it, and it is downloaded again")
    return path
