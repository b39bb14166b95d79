from typing import Annotated

import typer

from . import options
from .console import write_table
from .meetings import open_focuses


def query(
    paths: options.Results = None,
    speaker: Annotated[str | None, typer.Option(help="Who speaks.")] = None,
    to: Annotated[str | None, typer.Option(help="To whom: a person, or group.")] = None,
    about: Annotated[str | None, typer.Option(help="Words that are said.")] = None,
    looking: Annotated[
        list[str] | None,
        typer.Option(help="WHO=TARGET, where WHO is a person, everyone or anyone. Repeatable."),
    ] = None,
    min_seconds: Annotated[float, typer.Option(min=0, help="The shortest to list.")] = 0,
    out: options.TableFile = None,
    from_labels: options.FromLabels = False,
    model: options.OtherModel = None,
    plugins: options.Plugins = None,
) -> None:
    """Find when A spoke to B about a word, or when everyone watched the screen."""
    import pandas as pd

    from foa_pgm.analysis.query import query

    looks = options.pairs(looking, "--looking as WHO=TARGET, such as everyone=screen")
    found = [
        query(focus, speaker=speaker, to=to, about=about, looking=looks, min_seconds=min_seconds)
        for focus in open_focuses(paths, model, from_labels, plugins)
    ]
    write_table(pd.concat(found).round(3), out, "query")
