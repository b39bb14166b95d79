import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from foa_pgm.errors import InputError

from . import options
from .console import progress_bar
from .corpus import failures, pool
from .meetings import entries_of, open_meetings

if TYPE_CHECKING:
    from foa_pgm.analysis.comparison import Comparison


def compare(
    folders: options.Folders = None,
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model", "-m", help="A preset or model file. Repeatable; first is the base."
        ),
    ] = None,
    out: Annotated[
        Path, typer.Option("--out", "-o", help="The folder for the tables and the plot.")
    ] = Path("comparison"),
    groups: Annotated[
        Path | None,
        typer.Option(help="A table of meeting,group. Meetings that share people share a group."),
    ] = None,
    group_by: Annotated[
        str | None,
        typer.Option(help=r"Or a pattern that finds the group in each folder's name, as 'IS\d+'."),
    ] = None,
    refit: Annotated[bool, typer.Option(help="Refit each fold from untrained values.")] = True,
    ablate: Annotated[bool, typer.Option("--ablate", help="Also leave out each factor.")] = False,
    plugins: options.Plugins = None,
    scene: options.SceneFile = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Cross-validate models, and write comparison.csv, by_meeting.csv and comparison.png."""
    from foa_pgm.analysis import comparison
    from foa_pgm.io.manifest import groups_of

    if not models:
        raise InputError("name the models to compare, as in -m iohmm -m default")
    loaded = {name: options.open_model(name, None, plugins) for name in models}
    entries = entries_of(folders)
    with failures(len(entries)) as failed:
        opened = open_meetings(entries, failed, scene=scene)
        declared = _groups([entry.name for entry, _ in opened], groups, group_by)
        declared = declared or groups_of([entry for entry, _ in opened])
        folds = len(loaded) * len(set(declared) if declared else opened)
        with pool(folds, jobs, scheduler, plugins) as submit, progress_bar("Comparing", 1) as show:
            result = comparison.compare(
                [meeting for _, meeting in opened],
                loaded,
                groups=declared,
                refit=refit,
                ablate=ablate,
                submit=submit,
                progress=lambda note, done, total: show(note, done / total),
            )
        print(result)
        _write(result, out)


def _write(result: Comparison, out: Path) -> None:
    from foa_pgm.io.files import staged
    from foa_pgm.io.formats.csv_file import table_text
    from foa_pgm.report.comparison import plot_comparison

    tables = {"comparison": result.table.reset_index(), "by_meeting": result.by_meeting}
    with staged(out) as scratch:
        for name, table in tables.items():
            (scratch / f"{name}.csv").write_text(table_text(table.round(4)), "utf-8")
        plot_comparison(result.table).savefig(scratch / "comparison.png")
    print(f"Wrote comparison.csv, by_meeting.csv and comparison.png in {out}")


def _groups(names: list[str], file: Path | None, pattern: str | None) -> list[str] | None:
    from foa_pgm.io.formats.csv_file import read_groups

    if file and pattern:
        raise InputError("give either --groups or --group-by")
    if file:
        found = read_groups(file)
    elif pattern:
        try:
            found = {name: match[0] for name in names if (match := re.search(pattern, name))}
        except re.error as error:
            raise InputError(f"--group-by {pattern} is not a regular expression: {error}") from None
    else:
        return None
    if missing := [name for name in names if name not in found]:
        raise InputError(
            f"{file or pattern} gives no group for {missing[0]}; every meeting needs one"
        )
    return [found[name] for name in names]
