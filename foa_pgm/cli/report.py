from pathlib import Path
from typing import Annotated

import typer

from foa_pgm.errors import InputError

from . import options
from .meetings import entries_of, open_focuses


def report(
    paths: options.Results = None,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "-o", help="An .html file or a folder; by default, beside the result."
        ),
    ] = None,
    video: options.VideoFile = None,
    video_offset: options.VideoOffset = 0,
    from_labels: options.FromLabels = False,
    model: options.OtherModel = None,
    plugins: options.Plugins = None,
) -> None:
    """One HTML page for each meeting, which works offline."""
    from foa_pgm.io.media import Recording, linked
    from foa_pgm.report.page import write_report

    entries, is_page = (
        entries_of(paths),
        out is not None and out.suffix.lower() in (".html", ".htm"),
    )
    if len(entries) > 1 and (is_page or video):
        raise InputError("a page and a video belong to one meeting; give --out a folder")
    for entry, focus in zip(entries, open_focuses(paths, model, from_labels, plugins)):
        own = entry.folder or Path(entry.name)
        folder = (own.parent if own.is_file() else own) if out is None else out
        folder = folder / entry.name if out and len(entries) > 1 else folder
        path = folder if is_page else folder / "report.html"
        write_report(linked(focus, [Recording(video, video_offset)] if video else []), path)
        print(f"Wrote {path}")
