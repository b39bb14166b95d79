from pathlib import Path
from typing import Annotated

import typer

from foa_pgm import pipeline

from . import options
from .console import print_table, progress_bar


def sample(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="MEETING...", help="Results, meeting folders, or a manifest."),
    ],
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="A .csv file, or .eaf for ELAN; by default, printed."),
    ] = None,
    share: Annotated[float, typer.Option(help="Of each meeting's time.")] = 0.2,
    seconds: Annotated[float, typer.Option(help="The length of a stretch.")] = 3.0,
    seed: Annotated[int, typer.Option(min=0, help="Keep it, to extend a sample.")] = 0,
    coded: Annotated[
        list[Path] | None,
        typer.Option(exists=True, help="Leave out what this has coded already. Repeatable."),
    ] = None,
    settings: options.Settings = None,
) -> None:
    """Draw random stretches to code, for `foa measures --coded`."""
    with progress_bar("Drawing") as progress:
        plan = pipeline.sample(
            paths,
            out,
            share=share,
            seconds=seconds,
            seed=seed,
            coded=coded or (),
            settings=options.settings(settings),
            progress=progress,
        )
    if out is None:
        return print_table(plan, None, "plan")
    from foa_pgm.pipeline.jobs.sample import plan_path

    path, minutes = (
        plan_path(out, 1 + ("meeting" in plan)),
        (plan["end"] - plan["start"]).sum() / 60,
    )
    how = "Fill in its annotations" if out.suffix.lower() == ".eaf" else "Add a column `target`"
    print(
        f"Wrote {len(plan)} stretches, {minutes:.1f} person-minutes in all, to {path}. {how}, "
        "split a stretch where the target changes, and give it to `foa measures --coded`"
    )
