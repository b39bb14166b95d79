from pathlib import Path
from typing import Annotated, Literal

import typer

from foa_pgm.errors import InputError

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
    from pydantic import ValidationError

    from foa_pgm.io.files import write_text
    from foa_pgm.io.folder import find_sources
    from foa_pgm.io.formats.scene_file import scene_text
    from foa_pgm.io.pose_file import scene_from_pose
    from foa_pgm.scene.scene import Scene

    path = out or where or Path()
    path = path if path.suffix in (".yaml", ".yml") else path / "scene.yaml"
    if path.exists():
        raise InputError(f"{path} is already there; edit it, or name another place")
    seated = people if people.lstrip("-").isdigit() else people.split(",")
    try:
        if pose:
            stated = options.files(None, None, None, settings)["settings"]
            scene = scene_from_pose(find_sources(None, {"pose": pose}, None, stated)["pose"])
        else:
            scene = Scene.model_validate({"layout": {"shape": layout, "people": seated}})
    except ValidationError as error:
        reason = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise InputError(f"--people {people}: {reason}") from None
    write_text(path, scene_text(scene))
    print(f"Wrote {path}. Check the seats, add your targets, and put pose.csv beside it.")
