from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import ValidationError

from foa_pgm.errors import InputError
from foa_pgm.io.files import PathLike, write_text
from foa_pgm.io.folder import find_sources
from foa_pgm.io.formats.scene_file import scene_text
from foa_pgm.io.pose_file import scene_from_pose
from foa_pgm.scene.scene import Scene


def init(
    where: PathLike = ".",
    *,
    layout: str = "round_table",
    people: int | Sequence[str] = 4,
    pose: PathLike | None = None,
    settings: Mapping[str, object] | None = None,
) -> Path:
    """Write a commented scene to edit, and give its path.

    Args:
        where: A meeting folder, or a .yaml file.
        people: How many, or their names anticlockwise.
        pose: Or infer the seats from this tracker's file, which `settings` may describe.
    """
    path = Path(where)
    if path.suffix not in (".yaml", ".yml"):
        path /= "scene.yaml"
    if path.exists():
        raise InputError(f"{path} is already there; edit it, or name another place")
    try:
        if pose:
            sources = find_sources(None, {"pose": pose}, None, settings or {})
            scene = scene_from_pose(sources["pose"])
        else:
            scene = Scene.model_validate({"layout": {"shape": layout, "people": people}})
    except ValidationError as error:
        first = error.errors()[0]
        named = people if isinstance(people, int | str) else ",".join(people)
        option = f"--layout {layout}" if "shape" in first["loc"] else f"--people {named}"
        raise InputError(f"{option}: {first['msg'].removeprefix('Value error, ')}") from None
    write_text(path, scene_text(scene))
    return path
