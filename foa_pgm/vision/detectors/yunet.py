"""Faces and their landmarks, from YuNet."""

import os
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from foa_pgm.errors import InputError, warn

from ..lens import FACE, VIEW
from ..weights import has_checksum, published_file
from .base import MIDDLE, Detector, Faces
from .hints import Hinter

_REPOSITORY, _FILE = "opencv/face_detection_yunet", "face_detection_yunet_2023mar.onnx"
_REVISION = "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310"
_CHECKSUM = "sha256:8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"
_THRESHOLD = 0.6
HOW_TO_GET = (
    f"To get YuNet, go online, or fetch {_FILE} from {_REPOSITORY} on Hugging Face and set "
    "FOA_DETECTOR_MODEL to it"
)


class YuNet(Detector):
    name = "yunet"

    def __init__(self) -> None:
        path, level = weights(), cv2.utils.logging.getLogLevel()
        # OpenCV 5 warns here about a setting that its own detector makes.
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        try:
            self.key = path.read_bytes()
            model = np.frombuffer(self.key, np.uint8)
            self._yunet = cv2.FaceDetectorYN.create("onnx", model, model[:0], (32, 32), _THRESHOLD)
        except OSError, cv2.error:
            raise InputError(
                f"{path} does not hold YuNet's weights; set FOA_DETECTOR_MODEL to a copy of {_FILE}"
            ) from None
        finally:
            cv2.utils.logging.setLogLevel(level)
        if has_checksum(self.key, _CHECKSUM):
            self.hinter = Hinter(self.key)
        else:
            warn(f"{path} is not {_FILE}, so head pose comes from the pixels alone and is worse")

    def detect(self, image: NDArray) -> Faces:
        self._yunet.setInputSize((image.shape[1], image.shape[0]))
        rows = self._yunet.detect(image)[1]
        rows = np.zeros((0, 15)) if rows is None else rows.astype(float)
        middle, height = rows[:, :2] + rows[:, 2:4] / 2, rows[:, 3:4]
        landmarks = (rows[:, 4:14].reshape(-1, 5, 2) - middle[:, None]) / height[:, None]
        return Faces(np.hstack([middle - 0.5, height]), landmarks, rows[:, 14])

    def in_views(self, views: list[NDArray]) -> Faces:
        faces = self.detect(np.vstack(views))
        result = Faces(
            np.tile(MIDDLE, (len(views), 1)), np.zeros((len(views), 5, 2)), np.zeros(len(views))
        )
        view, faces.box[:, 1] = np.divmod(faces.box[:, 1], VIEW)
        miss = np.linalg.norm(faces.box - MIDDLE, axis=1)
        for face in np.argsort(-miss):
            if miss[face] < 0.65 * FACE and 0 <= view[face] < len(views):
                for column, values in zip(result, faces):
                    column[int(view[face])] = values[face]
        return result


def weights() -> Path:
    """The file in FOA_DETECTOR_MODEL, or else the published one."""
    if named := os.environ.get("FOA_DETECTOR_MODEL"):
        return Path(named)
    from huggingface_hub import hf_hub_url

    return published_file(hf_hub_url(_REPOSITORY, _FILE, revision=_REVISION), _CHECKSUM)
