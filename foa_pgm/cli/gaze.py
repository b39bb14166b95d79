from pathlib import Path
from typing import Annotated

import typer

from foa_pgm import pipeline


def gaze(
    folder: Annotated[Path, typer.Argument(metavar="MEETING", help="With gaze_pan in pose.csv.")],
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="A new file for labels made from gaze.")
    ] = None,
) -> None:
    """From eye-tracker data: the head's share of gaze, and labels of who is looked at."""
    print(pipeline.gaze(folder, out).round(3).to_string())
    if out:
        print(f"Wrote {out}")
