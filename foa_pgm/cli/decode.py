from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import InputError, warn
from . import options
from .console import progress_bar

if TYPE_CHECKING:
    import xarray as xr


def decode(
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder for the results.")],
    folders: options.Folders = None,
    model: options.ModelName = "default",
    clamp: Annotated[bool, typer.Option("--clamp", help="Hold the focus to the labels.")] = False,
    adapt: Annotated[bool, typer.Option(help="Adapt the head model to each meeting.")] = True,
    per_frame: Annotated[
        bool, typer.Option("--per-frame", help="Each frame's most probable target, not Viterbi.")
    ] = False,
    without: options.Without = None,
    plugins: options.Plugins = None,
    scene: options.SceneFile = None,
    pose: options.PoseFile = None,
    posteriors: options.PosteriorsFile = None,
    likelihoods: options.LikelihoodsFile = None,
    speech: options.SpeechFile = None,
    slides: options.SlidesFile = None,
    labels: options.LabelsFile = None,
) -> None:
    """Decode meetings into focus.csv, focus.nc and timeline.png (in OUT/NAME for several)."""
    if labels and not clamp:
        warn("--labels has no effect without --clamp")
    meetings = options.open_meetings(
        folders,
        scene=scene,
        pose=pose,
        posteriors=posteriors,
        likelihoods=likelihoods,
        speech=speech,
        slides=slides,
        labels=labels if clamp else False,
    )
    names = [meeting.attrs["name"] for meeting in meetings]
    for name in {name for name in names if names.count(name) > 1}:
        raise InputError(f"two meetings are called {name}; rename one, or decode them separately")
    if clamp and labels and labels.resolve() == (out / "focus.csv").resolve():
        raise InputError(f"decoding would overwrite {labels}; rename it, or choose another --out")
    loaded = options.open_model(model, without, plugins)
    with progress_bar("Decoding", len(meetings) if len(meetings) > 1 else None) as show:
        for done, (name, meeting) in enumerate(zip(names, meetings)):
            show(name, done)
            focus = loaded.decode(
                meeting,
                adapt=adapt,
                clamp=clamp,
                per_frame=per_frame,
                progress=lambda step, _, name=name: show(f"{name}: adapting, iteration {step}"),  # type: ignore[misc]
            )
            write_results(focus, meeting, out / name if len(meetings) > 1 else out)


def write_results(focus: "xr.Dataset", meeting: "xr.Dataset", folder: Path) -> None:
    from ..io.files import staged
    from ..io.results import write_focus
    from ..report.timeline import plot_timeline

    with staged(folder) as scratch:
        write_focus(focus, scratch)
        plot_timeline(focus, meeting).savefig(scratch / "timeline.png")
    minutes = float(focus["end"][-1] - focus["time"][0]) / 60
    people = f"{focus.sizes['person']} people" if focus.sizes["person"] > 1 else "1 person"
    print(
        f"{focus.attrs['name']}: {people}, {minutes:.1f} min, "
        f"inference: {focus.attrs['method']}. "
        f"Wrote focus.csv, focus.nc and timeline.png in {folder}"
    )
