"""The default estimator: head pose and eye gaze from two networks of Intel's Open Model Zoo."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from foa_pgm.networks.batches import in_batches
from foa_pgm.scene.geometry import angles_of, unit_vectors

from ..closeup import CROP, Closeups, look_closer
from ..detectors import Detector
from ..lens import FACE, Lens
from ..video import Frame
from ..weights import published_file
from .estimator import (
    TRUE_PER_STUDIO_DEGREE,
    Estimator,
    Trainable,
    estimates,
    head_readings,
    logits_around,
)
from .zoo_network import ZooNetwork

ZOO = "https://storage.openvinotoolkit.org/repositories/open_model_zoo/2023.0/models_bin/1"
_HEAD, _GAZE = "head-pose-estimation-adas-0001", "gaze-estimation-adas-0002"
_SHA384 = {
    f"{_HEAD}.xml": "b92f6721a43f87fc5b7edda1d062cd05c97452c8990aa951"
    "7da5c959d9cdf4a75a05d3897d6b2bf5bab3dc530ac57947",
    f"{_HEAD}.bin": "ff57525f97d3d837baf03344802a195b504148f8fc818844"
    "c15a89a9f742e770d411113685ec3f648417299bf443dde2",
    f"{_GAZE}.xml": "840d76c3bc0693f5d10966dfa7cac193519227bfe4762d12"
    "d124f24395e3490bf54ec409a09c1e4f962e53900d8b6a14",
    f"{_GAZE}.bin": "6b54573b16ef8a3ca0acf53b26a35215eba250024677081b"
    "37fa531a79b69d2dceb4d25dfd863439383e002f2162c81f",
}

_SIDE = 60  # Pixels of each input.
_FACE_CROP, _EYE_CROP = 1.13, 0.3  # Face heights.
_SMALLEST_FACE = 32  # Pixels. An iris is then under two.
# In profile the eyes close in on each other, and the head's network gives any angle at all.
_EYE_GAPS, _LEAST_PANS = [0.04, 0.14, 0.15], [80, 50, 0]  # Face heights, and degrees.
_PROFILE_GAPS = [0.16, 0.22]  # Where `cnn` has half a say in tilt, and where it has none.
_READABLE_PAN, _READABLE_TILT = 48, 32  # Degrees of the head. Beyond them, gaze falls short of it.
_LOWERED_LIDS = [-28, -16]  # Tilts of gaze at which lids hide the irises wholly, and not at all.
_FAINTEST_IRIS = 0.09  # A log ratio of brightness.
_LINE_OF_LASHES = 0.35  # The depth of the darkest spot, over that of the darkest line.
_DARK_GLASSES = 0.4  # The brightness around the eyes, over that of the face.

_EVIDENCE = np.dtype(
    [
        ("crop", CROP),
        ("face", "u1", (_SIDE, _SIDE, 3)),
        ("eyes", "u1", (2, _SIDE, _SIDE, 3)),  # Turned upright; black if they are too small.
        ("roll", "f4"),  # Of the line between the eyes, in radians clockwise.
    ]
)


class Pretrained(Estimator):
    name, key, is_costly = "adas", _SHA384[f"{_HEAD}.bin"].encode(), True

    def __init__(self, for_profiles: Trainable) -> None:
        self._head, self._gaze, self._for_profiles = _network(_HEAD), _network(_GAZE), for_profiles

    def look(
        self, detector: Detector, frame: Frame, lens: Lens, boxes: NDArray, tracks: NDArray
    ) -> Closeups:
        found = look_closer(detector, frame.image, lens, boxes)
        evidence = np.zeros(len(boxes), _EVIDENCE)
        evidence["crop"] = found.evidence
        axes = FACE * lens.view_maps(found.box)[..., :2]  # Pixels for each face height.
        for row in np.flatnonzero(found.score):
            own, middle, eyes = evidence[row], found.box[row, :2], found.evidence["landmarks"][row]
            own["face"] = _square(frame.image, lens, middle, _FACE_CROP * axes[row])
            if found.box[row, 2] >= _SMALLEST_FACE and eyes.any():
                own["roll"] = np.arctan2(*(eyes[1] - eyes[0])[::-1])
                upright = _EYE_CROP * axes[row] @ _turn(own["roll"])
                places = middle + eyes[:2] @ axes[row].T
                own["eyes"] = [_square(frame.image, lens, eye, upright) for eye in places]
        return found._replace(evidence=evidence)

    def readings(self, evidence: NDArray, detector: Detector) -> NDArray:
        """A lone face is pooled with its mirror image, which in a video would double the work."""
        if len(evidence) == 1:
            both = np.array([[False], [True]])
            head = np.mean([self._heads(evidence, mirrored) for mirrored in both], axis=0)
        else:
            # Always showing the same cheek gives a mirrored video the same answers.
            both = evidence["crop"]["landmarks"][None, :, 2, 0] > 0
            head = self._heads(evidence, both[0])
        head = self._mended_in_profile(head, evidence["crop"], detector)
        readings = head_readings(head, softmax(logits_around(head), axis=-1))
        readings["iris"] = [_iris(own) for own in evidence]
        readable = (np.abs(head) < (_READABLE_PAN, _READABLE_TILT)).all(1)
        if (readable := readable & (readings["iris"] > _FAINTEST_IRIS)).any():
            gazes = [self._gazes(evidence[readable], head[readable], m[readable]) for m in both]
            readings["gaze"][readable] = _under_lids(np.mean(gazes, axis=0), head[readable])
        return readings

    def _heads(self, evidence: NDArray, mirrored: NDArray) -> NDArray:
        def batch(faces: NDArray) -> NDArray:
            outputs = self._head(data=faces)
            pan, down, roll = (np.ravel(outputs[name]) for name in ("fc_y", "fc_p", "fc_r"))
            # Its roll is about the line to the lens, so it turns the direction too.
            return _rolled(np.column_stack([pan, -down]), np.radians(roll))

        faces = np.where(
            mirrored[:, None, None, None], evidence["face"][:, :, ::-1], evidence["face"]
        )
        return in_batches(batch, faces, size=_batch_size(faces)) * _signs(mirrored)

    def _gazes(self, evidence: NDArray, heads: NDArray, mirrored: NDArray) -> NDArray:
        def batch(eyes: NDArray, angles: NDArray) -> NDArray:
            left, right = eyes.swapaxes(0, 1)
            outputs = self._gaze(
                left_eye_image=left, right_eye_image=right, head_pose_angles=angles
            )
            return np.asarray(outputs["gaze_vector"])

        eyes, signs = evidence["eyes"].copy(), _signs(mirrored)
        eyes[mirrored] = eyes[mirrored][:, ::-1, :, ::-1]
        upright = _rolled(heads, -evidence["roll"])
        angles = np.insert(upright * signs * [1, -1], 2, 0, axis=1).astype(np.float32)
        vectors = in_batches(batch, eyes, angles, size=_batch_size(eyes))
        gazes = angles_of(vectors[:, [2, 0, 1]] * [-1, 1, 1])
        return _rolled(gazes * signs, evidence["roll"])

    def _mended_in_profile(self, heads: NDArray, crops: NDArray, detector: Detector) -> NDArray:
        marks = crops["landmarks"]
        gaps = np.linalg.norm(marks[:, 1] - marks[:, 0], axis=1)
        if (rows := marks.any((1, 2)) & (gaps < _PROFILE_GAPS[1])).any():
            other = estimates(self._for_profiles.posteriors(crops[rows], detector))
            (pan, tilt), side = heads[rows].T, np.sign(other[:, 0])
            least = np.interp(gaps[rows], _EYE_GAPS, _LEAST_PANS)
            say = np.interp(gaps[rows], _PROFILE_GAPS, [0.5, 0])
            heads[rows, 0] = np.where(least > 0, side * np.maximum(side * pan, least), pan)
            heads[rows, 1] = tilt + say * (TRUE_PER_STUDIO_DEGREE * other[:, 1] - tilt)
        return heads


def _network(name: str) -> ZooNetwork:
    files = f"{name}.xml", f"{name}.bin"
    return ZooNetwork(
        *(published_file(f"{ZOO}/{name}/FP16/{file}", f"sha384:{_SHA384[file]}") for file in files)
    )


def _square(image: NDArray, lens: Lens, middle: NDArray, sides: NDArray) -> NDArray:
    """The part of a picture whose two `sides` are the columns."""
    corner = middle - sides.sum(1) * (_SIDE - 1) / _SIDE / 2
    return lens.view(image, np.column_stack([sides / _SIDE, corner]), _SIDE)


def _iris(evidence: np.void) -> float:
    """How much darker the plainer iris is than all around it. A shut lid is only a line."""
    red = evidence["eyes"][..., 2]
    if np.quantile(red, 0.75) < _DARK_GLASSES * np.median(evidence["face"][20:45, 20:40, 2]):
        return 0
    depths = []
    for eye in red:
        level = cv2.GaussianBlur(np.log(eye + np.float32(10)), (0, 0), 1)
        down, across = (
            cv2.erode(cv2.morphologyEx(level, cv2.MORPH_BLACKHAT, np.ones(span)), np.ones((3, 3)))[
                19:42, 15:45
            ]
            for span in ((19, 1), (1, 21))
        )
        spot = np.minimum(down, across).max()
        depths.append(spot if spot > _LINE_OF_LASHES * down.max() else 0)
    return max(depths)


def _under_lids(gazes: NDArray, heads: NDArray) -> NDArray:
    """Lowered lids show that a look goes down, but not to which side, or how much further."""
    hidden = np.interp(gazes[:, 1], _LOWERED_LIDS, [1, 0])[:, None]
    guess = np.column_stack([heads[:, 0], np.minimum(heads[:, 1], gazes[:, 1])])
    return gazes + hidden * (guess - gazes)


def _rolled(angles: NDArray, radians: NDArray) -> NDArray:
    """Pans and tilts in a picture that is turned clockwise."""
    rays = unit_vectors(angles)
    rays[:, 1:] = np.einsum("ijn,nj->ni", _turn(-radians), rays[:, 1:])
    return angles_of(rays)


def _turn(radians: NDArray) -> NDArray:
    return np.array([[np.cos(radians), -np.sin(radians)], [np.sin(radians), np.cos(radians)]])


def _signs(mirrored: NDArray) -> NDArray:
    return np.where(mirrored[:, None], [-1, 1], 1)


def _batch_size(rows: NDArray) -> int:
    """Live, a frame has only a few faces."""
    return 1 if len(rows) < 16 else 16
