"""The options that several commands share, and what they load."""

import os
import runpy
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import platformdirs
import typer

from foa_pgm.errors import InputError

if TYPE_CHECKING:
    from foa_pgm.models import Model


def _elsewhere(what: str) -> Any:
    return typer.Option(help=f"{what}, if not the folder's own.", rich_help_panel="Files elsewhere")


def csv_only(path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in ("", ".csv", ".txt"):
        raise InputError(f"{path}: tables are CSV, which spreadsheets open; end the name in .csv")
    return path


Folders = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="MEETING...", help="Folders with scene.yaml and pose.csv, or a manifest."
    ),
]
Results = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="MEETING...", help="Results of `foa decode`, or meetings to decode, or a manifest."
    ),
]
FromLabels = Annotated[
    bool, typer.Option("--from-labels", help="Use the meetings' labels, and no model.")
]
OtherModel = Annotated[
    str | None, typer.Option("--model", "-m", help="Decode afresh with this preset or file.")
]
VideoFile = Annotated[
    Path | None,
    typer.Option(exists=True, dir_okay=False, help="A video to link to, if not the scene's."),
]
VideoOffset = Annotated[float, typer.Option(help="The meeting's time at that video's start.")]
Jobs = Annotated[
    int | None,
    typer.Option(
        "--jobs",
        "-j",
        min=1,
        help="Meetings at once; by default, one for each core.",
        rich_help_panel="Many meetings",
    ),
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        help="A Dask scheduler's address, whose workers see the same files.",
        rich_help_panel="Many meetings",
    ),
]
Force = Annotated[
    bool,
    typer.Option("--force", help="Redo finished meetings too.", rich_help_panel="Many meetings"),
]
TableFile = Annotated[
    Path | None,
    typer.Option("--out", "-o", callback=csv_only, help="A CSV file; by default, printed."),
]
ModelName = Annotated[
    str,
    typer.Option("--model", "-m", help="A preset, a YAML list of factors, or a fitted file."),
]
Without = Annotated[list[str] | None, typer.Option(help="A factor to leave out. Repeatable.")]
Plugins = Annotated[
    list[Path] | None,
    typer.Option(
        "--plugin",
        exists=True,
        dir_okay=False,
        help="A Python file to run first, which defines your own factors.",
    ),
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
PoseFiles = Annotated[list[str] | None, _elsewhere("Head poses: FILE or PERSON=FILE (repeatable)")]
PosteriorsFile = Annotated[Path | None, _elsewhere("Pose posteriors")]
LikelihoodsFile = Annotated[Path | None, _elsewhere("Likelihoods for each target")]
SpeechFile = Annotated[Path | None, _elsewhere("Speech or a transcript")]
SlidesFile = Annotated[Path | None, _elsewhere("Slide changes")]
LabelsFile = Annotated[Path | None, _elsewhere("Labels")]
SourcesFile = Annotated[Path | None, _elsewhere("sources.yaml, with offsets, names and units")]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        help="An entry of sources.yaml, as in speech.offset=1.5. Repeatable.",
        rich_help_panel="Files elsewhere",
    ),
]


def keep_compiled_code() -> None:
    """Compiling takes longer than decoding, so it is not repeated in each run."""
    import jax

    # On a GPU, the first of several workers would otherwise take most of the memory.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if jax.config.values["jax_compilation_cache_dir"] is None:
        jax.config.update("jax_compilation_cache_dir", platformdirs.user_cache_dir("foa_pgm"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def run_plugins(plugins: list[Path] | None) -> None:
    keep_compiled_code()
    for plugin in plugins or ():
        runpy.run_path(str(plugin))


def open_model(name: str, without: list[str] | None, plugins: list[Path] | None) -> Model:
    from foa_pgm.models import load_model

    run_plugins(plugins)
    return load_model(name).without(*without or ())


def pairs(given: list[str] | None, form: str) -> dict[str, str]:
    if not all("=" in one for one in given or ()):
        raise InputError(f"give {form}")
    return dict(one.split("=", 1) for one in given or ())


def files(
    scene: Path | None,
    pose: list[str] | None,
    sources: Path | None,
    settings: list[str] | None,
    **others: Any,
) -> dict[str, Any]:
    """The options that name and describe files, as `read_meeting` takes them."""
    poses: Any = [Path(one).absolute() for one in pose] if pose else None
    if pose and all("=" in one and not Path(one).exists() for one in pose):
        poses = {who: Path(path).absolute() for who, path in (one.split("=", 1) for one in pose)}
    stated = pairs(settings, "--set as KIND.KEY=VALUE, such as speech.offset=1.5")
    paths = {"scene": scene, "sources": sources} | others
    # A worker may have another working folder.
    paths = {kind: path and path.absolute() for kind, path in paths.items()}
    return paths | {"pose": poses, "settings": stated}
