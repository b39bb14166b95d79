"""`foa pose` on people of Pointing'04 whom the network has not seen, at three sizes of face."""

import tempfile
import warnings
from pathlib import Path

import ami
import cv2
import numpy as np
import pandas as pd
import pointing

import foa_pgm as foa

FULL = 130  # Pixels: about the median height of the detector's box in these photos.


def errors(person: str, weights: Path, face: int) -> pd.DataFrame:
    photos = pointing.photos(person)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        files = [Path(folder) / f"{path.stem}.png" for path in photos]
        for path, file in zip(photos, files):
            scale = {"fx": face / FULL, "fy": face / FULL, "interpolation": cv2.INTER_AREA}
            cv2.imwrite(str(file), cv2.resize(cv2.imread(str(path)), None, **scale))
        poses = foa.head_poses(files, weights)[["pan", "tilt"]]
    # A face that is not found counts as a guess of zero.
    missed = (poses.fillna(0) - np.array(list(photos.values()))).abs()
    return missed.assign(found=poses["pan"].notna(), person=person, face=face)


if __name__ == "__main__":
    table = pd.concat(
        errors(person, pointing.without("cnn", fold), face)
        for fold in pointing.folds()
        for person in fold
        for face in (FULL, 32, 24)
    )
    designed = table["person"].isin(pointing.folds()[0])
    groups = {"nine people": table[~designed], "design people": table[designed], "all": table}
    for title, rows in groups.items():
        ami.show(f"Mean error in degrees: {title}", rows.groupby("face").mean(numeric_only=True))
    ami.show("By person", table[table["face"] == FULL].groupby("person")[["pan", "tilt"]].mean())
