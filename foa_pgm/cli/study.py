from pathlib import Path
from typing import Annotated, Literal

import typer

from foa_pgm import pipeline

from . import options
from .console import progress_bar
from .process import load_plugins


def study(
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder for the page and tables.")],
    paths: options.Results = None,
    by: Annotated[
        str | None, typer.Option(help="The manifest's column of conditions, if not `condition`.")
    ] = None,
    baseline: Annotated[str | None, typer.Option(help="The condition to subtract.")] = None,
    unit: Annotated[
        str | None, typer.Option(help="The column that names each pair or group; else by ids.")
    ] = None,
    measure: Annotated[
        list[str] | None, typer.Option(help="Contrast only this measure. Repeatable.")
    ] = None,
    each_person: Annotated[
        bool | None,
        typer.Option(
            "--each-person/--average-people", help="Whether names are roles.", show_default=False
        ),
    ] = None,
    chance: Annotated[
        Literal["shifted", "swapped"], typer.Option(help="How partners are decoupled.")
    ] = "shifted",
    coded: options.CodedFiles = None,
    agreement: Annotated[
        Path | None, typer.Option(exists=True, help="Coders' labels, as for `foa score`.")
    ] = None,
    events: options.EventsFile = None,
    rule: options.Thresholds = None,
    seed: Annotated[int, typer.Option(min=0, help="Of the chance levels.")] = 0,
    from_labels: options.FromLabels = False,
    model: options.OtherModel = None,
    plugins: options.Plugins = None,
) -> None:
    """Contrast a corpus's conditions: one page, with figures, tables and a methods paragraph."""
    load_plugins(plugins)
    with progress_bar("Measuring") as progress:
        result = pipeline.study(
            paths or (),
            out,
            by=by,
            baseline=baseline,
            unit=unit,
            measures=measure or (),
            each_person=each_person,
            chance=chance,
            rules=options.rules(rule),
            seed=seed,
            events=events,
            coded=coded or (),
            agreement=agreement,
            from_labels=from_labels,
            model=model,
            progress=progress,
        )
    design = result.design
    print(
        f"Meetings: {len(design.unit)}. Units: {design.unit.nunique()} ({design.unit_is}). "
        f"Contrasts: {len(result.contrasts)}. Open {out / 'study.html'}"
    )
