"""From a meeting to the files that `decode`, `analyze` and `demo` write."""

import json
from pathlib import Path
from typing import Any

import xarray as xr

from foa_pgm.data.corrections import as_labels
from foa_pgm.data.meeting import edges_of, in_room, observed, scene_of
from foa_pgm.io.formats.csv_file import table_text
from foa_pgm.io.results import export_focus
from foa_pgm.models import Model

from .results_folder import ResultsFolder
from .results_folder.corrections import DIGEST, NAME, Corrections, digest
from .results_folder.folder import RESULTS
from .results_folder.runs import shareable_warnings


def decode_corrected(
    meeting: xr.Dataset, model: Model, folder: ResultsFolder, **options: Any
) -> xr.Dataset:
    """`Model.decode`, held to the folder's corrections."""
    spans = Corrections(folder).gather(scene_of(meeting))
    corrected = meeting.assign(label=as_labels(spans, meeting))
    focus = model.decode(corrected, clamp=not spans.empty, **options)
    return focus.assign_attrs({DIGEST: digest(spans)})


def write_results(focus: xr.Dataset, folder: ResultsFolder) -> str:
    """Returns a summary. A file that the user has edited is kept, and a numbered one written."""
    if warnings := shareable_warnings():
        focus = focus.assign_attrs(warnings=json.dumps(warnings))
    with folder.writing(replacing=RESULTS) as scratch:
        export_results(focus, scratch, folder.path)
    return _summary(focus, folder)


def export_results(focus: xr.Dataset, into: Path, home: Path | None = None) -> None:
    """`home` is the files' folder, if they will be moved."""
    # Slow to import, and not needed to skip a meeting or to hand it to a worker.
    from foa_pgm.analysis.addressees import addressees
    from foa_pgm.report.page import write_report
    from foa_pgm.report.timeline import plot_timeline

    for name in ("focus.csv", "focus.nc", "focus.eaf", "focus.TextGrid"):
        export_focus(focus, into / name, home)
    addressed = addressees(focus) if "speaking" in focus else None
    if addressed is not None:
        (into / "addressees.csv").write_text(table_text(addressed.round(3)), "utf-8")
    plot_timeline(focus).savefig(into / "timeline.png")
    write_report(focus, into / "report.html", home, addressed=addressed)


def _summary(focus: xr.Dataset, folder: ResultsFolder) -> str:
    edges = edges_of(focus)
    people = f"{focus.sizes['person']} people" if focus.sizes["person"] > 1 else "1 person"
    covered = (observed(focus) & in_room(focus)).sum() / max(1, in_room(focus).sum())
    held = ""
    if "clamped" in focus:
        seconds = (edges[1:] - edges[:-1]) @ (focus["clamped"].values != "").sum(1)
        held = f"{seconds:.0f} s held to {NAME}, "
    return (
        f"{focus.attrs['name']}: {people}, {(edges[-1] - edges[0]) / 60:.1f} min, "
        f"seen for {covered:.0%} of it, {held}inference: {focus.attrs['method']}. "
        f"Wrote focus.csv and the rest; open {folder.path / 'report.html'}"
    )
