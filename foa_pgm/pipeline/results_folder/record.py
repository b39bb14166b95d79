""".foa.json: what a results folder remembers. Its paths start from the folder."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from foa_pgm.errors import InputError, tell

# They sort first, and so are in place before the files that they list. Without the spare, one
# damaged file would make all of ours look like the user's.
NAMES = (".foa.json", ".foa.spare.json")
_VERSION = 2


class Run(BaseModel):
    """The last one that finished. `focus` is the fingerprint of the focus.nc that it left."""

    key: str
    corrections: str
    focus: str | None
    files: list[str]
    warnings: list[str]


class Tracking(BaseModel):
    """What a tracked meeting's own files do not say."""

    videos: list[tuple[str, float]] = []
    attrs: dict[str, str] = {}
    warnings: list[str] = []


class Record(BaseModel):
    """Version 1 has only the first three sets, which hold fingerprints.

    Attributes:
        videos: Of the tracked recordings.
        written: Of every file that we wrote here.
        inferred: Of the scenes that we inferred.
        meeting: Whose results these are: the paths and fingerprints of its observations.
        inputs: The fingerprint of each file that the results were made from.
        speech: The files that the tracked meeting's speech was taken from, and written to.
        listed: For a corpus, the manifest that listed each meeting.
    """

    version: int = _VERSION
    videos: set[str] = set()
    written: set[str] = set()
    inferred: set[str] = set()
    meeting: set[str] = set()
    inputs: dict[str, str | None] = {}
    speech: list[str] = []
    tracking: Tracking = Tracking()
    listed: dict[str, str] = {}
    run: Run | None = None


def read_record(folder: Path) -> Record:
    files = [path for name in NAMES if (path := folder / name).exists()]
    for path in files:
        try:
            record = Record.model_validate_json(path.read_bytes())
        except ValidationError:
            continue
        if record.version > _VERSION:
            raise InputError(f"{folder} was written by a later foa_pgm; upgrade this one")
        return record
    if files:
        tell(f"{files[0]} is damaged, so every file in that folder is kept as if it were edited")
    return Record()


def write_record(record: Record, scratch: Path) -> None:
    for name in NAMES:
        (scratch / name).write_text(record.model_dump_json(), "utf-8")
