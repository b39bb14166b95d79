from typing import Annotated

import typer

from foa_pgm import pipeline

from . import options
from .console import (
    print_table,
)
from .process import load_plugins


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
    load_plugins(plugins)
    table = pipeline.query(
        paths or (),
        out,
        speaker=speaker,
        to=to,
        about=about,
        looking=options.pairs(looking, "--looking as WHO=TARGET, such as everyone=screen"),
        min_seconds=min_seconds,
        from_labels=from_labels,
        model=model,
    )
    print_table(table, out, "query")
