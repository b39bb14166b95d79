"""tracking.json: what made a folder's pose.csv, and what its user should check."""

import json
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from foa_pgm.errors import InputError

from .fingerprints import fingerprint

NAME = "tracking.json"


class Note(BaseModel):
    start: float
    end: float
    text: str

    def __str__(self) -> str:
        span = f"From {self.start:.1f} to {self.end:.1f}" if self.end > self.start else None
        return f"{span or f'At {self.start:.1f}'} s, {self.text}"


class TrackingRecord(BaseModel):
    """`made_by` names the detector and the estimator. `pose` is the SHA-256 of what they made."""

    version: int = Field(default=1, le=1)
    made_by: str
    pose: str
    notes: list[Note]

    @property
    def attrs(self) -> dict[str, str]:
        """For a meeting, which hands them on to its focus."""
        return {
            "tracked_by": self.made_by,
            "tracking_notes": json.dumps(list(map(str, self.notes))),
        }


def record_of(pose: Path) -> TrackingRecord | None:
    """The record beside a pose file, unless that has been replaced since."""
    path = pose.with_name(NAME)
    if not (path.is_file() and pose.is_file()):
        return None
    try:
        record = TrackingRecord.model_validate_json(path.read_bytes())
    except ValidationError:
        raise InputError(f"{path} is damaged, or from a later foa_pgm; delete it") from None
    return record if record.pose == fingerprint(pose) else None
