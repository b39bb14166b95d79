"""The `foa` command. Commands import the library when they run, so that `--help` is quick."""

import atexit
import gc
import io
import os
import sys
import warnings

import typer

from foa_pgm.errors import FoaWarning, InputError

from .analyze import analyze, track
from .compare import compare
from .console import complain
from .decode import decode
from .demo import demo
from .fit import fit
from .gaze import gaze
from .init import init
from .live import live
from .measures import measures
from .pose import pose
from .publish import publish
from .query import query
from .report import report
from .sample import sample
from .score import score
from .study import study
from .train import adapt, train

app = typer.Typer(
    help="Who looks at whom, or at what, in a meeting.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    demo,
    analyze,
    track,
    init,
    decode,
    measures,
    study,
    sample,
    report,
    query,
    score,
    publish,
    live,
    fit,
    compare,
    pose,
    gaze,
    train,
    adapt,
):
    app.command()(command)


def main(arguments: list[str] | None = None) -> None:
    # Looking for garbage among the libraries' objects takes a fifth of a short run.
    gc.set_threshold(100_000, 50, 100)
    atexit.register(gc.freeze)
    # NumPy's products here are small, and its idle threads spin on the cores that ours need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # A terminal may lack the letters of a name.
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.simplefilter("default", FoaWarning)
        warnings.showwarning = lambda message, *_: complain("warning", message)
        try:
            app(arguments, prog_name="foa")
        except InputError as error:
            complain("error", error)
        except OSError as error:
            place = error.filename2 or error.filename or "the output"
            complain("error", f"{place}: {error.strerror}; check the path and the free space")
        sys.exit(1)
