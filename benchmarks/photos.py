"""The default estimator on the photos of Pointing'04: angles, small faces and covered ones.

Its two networks have not seen these people. `cnn` has, and it says which way a profile faces.
"""

from collections.abc import Callable

import ami
import cv2
import numpy as np
import pandas as pd
import pointing
from head_pose import FULL
from numpy.typing import NDArray

from foa_pgm.data.tables import ANGLES
from foa_pgm.vision.front_end import FrontEnd
from foa_pgm.vision.pose.pretrained import Pretrained
from foa_pgm.vision.stills import face_values, largest_face, read_image

type Alteration = Callable[[NDArray, NDArray], NDArray]


class NetworkAlone(Pretrained):
    def _mended_in_profile(self, heads: NDArray, *_: object) -> NDArray:
        return heads


def covering(top: float, bottom: float, half_width: float, colour: tuple[int, ...]) -> Alteration:
    """A plain rectangle, in face heights from the face's middle."""

    def alter(image: NDArray, box: NDArray) -> NDArray:
        corners = box[:2] + box[2] * np.array([[-half_width, top], [half_width, bottom]])
        return cv2.rectangle(image.copy(), *corners.astype(int).tolist(), colour, -1)

    return alter


def shrinking(face: int) -> Alteration:
    return lambda image, _: cv2.resize(image, None, None, *[face / FULL] * 2, cv2.INTER_AREA)


ALTERATIONS: dict[str, Alteration] = {
    "as taken": lambda image, _: image,
    "48 px": shrinking(48),
    "24 px": shrinking(24),
    "paper up to the nose": covering(0.1, 1, 0.6, (235, 235, 235)),
    "cup at the mouth": covering(0.15, 0.7, 0.2, (200, 220, 235)),
    "band over the eyes": covering(-0.25, 0.02, 0.45, (20, 20, 20)),
}


def table(photos: dict, front_end: FrontEnd, alter: Alteration | None = None) -> pd.DataFrame:
    rows = []
    for path, angles in photos.items():
        image = read_image(path)
        if alter and (box := largest_face(image, front_end.detector)) is not None:
            image = alter(image, box)
        rows.append([*face_values(image, front_end), *angles])
    return pd.DataFrame(rows, columns=[*ANGLES, "confidence", "marker pan", "marker tilt"])


def agreement(rows: pd.DataFrame, prefix: str = "") -> dict[str, float]:
    """Heads turn less than the markers say, so the error is what a straight line leaves."""
    found = {"read, %": 100 * rows[f"{prefix}pan"].notna().mean()}
    for angle in "pan", "tilt":
        ours, marker = rows[[prefix + angle, f"marker {angle}"]].dropna().to_numpy().T
        line = np.polynomial.Polynomial.fit(ours, marker, 1)
        found[f"{angle}, r"] = np.corrcoef(ours, marker)[0, 1]
        found[f"{angle}, error"] = np.abs(line(ours) - marker).mean()
    return found


if __name__ == "__main__":
    default = FrontEnd.load("yunet", "adas")
    alone = default._replace(estimator=NetworkAlone(FrontEnd.load("yunet", "cnn").estimator))
    every = [one for person in pointing.people() for one in pointing.photos(person).items()]
    photos = dict(every[::4])
    ours = table(photos, default)
    rows = {"head": agreement(ours), "the network alone": agreement(table(photos, alone))}
    ami.show(f"{len(photos)} photos", pd.DataFrame(rows | {"gaze": agreement(ours, "gaze_")}).T)

    frontal = dict([(path, angles) for path, angles in every if np.abs(angles).max() <= 15][::2])
    shares = {}
    for name, alter in ALTERATIONS.items():
        own = table(frontal, default, alter)
        shares[name] = {
            "found, %": 100 * own["pan"].notna().mean(),
            "with gaze, %": 100 * own["gaze_pan"].notna().mean(),
            "confidence, %": 100 * own["confidence"].mean(),
        }
    ami.show(f"{len(frontal)} frontal photos", pd.DataFrame(shares).T)
