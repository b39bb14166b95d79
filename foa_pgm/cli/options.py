"""The options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from foa_pgm.errors import InputError, suggest

if TYPE_CHECKING:
    from foa_pgm.analysis.measures import Rules


def _file_option(what: str) -> object:
    return typer.Option(help=f"{what}, if not the folder's own.", rich_help_panel="Files elsewhere")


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
    typer.Option("--out", "-o", help="A CSV file; by default, printed."),
]
EventsFile = Annotated[
    Path | None,
    typer.Option(help="Your events for time courses: time, and any of event, person and meeting."),
]
Thresholds = Annotated[
    list[str] | None,
    typer.Option(help="A threshold in seconds, as in episode=0.3 or follow=2. Repeatable."),
]
CodedFiles = Annotated[
    list[Path] | None,
    typer.Option(
        exists=True,
        help="The coded stretches of `foa sample`: a file, or a folder of them. Repeatable.",
    ),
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
    str | None,
    typer.Option(
        help="adas, cnn, mlp, mlp-classes, rbpf, or a file from `foa train` or `foa adapt`; by "
        "default adas, which sees eyes, if its weights can be had."
    ),
]
SceneFile = Annotated[Path | None, _file_option("The scene")]
PoseFiles = Annotated[
    list[str] | None, _file_option("Head poses: FILE or PERSON=FILE (repeatable)")
]
PosteriorsFile = Annotated[Path | None, _file_option("Pose posteriors")]
LikelihoodsFile = Annotated[Path | None, _file_option("Likelihoods for each target")]
SpeechFile = Annotated[Path | None, _file_option("Speech or a transcript")]
SlidesFile = Annotated[Path | None, _file_option("Slide changes")]
LabelsFile = Annotated[Path | None, _file_option("Labels")]
SourcesFile = Annotated[Path | None, _file_option("sources.yaml, with offsets, names and units")]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        help="An entry of sources.yaml, as in speech.offset=1.5. Repeatable.",
        rich_help_panel="Files elsewhere",
    ),
]


def pairs(given: list[str] | None, form: str) -> dict[str, str]:
    if not all("=" in one for one in given or ()):
        raise InputError(f"give {form}")
    return dict(one.split("=", 1) for one in given or ())


def settings(given: list[str] | None) -> dict[str, str]:
    return pairs(given, "--set as KIND.KEY=VALUE, such as speech.offset=1.5")


def rules(given: list[str] | None) -> Rules:
    from foa_pgm.analysis.measures import Rules

    form, seconds = "--rule as NAME=SECONDS, such as episode=0.3", {}
    for name, value in pairs(given, form).items():
        if name not in (known := vars(Rules())):
            raise InputError(f"there is no rule {name!r}; {suggest(name, known)}")
        try:
            seconds[name] = float(value)
        except ValueError:
            raise InputError(f"give {form}") from None
    return Rules(**seconds)


def poses(given: list[str] | None) -> list[str] | dict[str, str] | None:
    """Files, or a file for each person. A file's own name may hold an equals sign."""
    if given and all("=" in one and not Path(one).exists() for one in given):
        return pairs(given, "--pose as PERSON=FILE")
    return given
