"""How often a flipped angle is pointed out, and how often a right one is doubted."""

import os
from pathlib import Path

import pandas as pd

import foa_pgm as foa
from foa_pgm.data.signs import flipped_angles
from foa_pgm.data.tables import ANGLES


def outcomes(folder: Path) -> list[dict]:
    whole, rows = foa.read_meeting(folder), []
    for has_labels in {False, "label" in whole}:
        meeting = whole if has_labels else whole.drop_vars("label", errors="ignore")
        doubted = flipped_angles(meeting)
        for angle in ANGLES:
            if angle in meeting and meeting[angle].notnull().any():
                found = angle in flipped_angles(meeting.assign({angle: -meeting[angle]}))
                rows.append(
                    {"labels": has_labels, "angle": angle.removeprefix("gaze_"), "tried": 1}
                    | {"found": found, "false alarms": angle in doubted}
                )
    return rows


if __name__ == "__main__":
    data = Path(os.environ["FOA_DATA"])
    table = pd.DataFrame(
        row | {"data": scene.relative_to(data).parts[0]}
        for scene in sorted(data.rglob("scene.yaml"))
        for row in outcomes(scene.parent)
    )
    print(table.groupby(["data", "labels", "angle"]).sum().to_string())
