from pathlib import Path
from typing import Annotated

import typer

from foa_pgm.errors import InputError

from .options import csv_only


def gaze(
    folder: Annotated[Path, typer.Argument(metavar="MEETING", help="With gaze_pan in pose.csv.")],
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "-o", callback=csv_only, help="A new file for labels made from gaze."
        ),
    ] = None,
) -> None:
    """From eye-tracker data: the head's share of gaze, and labels of who is looked at."""
    from foa_pgm.analysis.gaze import head_share, labels_from_gaze
    from foa_pgm.io.files import write_text
    from foa_pgm.io.folder import read_meeting

    if out and out.exists():
        raise InputError(f"{out} is already there; name a new file")
    meeting = read_meeting(folder, labels=False)
    print(head_share(meeting).round(3).to_string())
    if out:
        write_text(out, labels_from_gaze(meeting).to_csv(index=False, lineterminator="\n"))
        print(f"Wrote {out}")
