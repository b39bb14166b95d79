"""Running a command over many meetings, wherever there are workers."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple

from foa_pgm import workers
from foa_pgm.errors import FoaWarning, InputError

from .console import complain, progress_bar
from .options import run_plugins

Show = Callable[..., None]
Job = Callable[[Show], str]


class Outcome(NamedTuple):
    summary: str
    warnings: list[str]
    failed: bool = False


def pool(
    tasks: int,
    jobs: int | None,
    scheduler: str | None,
    plugins: list[Path] | None,
    share: bool = False,
) -> AbstractContextManager[workers.Submit]:
    """`share` is for work whose data should stay in one place between its steps."""
    prepare = partial(run_plugins, [path.resolve() for path in plugins or ()])
    count = min(tasks, jobs or workers.cores())
    if scheduler:
        return workers.cluster(scheduler, prepare)
    if count < 2:
        return nullcontext(workers.here)
    return workers.threads(count) if share else workers.processes(count, prepare)


def run_each(
    named: Mapping[str, Job], jobs: int | None, scheduler: str | None, plugins: list[Path] | None
) -> None:
    """Print each job's summary. One that fails is reported, and does not stop the others."""
    if len(named) == 1 and not scheduler:
        ((name, job),) = named.items()
        with progress_bar(name, 1) as show:
            summary = job(show)
        print(summary)
        return
    with (
        failures(len(named)) as failed,
        pool(len(named), jobs, scheduler, plugins) as submit,
        progress_bar("Meetings", len(named)) as show,
    ):
        futures = workers.in_order(submit, ((_guarded, job) for job in named.values()))
        for done, (name, future) in enumerate(zip(named, futures)):
            show(name, done)
            try:
                outcome = future.result()
            except Exception as error:
                outcome = Outcome(f"its worker was lost ({error}); run this again", [], True)
            for message in outcome.warnings:
                complain("warning", message)
            failed(name, outcome.summary) if outcome.failed else print(outcome.summary, flush=True)


@contextmanager
def failures(total: int) -> Iterator[Callable[[str, object], None]]:
    """Gives a way to report a bad meeting at once. If there was one, the command fails last."""
    names: list[str] = []

    def report(name: str, cause: object) -> None:
        if total == 1:
            raise InputError(str(cause))
        names.append(name)
        complain("error", f"{name}: {cause}")

    yield report
    if names:
        raise InputError(f"{len(names)} of {total} meetings were left out: {', '.join(names)}")


def _guarded(job: Job) -> Outcome:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", FoaWarning)
        try:
            summary, failed = job(lambda *_: None), False
        except (InputError, OSError) as error:
            summary, failed = str(error), True
        except Exception as error:
            summary, failed = f"{type(error).__name__}: {error}", True
    return Outcome(summary, list(dict.fromkeys(str(one.message) for one in caught)), failed)
