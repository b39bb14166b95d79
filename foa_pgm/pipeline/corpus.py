"""Doing a job for many meetings, wherever there are workers. A bad meeting stops no other."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple

import xarray as xr

from foa_pgm import workers
from foa_pgm.errors import FoaWarning, InputError, warn
from foa_pgm.io.files import PathLike
from foa_pgm.io.results import read_focus

from .models import run_plugins
from .progress import Progress, ignore


class Result(NamedTuple):
    """One meeting's results folder. `skipped` says that it was already up to date."""

    name: str
    folder: Path
    summary: str
    skipped: bool

    def focus(self) -> xr.Dataset:
        return read_focus(self.folder)


class Failure(NamedTuple):
    """A meeting that was left out, of the `total` that were named."""

    name: str
    cause: str
    total: int


class Task(NamedTuple):
    """`run` brings the folder up to date, and gives a summary or None if it already was."""

    folder: Path
    run: Callable[[Progress], str | None]


type OnFailure = Callable[[Failure], object] | None
type Prepare = Callable[[], object] | None


class Workers(NamedTuple):
    """Where meetings run. The fields are the jobs' keywords of the same names."""

    jobs: int | None
    scheduler: str | None
    prepare: Prepare
    plugins: Sequence[PathLike] = ()

    def pool(self, tasks: int, threads: bool = False) -> AbstractContextManager[workers.Submit]:
        """`threads` is for work whose data should stay in one place between its steps."""
        start = partial(_start_worker, self.prepare, [Path(one).resolve() for one in self.plugins])
        count = min(tasks, self.jobs or workers.cores())
        if self.scheduler:
            return workers.cluster(self.scheduler, start)
        if count < 2:
            return nullcontext(workers.here)
        return workers.threads(count) if threads else workers.processes(count, start)


def run_each(
    tasks: Mapping[str, Task],
    where: Workers,
    progress: Progress,
    on_result: Callable[[Result], object],
    on_failure: OnFailure,
) -> list[Result]:
    results = []

    def finish(name: str, summary: str | None) -> None:
        folder = tasks[name].folder
        unchanged = f"{folder}: skipped, as nothing has changed; --force runs it again"
        results.append(Result(name, folder, summary or unchanged, skipped=summary is None))
        on_result(results[-1])

    if len(tasks) == 1 and not where.scheduler:
        ((name, task),) = tasks.items()
        finish(name, task.run(progress))
        return results
    with leaving_out(len(tasks), on_failure) as leave_out, where.pool(len(tasks)) as submit:
        futures = workers.in_order(submit, ((_attempt, task) for task in tasks.values()))
        for done, (name, future) in enumerate(zip(tasks, futures)):
            progress(name, done / len(tasks))
            try:
                attempt = future.result()
            except Exception as error:
                attempt = _Attempt(None, f"its worker was lost ({error}); run this again", [])
            for message in attempt.warnings:
                warn(message)
            if attempt.error is None:
                finish(name, attempt.summary)
            else:
                leave_out(name, attempt.error)
    return results


@contextmanager
def leaving_out(total: int, on_failure: OnFailure) -> Iterator[Callable[[str, str], None]]:
    """Gives `leave_out(name, cause)`. With no `on_failure`, they are raised once all is done."""
    failures: list[Failure] = []

    def leave_out(name: str, cause: str) -> None:
        if total == 1:
            raise InputError(cause)
        (on_failure or failures.append)(Failure(name, cause, total))

    try:
        yield leave_out
    except InputError as error:
        if not failures:
            raise
        # Such as that no meeting was left to fit, which only the failures explain.
        raise InputError(f"{error}; {_explained(failures)}") from None
    if failures:
        raise InputError(_explained(failures))


def left_out(failures: Sequence[Failure]) -> str:
    names = ", ".join(failure.name for failure in failures)
    return f"{len(failures)} of {failures[0].total} meetings were left out: {names}"


def _explained(failures: Sequence[Failure]) -> str:
    return "\n".join([left_out(failures), *(f"{one.name}: {one.cause}" for one in failures)])


class _Attempt(NamedTuple):
    summary: str | None
    error: str | None
    warnings: list[str]


def _attempt(task: Task) -> _Attempt:
    """Errors and warnings come back as text, since a worker has nobody to tell."""
    summary = cause = None
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", FoaWarning)
        try:
            summary = task.run(ignore)
        except (InputError, OSError) as error:
            cause = str(error)
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
    return _Attempt(summary, cause, list(dict.fromkeys(str(one.message) for one in caught)))


def _start_worker(prepare: Prepare, plugins: Sequence[Path]) -> None:
    if prepare:
        prepare()
    run_plugins(plugins)
