from typing import Annotated, Literal

import typer

from foa_pgm import pipeline
from foa_pgm.errors import InputError

from . import options
from .console import (
    print_needs,
    print_table,
    progress_bar,
)
from .process import load_plugins


def measures(
    paths: options.Results = None,
    out: options.TableFile = None,
    table: Annotated[
        Literal["measures", "episodes", "transitions", "cross-recurrence", "time-courses"],
        typer.Option(help="Which table to write."),
    ] = "measures",
    events: options.EventsFile = None,
    rule: options.Thresholds = None,
    window: Annotated[
        list[str] | None,
        typer.Option(help="A length in seconds, or START:END in seconds (repeatable)."),
    ] = None,
    coded: options.CodedFiles = None,
    by: Annotated[
        str | None,
        typer.Option(help="With --coded: means and differences by this condition, or of `all`."),
    ] = None,
    precision: Annotated[
        float, typer.Option(help="With --coded: say how much coding gives intervals of ± this.")
    ] = 0.05,
    samples: Annotated[int, typer.Option(min=0, max=10_000, help="For the intervals.")] = 100,
    seed: Annotated[int, typer.Option(min=0, help="Of the samples.")] = 0,
    from_labels: options.FromLabels = False,
    model: options.OtherModel = None,
    plugins: options.Plugins = None,
    scene: options.SceneFile = None,
    pose: options.PoseFiles = None,
    speech: options.SpeechFile = None,
    slides: options.SlidesFile = None,
    labels: options.LabelsFile = None,
    sources: options.SourcesFile = None,
    settings: options.Settings = None,
) -> None:
    """Gaze measures as one tidy table, with intervals, chance levels, and priors on and off."""
    load_plugins(plugins)
    with progress_bar("Measuring") as progress:
        result = pipeline.measures(
            paths or (),
            out,
            table=table,
            events=events,
            rules=options.rules(rule),
            windows=_windows(window or []),
            coded=coded or (),
            by=by,
            precision=precision,
            samples=samples,
            seed=seed,
            from_labels=from_labels,
            model=model,
            progress=progress,
            scene=scene,
            pose=options.poses(pose),
            speech=speech,
            slides=slides,
            labels=labels,
            sources=sources,
            settings=options.settings(settings),
        )
    print_table(result, out, table)
    if coded:
        print_needs(result, precision, aside=out is None)


def _windows(given: list[str]) -> float | list[tuple[float, float]] | None:
    try:
        if len(given) == 1 and ":" not in given[0]:
            return float(given[0])
        return [(float(a), float(b)) for a, b in (one.split(":") for one in given)] or None
    except ValueError:
        raise InputError("give --window one length, as 60, or spans in seconds, as 0:300") from None
