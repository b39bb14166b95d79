"""Where work runs: here, on the local cores, or on a Dask cluster."""

import multiprocessing
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from .errors import InputError, require

# Calls a function, perhaps elsewhere, and gives a future. A future passed as an argument is
# replaced by its result, so large results need not leave their worker.
Submit = Callable[..., Any]


def here(function: Callable, *arguments: Any) -> Future:
    done: Future = Future()
    done.set_result(_call(function, *arguments))
    return done


def in_order(submit: Submit, calls: Iterable[tuple]) -> Iterator[Any]:
    """Each call's future. `here` blocks, so its calls are made one by one as they are wanted."""
    asked = (submit(*call) for call in calls)
    return asked if submit is here else iter(list(asked))


def cores() -> int:
    return os.process_cpu_count() or 1


@contextmanager
def threads(count: int | None = None) -> Iterator[Submit]:
    """For work that shares its data, and is mostly compiled code."""
    pool = ThreadPoolExecutor(count or cores())
    try:
        yield lambda *call: pool.submit(_call, *call)
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def processes(
    count: int | None = None, prepare: Callable[[], object] | None = None
) -> Iterator[Submit]:
    """For whole meetings or folds. Each process first calls `prepare`."""
    pool = ProcessPoolExecutor(count or cores(), multiprocessing.get_context("spawn"), prepare)
    try:
        yield pool.submit
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def cluster(address: str, prepare: Callable[[], object] | None = None) -> Iterator[Submit]:
    """A Dask scheduler's workers. What a lost one held is computed again."""
    distributed = require("distributed", "dask")
    try:
        client = distributed.Client(address, set_as_default=False, timeout=15)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address} ({error})") from None
    with client:
        if prepare:
            client.register_worker_callbacks(prepare)
        yield partial(client.submit, pure=False)


def _call(function: Callable, *arguments: Any) -> Any:
    return function(*(one.result() if isinstance(one, Future) else one for one in arguments))
