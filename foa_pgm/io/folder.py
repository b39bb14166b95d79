"""A meeting folder: scene.yaml, pose.csv and whatever else was recorded."""

import json
from pathlib import Path
from typing import Any, Literal

import xarray as xr

from ..alignment import make_meeting
from ..errors import InputError
from ..scene import Scene
from . import csv_file
from .files import PathLike, fingerprint
from .posterior_file import read_posteriors
from .rttm import read_rttm
from .scene_file import read_scene

_SUFFIXES = {
    "scene": (".yaml", ".yml"),
    "pose": (".csv",),
    "posteriors": (".nc",),
    "likelihoods": (".csv",),
    "speech": (".rttm",),
    "slides": (".csv",),
    "labels": (".csv",),
}
Source = PathLike | Literal[False] | None


def read_meeting(
    folder: PathLike | None = None,
    *,
    scene: Scene | PathLike | None = None,
    pose: Source = None,
    posteriors: Source = None,
    likelihoods: Source = None,
    speech: Source = None,
    slides: Source = None,
    labels: Source = None,
) -> xr.Dataset:
    """Read a meeting folder. A keyword names a file elsewhere, or with False leaves one out."""
    folder = None if folder is None else Path(folder)
    if folder is not None and not folder.is_dir():
        raise InputError(f"{folder} is not a folder; name one that holds scene.yaml and pose.csv")
    given: dict[str, Any] = {
        "scene": False if isinstance(scene, Scene) else scene,
        "pose": pose,
        "posteriors": posteriors,
        "likelihoods": likelihoods,
        "speech": speech,
        "slides": slides,
        "labels": labels,
    }
    paths = {
        kind: Path(path)
        for kind, source in given.items()
        if (path := _find(folder, kind) if source is None else source)
    }
    where = folder or "the meeting"
    if not isinstance(scene, Scene):
        if "scene" not in paths:
            raise InputError(f"{where} has no scene.yaml; `foa init` writes one to edit")
        scene = read_scene(paths["scene"])
    if not (observed := paths.get("pose") or paths.get("posteriors") or paths.get("likelihoods")):
        raise InputError(f"{where} has no pose.csv; add one with the columns time,person,pan,tilt")

    name = folder.resolve().name if folder else observed.stem
    readers: dict[str, Any] = {
        "pose": csv_file.read_pose,
        "posteriors": read_posteriors,
        "likelihoods": lambda path: csv_file.read_likelihoods(path, scene.candidates),
        "speech": lambda path: read_rttm(path, name),
        "slides": csv_file.read_slides,
        "labels": csv_file.read_glances,
    }
    tables = {kind: read(paths[kind]) for kind, read in readers.items() if kind in paths}
    sources = json.dumps({kind: fingerprint(path) for kind, path in paths.items()})
    return make_meeting(scene, name=name, **tables).assign_attrs(sources=sources)


def _find(folder: Path | None, kind: str) -> Path | None:
    if folder is None:
        return None
    named = sorted(path for path in folder.iterdir() if path.stem.lower() == kind)
    readable = [path for path in named if path.suffix.lower() in _SUFFIXES[kind]]
    if len(readable) > 1:
        raise InputError(f"{readable[0]} and {readable[1]} are both there; keep one")
    # Passing over speech.vtt in silence would quietly give a worse answer.
    if not readable and (others := [path for path in named if path.is_file()]):
        raise InputError(f"{others[0]} cannot be read; convert it to {kind}{_SUFFIXES[kind][0]}")
    return readable[0] if readable else None
