from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Unpack

from foa_pgm.errors import InputError
from foa_pgm.io.files import PathLike, Paths, as_paths
from foa_pgm.io.folder import Files
from foa_pgm.models import Model, load_model, save_model

from ..corpus import OnFailure, Prepare, Workers, leaving_out
from ..corrected import with_corrections
from ..meetings import absolute, entries_of, open_meetings
from ..models import open_model, run_plugins
from ..progress import Progress, ignore


class Fitted(NamedTuple):
    """The model, how many meetings it learned from, and how many of those had labels."""

    model: Model
    meetings: int
    labelled: int


def fit(
    meetings: Paths,
    out: PathLike | None = None,
    *,
    model: Model | PathLike = "default",
    freeze: Sequence[str] = (),
    iterations: int = 100,
    standard_errors: bool = False,
    ignore_labels: bool = False,
    without: Sequence[str] = (),
    plugins: Paths = (),
    jobs: int | None = 1,
    scheduler: str | None = None,
    prepare: Prepare = None,
    progress: Progress = ignore,
    on_failure: OnFailure = None,
    **files: Unpack[Files],
) -> Fitted:
    """`Model.fit` for meetings on disk. Arguments from `without` on are as for `foa.decode`.

    Args:
        out: A file for the model. One that is there is replaced only if it is a fitted model.
    """
    run_plugins(code := as_paths(plugins))
    start = open_model(model, without)
    if out is not None and not _is_replaceable(Path(out), model):
        raise InputError(f"{out} is an input or is not a fitted model; choose another --out")
    if ignore_labels:
        files["labels"] = False
    files = absolute(files)
    entries = entries_of(meetings, files)
    with leaving_out(len(entries), on_failure) as leave_out:
        opened = [
            with_corrections(meeting, None if ignore_labels else entry.folder)
            for entry, meeting in open_meetings(entries, files, leave_out, progress)
        ]
        with Workers(jobs, scheduler, prepare, code).pool(len(opened), threads=True) as submit:
            fitted = start.fit(
                opened,
                freeze=freeze,
                iterations=iterations,
                standard_errors=standard_errors,
                submit=submit,
                progress=lambda step, value: progress(
                    f"iteration {step}, objective {value:.1f}", step / max(1, iterations)
                ),
            )
        if out is not None:
            save_model(fitted, out)
    return Fitted(fitted, len(opened), sum("label" in meeting for meeting in opened))


def _is_replaceable(out: Path, start: Model | PathLike) -> bool:
    if not out.exists():
        return True
    if not isinstance(start, Model) and out.resolve() == Path(start).resolve():
        return False
    try:
        return bool(load_model(out).training)
    except InputError:
        return False
