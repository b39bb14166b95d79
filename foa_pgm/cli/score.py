from pathlib import Path
from typing import Annotated

import typer

from foa_pgm.errors import InputError, warn

from . import options
from .codings import codings, read_pair
from .console import print_reliability, print_scores

_CODING = (
    "A table, ELAN or Praat file, focus.nc, or its folder. Or a folder of those, or a manifest."
)


def score(
    focus: Annotated[Path, typer.Argument(help=f"The coding to test. {_CODING}")],
    labels: Annotated[Path, typer.Argument(help="The one to compare it with, likewise.")],
    tolerance: Annotated[
        float, typer.Option(min=0, help="Seconds by which the starts of one look may differ.")
    ] = 0.5,
    sources: options.SourcesFile = None,
    settings: options.Settings = None,
) -> None:
    """How well two codings agree: accuracy, F1, kappa, events, and each measure's ICC."""
    from foa_pgm.analysis.reliability import reliability

    ones, others = codings(focus), codings(labels)
    if len(ones) == len(others) == 1:
        pairs = list(zip(ones.values(), others.values()))
    else:
        pairs = [(ones[name], others[name]) for name in ones if name in others]
        if not pairs:
            raise InputError(f"no meeting in {focus} has the name of one in {labels}")
        if alone := sorted(ones.keys() ^ others.keys()):
            warn(f"leaving out {', '.join(alone)}, which only one of the two has")
    files = options.files(None, None, sources, settings)
    result = reliability((read_pair(*pair, files) for pair in pairs), tolerance)
    print_scores(result.scores)
    print_reliability(result, len(pairs))
