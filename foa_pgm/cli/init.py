from pathlib import Path
from typing import Annotated, Literal

import typer

from foa_pgm import pipeline

from . import options


def init(
    where: Annotated[
        Path | None, typer.Argument(help="A meeting folder or a .yaml file; by default, here.")
    ] = None,
    layout: Annotated[
        Literal["round_table", "two_rows", "row"], typer.Option(help="The seating plan.")
    ] = "round_table",
    people: Annotated[
        str, typer.Option(help="How many, or their names anticlockwise: Ann,Bo,Cy.")
    ] = "4",
    pose: Annotated[
        Path | None, typer.Option(help="Or infer the seats from a tracker's head positions.")
    ] = None,
    settings: options.Settings = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", help="The same as WHERE.")] = None,
) -> None:
    """Write a commented scene.yaml to edit."""
    path = pipeline.init(
        out or where or ".",
        layout=layout,
        people=int(people) if people.removeprefix("-").isdecimal() else people.split(","),
        pose=pose,
        settings=options.settings(settings),
    )
    print(f"Wrote {path}. Check the seats, add your targets, and put pose.csv beside it.")
