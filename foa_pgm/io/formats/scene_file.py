"""scene.yaml."""

from pathlib import Path
from typing import Any

import yaml

from foa_pgm.scene.scene import Scene

from ..files import PathLike
from .yaml_file import YamlFile

_HEAD = """\
# Who and what is where. Metres: x and y on the floor plan, z up. About 10 cm is close enough.
version: {version}

# position: the head. facing: where pan is zero, in degrees anticlockwise from +x.
# Everyone can look at the others, at each target, and be `unfocused`. To narrow that:
#   looks_at: [P2, table]      present: [0, 600]  (seconds)
participants:
"""
_TARGETS = """
# One line for each thing to look at. size: a box's extent in x, y and z.
# role: screen, table, object (the default), person (someone without pose), or your own word.
targets:
"""
_EXAMPLES = """\
  # screen: {position: [2.6, 0, 1.6], size: [0, 1.6, 1.2], role: screen}
  # laptop: {position: [0.2, 0.3, 0.9], size: [0.3, 0, 0.2]}
  # door: {angles: {P1: [-70, 0], P2: [40, 0]}}  # [pan, tilt] for whoever can see it
"""
_CAMERAS = """
# facing, tilt: the direction of the picture's middle. fov: degrees along its longer side.
# Also: mirrored: true    offset: 2.5  (the meeting's time at its start)    sees: [P1, P2]
cameras:
"""


def read_scene(path: PathLike) -> Scene:
    file = YamlFile(Path(path))
    with file.checking(Scene):
        return Scene.model_validate(file.data)


def scene_text(scene: Scene) -> str:
    """The scene as a commented file, one line for each person and target."""
    data = scene.model_dump(mode="json", exclude_defaults=True)
    people, targets = (_entries(data.get(key, {})) for key in ("participants", "targets"))
    text = _HEAD.format(version=scene.version) + people + _TARGETS + targets + _EXAMPLES
    return text + _CAMERAS + _entries(data["cameras"]) if scene.cameras else text


def _entries(entries: dict[str, Any]) -> str:
    def flow(value: object) -> str:
        return yaml.safe_dump(
            value, default_flow_style=True, sort_keys=False, allow_unicode=True, width=10**6
        )

    return "".join(f"  {flow({name: entry}).strip()[1:-1]}\n" for name, entry in entries.items())
