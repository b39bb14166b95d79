"""How bad input is reported."""

import difflib
import importlib
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any


class InputError(ValueError):
    """Something that the user can mend. The message names the place, the cause and the remedy."""


class FoaWarning(UserWarning):
    """The work went on, but its result may not be what the user expects."""


_NOTED: ContextVar[list[str]] = ContextVar("noted")


def warn(message: str) -> None:
    _NOTED.get([]).append(message)
    warnings.warn(message, FoaWarning, stacklevel=3)


def tell(message: str) -> None:
    """Warn of something that has no bearing on the results, and so is not recorded in them."""
    warnings.warn(message, FoaWarning, stacklevel=3)


@contextmanager
def noting_warnings() -> Iterator[None]:
    """Within it, `warnings_so_far` lists this thread's, whatever Python's filters hide."""
    with _NOTED.set([]):
        yield


def warnings_so_far() -> list[str]:
    return list(dict.fromkeys(_NOTED.get([])))


def suggest(word: str, known: Iterable[str]) -> str:
    """A remedy for a name that is not among `known`."""
    known = list(map(str, known))
    close = difflib.get_close_matches(word, known, n=1, cutoff=0.7)
    return f"did you mean {close[0]!r}?" if close else f"use one of: {', '.join(known)}"


def require(module: str, extra: str) -> Any:
    """Import a module that only an extra installs."""
    try:
        return importlib.import_module(module)
    except ImportError:
        if extra == "pgmpy" and sys.version_info >= (3, 15):
            raise InputError("pgmpy has no build for this Python; use Python 3.14") from None
        raise InputError(
            f'this needs {extra}; in foa_pgm\'s folder, run: pip install ".[{extra}]"'
        ) from None
