"""The options that several commands share, and what they load."""

import runpy
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import platformdirs
import typer

from ..errors import InputError
from .console import progress_bar

if TYPE_CHECKING:
    import xarray as xr

    from ..models import Model


def _elsewhere(what: str) -> Any:
    return typer.Option(help=f"{what}, if not the folder's own.", rich_help_panel="Files elsewhere")


Folders = Annotated[
    list[Path] | None,
    typer.Argument(metavar="MEETING...", help="Folders with scene.yaml and pose.csv."),
]
ModelName = Annotated[
    str,
    typer.Option("--model", "-m", help="A preset, a YAML list of factors, or a fitted file."),
]
Without = Annotated[list[str] | None, typer.Option(help="A factor to leave out. Repeatable.")]
Plugins = Annotated[
    list[Path] | None,
    typer.Option("--plugin", help="A Python file to run first, which defines your own factors."),
]
DetectorName = Annotated[
    str | None,
    typer.Option(help="yunet or skin; by default YuNet, if its weights can be had."),
]
EstimatorName = Annotated[
    str,
    typer.Option(help="cnn, mlp, mlp-classes, rbpf, or a file from `foa train` or `foa adapt`."),
]
SceneFile = Annotated[Path | None, _elsewhere("The scene")]
PoseFile = Annotated[Path | None, _elsewhere("Head poses")]
PosteriorsFile = Annotated[Path | None, _elsewhere("Pose posteriors")]
LikelihoodsFile = Annotated[Path | None, _elsewhere("Likelihoods for each target")]
SpeechFile = Annotated[Path | None, _elsewhere("Speech in RTTM")]
SlidesFile = Annotated[Path | None, _elsewhere("Slide changes")]
LabelsFile = Annotated[Path | None, _elsewhere("Labels")]


def keep_compiled_code() -> None:
    """Compiling takes longer than decoding, so it is not repeated in each run."""
    import jax

    if jax.config.values["jax_compilation_cache_dir"] is None:
        jax.config.update("jax_compilation_cache_dir", platformdirs.user_cache_dir("foa_pgm"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def open_model(name: str, without: list[str] | None, plugins: list[Path] | None) -> "Model":
    from ..models import load_model

    keep_compiled_code()
    for plugin in plugins or ():
        runpy.run_path(str(plugin))
    return load_model(name).without(*without or ())


def open_meetings(folders: list[Path] | None, **files: Any) -> list["xr.Dataset"]:
    """Every meeting is read before any is worked on, so that a bad file stops the run early."""
    from ..io.folder import read_meeting

    if not folders and not files["scene"]:
        raise InputError("name a meeting folder, or give --scene and --pose")
    own = [kind for kind, path in files.items() if path and kind != "scene"]
    if own and len(folders or ()) > 1:
        raise InputError(f"--{own[0]} belongs to one meeting; put each one's file in its folder")
    meetings = []
    with progress_bar("Reading", len(folders or [None])) as show:
        for done, folder in enumerate(folders or [None]):
            show(str(folder or ""), done)
            meetings.append(read_meeting(folder, **files))
    return meetings
