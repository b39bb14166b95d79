from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from foa_pgm.data.tables import ANGLES
from foa_pgm.errors import InputError
from foa_pgm.io.files import PathLike, Paths, as_paths, write_text
from foa_pgm.io.formats.csv_file import table_text
from foa_pgm.vision.stills import head_poses

from ..outputs import csv_file
from ..progress import Progress, ignore

_HEADER = b"file,pan,tilt"


def pose(
    images: Paths,
    out: PathLike | None = None,
    *,
    estimator: str | Path | None = None,
    detector: str | Path | None = None,
    progress: Progress = ignore,
) -> pd.DataFrame:
    """`foa.head_poses`, which must find a face. `out` replaces only an earlier table of poses."""
    paths, file = as_paths(images), None if out is None else csv_file(out)
    if file and file.exists() and not (file.is_file() and file.read_bytes().startswith(_HEADER)):
        raise InputError(f"{file} is already there, and is not a table of poses; name a new file")

    def each_image() -> Iterator[Path]:
        for done, path in enumerate(paths):
            progress(path.name, done / len(paths))
            yield path

    table = head_poses(each_image(), estimator, detector).round(
        dict.fromkeys(ANGLES, 1) | {"confidence": 2}
    )
    if table["pan"].isna().all():
        raise InputError(
            "found no face in any image; a face needs about 24 pixels, and to be upright"
        )
    if file:
        write_text(file, table_text(table))
    return table
