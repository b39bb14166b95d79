from pathlib import Path
from typing import Annotated

import typer

from foa_pgm import pipeline

from . import options
from .console import progress_bar
from .process import load_plugins


def publish(
    results: Annotated[Path, typer.Argument(help="A results folder, or a folder of them.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="A new folder for the copy.")],
    keep: Annotated[
        list[str] | None,
        typer.Option(help="A manifest's column whose values stay, not codes. Repeatable."),
    ] = None,
    plugins: options.Plugins = None,
) -> None:
    """A copy of results with no words, faces, paths or names."""
    load_plugins(plugins)
    with progress_bar("Publishing") as progress:
        published = pipeline.publish(results, out, keep=keep or (), progress=progress)
    print(f"Wrote {out}. This key to it is saved nowhere:")
    for codes in published.codes.values():
        for name, code in codes.items():
            print(f"  {code}: {name}")
    if published.kept:
        print("Check that the names that were kept give nobody away:", ", ".join(published.kept))
