"""What the commands print."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

if TYPE_CHECKING:
    from ..analysis.scores import Scores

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


def print_scores(scores: "Scores") -> None:
    people = ", ".join(f"{name} {value:.1%}" for name, value in scores.accuracy_by_person.items())
    print(f"Accuracy: {scores.accuracy:.1%} of {scores.seconds.sum():.0f} labelled seconds")
    print(f"By person: {people}\n")
    by_target = scores.by_target.rename(columns={"f1": "F1"}).rename_axis(None)
    seconds = {"seconds": "{:.1f}".format}
    print(by_target.to_string(formatters=seconds, float_format="{:.3f}".format, na_rep="-"))
    print("\nConfusion in seconds (rows: labels, columns: decoded)")
    print(scores.confusion.rename_axis(index=None, columns=None).round(1).to_string())
