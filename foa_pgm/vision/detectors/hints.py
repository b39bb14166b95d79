"""What the face detector makes of a face: its landmarks, and its inner layers.

The detector has seen far more faces and lamps than a studio set holds, so its features carry
tilt into real rooms better than pixels do.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

HINTS = 64 * (3 * 3 + 2 * 2 + 4 * 4) + 10
_LAYERS = ["214", "223", "256"]  # Tensors of YuNet 2023mar, at strides 8, 16 and 8.


class Hinter:
    def __init__(self, yunet: bytes) -> None:
        # Protocol buffers merge when joined, so these bytes add graph.output entries by name.
        outputs = b"".join(b"\x3a\x07\x62\x05\x0a\x03" + name.encode() for name in _LAYERS)
        self._network = cv2.dnn.readNetFromONNX(np.frombuffer(yunet + outputs, np.uint8))

    def __call__(self, crops: NDArray) -> NDArray:
        """(N, HINTS), from rows of `closeup.CROP`."""
        self._network.setInput(np.ascontiguousarray(crops["image"].transpose(0, 3, 1, 2), "f4"))
        early, deep, late = self._network.forward(_LAYERS)
        rows = early[..., 1:7:2, :] + early[..., 2:7:2, :]
        pooled = rows[..., 1:7:2] + rows[..., 2:7:2]
        parts = pooled, deep[..., 1:3, 1:3], late[..., 2:6, 2:6], 20 * crops["landmarks"]
        return np.hstack([part.reshape(len(part), -1) for part in parts]).astype(np.float16)
