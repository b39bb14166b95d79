from pathlib import Path
from typing import Annotated

import typer

from foa_pgm.errors import InputError

from . import options
from .console import progress_bar

_HEADER = b"file,pan,tilt"


def pose(
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE...")],
    out: options.TableFile = None,
    estimator: options.EstimatorName = "cnn",
    detector: options.DetectorName = None,
) -> None:
    """Pan and tilt of each image's largest face. Zero is looking into the lens."""
    from foa_pgm.io.files import write_text
    from foa_pgm.io.formats.csv_file import table_text
    from foa_pgm.vision.stills import head_poses

    if out and out.exists() and not (out.is_file() and out.read_bytes().startswith(_HEADER)):
        raise InputError(f"{out} is already there, and is not a table of poses; name a new file")
    options.keep_compiled_code()
    with progress_bar("Looking", len(images)) as show:
        shown = (show(image.name, done) or image for done, image in enumerate(images))
        table = head_poses(shown, estimator, detector)
    if table["pan"].isna().all():
        raise InputError(
            "found no face in any image; a face needs about 24 pixels, and to be upright"
        )
    text = table_text(table.round(1))
    if out:
        write_text(out, text)
    print(f"Wrote {out}\n" if out else text, end="")
