from pathlib import Path
from typing import TYPE_CHECKING

from foa_pgm.errors import InputError
from foa_pgm.io.files import PathLike, Paths, staged
from foa_pgm.io.manifest import Entry
from foa_pgm.io.media import linked, recordings
from foa_pgm.report.page import write_report

from ..meetings import entries_of, open_focuses
from ..progress import Progress, ignore
from ..results_folder import ResultsFolder

if TYPE_CHECKING:
    from foa_pgm.models import Model


def report(
    meetings: Paths,
    out: PathLike | None = None,
    *,
    video: PathLike | None = None,
    video_offset: float = 0,
    from_labels: bool = False,
    model: Model | PathLike | None = None,
    progress: Progress = ignore,
) -> list[Path]:
    """Write a page for each meeting, and give their paths. Meetings are found as by `measures`.

    Args:
        out: An .html file or a folder; by default, beside each result.
        video: To link to, if not the scene's. It starts at the meeting's time `video_offset`.
    """
    entries, videos = entries_of(meetings), recordings(video, video_offset)
    is_page = out is not None and Path(out).suffix.lower() in (".html", ".htm")
    if len(entries) > 1 and (is_page or video):
        raise InputError("a page and a video belong to one meeting; give --out a folder")
    if out is None:
        pages = [_home(entry) / "report.html" for entry in entries]
    elif len(entries) > 1:
        pages = [Path(out, entry.name, "report.html") for entry in entries]
    else:
        pages = [Path(out) if is_page else Path(out, "report.html")]
    for page, focus in zip(pages, open_focuses(entries, {}, model, from_labels, progress)):
        folder = ResultsFolder(page.parent)
        # In a results folder, the page must still count as ours.
        with folder.writing() if folder.record.written else staged(page.parent) as scratch:
            write_report(linked(focus, videos), scratch / page.name, page.parent)
    return pages


def _home(entry: Entry) -> Path:
    path = entry.folder or Path(entry.name)
    return path.parent if path.is_file() else path
