"""What the commands print."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from foa_pgm.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from foa_pgm.analysis.reliability import Reliability
    from foa_pgm.analysis.scores import Scores
    from foa_pgm.pipeline import Failure, Result

_errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def complain(kind: str, message: object) -> None:
    _errors.print(f"{kind}: {message}", style="red" if kind == "error" else "yellow")


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[str, float], None]]:
    """Gives a job's `progress`. The bar is drawn only on a terminal, and leaves no trace."""
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[note]}", markup=False),
        console=_errors,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # Or piped output would go to the terminal.
        disable=not _errors.is_terminal,
    ) as bar:
        task = bar.add_task(title, total=None, note="")
        yield lambda note, share: bar.update(task, note=note, completed=share, total=1)


@contextmanager
def failures() -> Iterator[Callable[[Failure], None]]:
    """Gives a job's `on_failure`. A bad meeting is reported at once, and the command fails last."""
    from foa_pgm.pipeline.corpus import left_out

    failed: list[Failure] = []

    def report(failure: Failure) -> None:
        failed.append(failure)
        complain("error", f"{failure.name}: {failure.cause}")

    yield report
    if failed:
        raise InputError(left_out(failed))


def print_summary(result: Result) -> None:
    print(result.summary, flush=True)


def print_scores(scores: Scores) -> None:
    people = ", ".join(f"{name} {value:.1%}" for name, value in scores.accuracy_by_person.items())
    print(f"Accuracy: {scores.accuracy:.1%} of {scores.seconds.sum():.0f} labelled seconds")
    print(f"By person: {people}\n")
    by_target = scores.by_target.rename(columns={"f1": "F1"}).rename_axis(None)
    seconds = {"seconds": "{:.1f}".format}
    print(by_target.to_string(formatters=seconds, float_format="{:.3f}".format, na_rep="-"))
    print("\nConfusion in seconds (rows: labels, columns: decoded)")
    print(scores.confusion.rename_axis(index=None, columns=None).round(1).to_string())


def print_reliability(result: Reliability, meetings: int) -> None:
    low, high = result.kappa_interval
    kappa = f"{result.kappa:.3f}"
    if low <= high:  # NaN if there was too little to resample.
        kappa += f" (95%: {low:.3f} to {high:.3f}, resampling {result.resampled})"
    print(f"\nKappa over {meetings} {'meetings' if meetings > 1 else 'meeting'}: {kappa}")
    first, second, matched = result.events
    print(
        f"Event agreement within {result.tolerance:g} s: {result.event_agreement:.3f} "
        f"({matched} of {first} and {second} starts of looks)"
    )
    if result.clamped_seconds:
        print(f"Left out {result.clamped_seconds:.0f} seconds that were clamped")
    if len(result.icc):
        print("\nICC(2,1) of each measure, by the target's role")
        print(result.icc.to_string(index=False, float_format="{:.2f}".format))


def print_table(table: pd.DataFrame, out: Path | None, name: str) -> None:
    """Print it, or else where the job wrote it."""
    from foa_pgm.io.formats.csv_file import table_text
    from foa_pgm.pipeline.outputs import table_file

    if out is None:
        print(table_text(table), end="")
    else:
        print(f"Wrote {len(table)} rows to {table_file(out, name)}")


def print_needs(estimates: pd.DataFrame, precision: float, aside: bool) -> None:
    """`aside` keeps it out of a table that is printed."""
    from foa_pgm.analysis.estimates import needs

    if not (found := needs(estimates)):
        return
    text = (
        f"With {found.coded_share:.0%} of the time coded, nine in ten intervals of looks_at are "
        f"within ±{found.reach:.3f}."
    )
    if found.reach > precision:
        share = math.ceil(100 * found.share_needed) / 100
        text += (
            f" For ±{precision:g}, code about {share:.0%} in all, which is "
            f"{share / found.coded_share:.1f} times as much: give `foa sample` --share {share:g}, "
            "and the same --coded and --seed."
        )
    print(text, file=sys.stderr if aside else sys.stdout)
