"""What the commands print."""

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

_KIND = ["meeting", "start", "measure"]  # The columns that tell one table from another.
_errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def complain(kind: str, message: object) -> None:
    _errors.print(f"{kind}: {message}", style="red" if kind == "error" else "yellow")


@contextmanager
def progress_bar(title: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """Gives `show(note, done)`. The bar is drawn only on a terminal, and leaves no trace."""
    text, note = (
        TextColumn(f"{{task.{f}}}", markup=False) for f in ("description", "fields[note]")
    )
    columns = text, BarColumn(), TimeElapsedColumn(), note
    with Progress(
        *columns, console=_errors, transient=True, disable=not _errors.is_terminal
    ) as bar:
        task = bar.add_task(title, total=total, note="")
        yield lambda note, done=None: bar.update(task, note=note, completed=done)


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
    interval = f" (95%: {low:.3f} to {high:.3f}, resampling {result.resampled})" * bool(low <= high)
    print(f"\nKappa over {meetings} meeting{'s' * (meetings > 1)}: {result.kappa:.3f}{interval}")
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


def write_table(table: pd.DataFrame, out: Path | None, name: str) -> None:
    """Print it, or write it. Only an earlier table of the same kind is replaced."""
    from foa_pgm.io.files import write_text
    from foa_pgm.io.formats.csv_file import find_header, table_text

    if out is None:
        print(table_text(table), end="")
        return
    out = out if out.suffix else out / f"{name}.csv"
    if out.exists() and find_header(out, _KIND).lacks(_KIND) != [
        n for n in _KIND if n not in table
    ]:
        raise InputError(f"{out} is already there, and is something else; name a new file")
    write_text(out, table_text(table))
    print(f"Wrote {len(table)} rows to {out}")
