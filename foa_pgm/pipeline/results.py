"""The files that `decode`, `analyze` and `demo` write for one meeting's focus."""

import xarray as xr

from foa_pgm.data.meeting import in_room, observed
from foa_pgm.errors import warn
from foa_pgm.io.formats.csv_file import table_text
from foa_pgm.io.results import export_focus

from .results_folder import ResultsFolder


def write_results(focus: xr.Dataset, folder: ResultsFolder) -> str:
    """Returns a summary. A file that the user has edited is kept, and a numbered one written."""
    # Slow to import, and not needed to skip a meeting or to hand it to a worker.
    from foa_pgm.analysis.addressees import addressees
    from foa_pgm.report.page import write_report
    from foa_pgm.report.timeline import plot_timeline

    addressed = addressees(focus) if "speaking" in focus else None
    editable = ["focus.eaf", "focus.TextGrid"]
    if addressed is not None:
        editable.append("addressees.csv")
    names = {name: folder.replaceable_name(name) for name in editable}
    with folder.writing() as scratch:
        for name in ("focus.csv", "focus.nc", names["focus.eaf"], names["focus.TextGrid"]):
            export_focus(focus, scratch / name, folder.path)
        if addressed is not None:
            (scratch / names["addressees.csv"]).write_text(table_text(addressed.round(3)), "utf-8")
        plot_timeline(focus).savefig(scratch / "timeline.png")
        write_report(focus, scratch / "report.html", folder.path, addressed=addressed)
    for name, written in names.items():
        if name != written:
            warn(f"{folder.path / name} has been edited, so it was kept; the new one is {written}")

    minutes = float(focus["end"][-1] - focus["time"][0]) / 60
    people = f"{focus.sizes['person']} people" if focus.sizes["person"] > 1 else "1 person"
    covered = (observed(focus) & in_room(focus)).sum() / max(1, in_room(focus).sum())
    return (
        f"{focus.attrs['name']}: {people}, {minutes:.1f} min, seen for {covered:.0%} of it, "
        f"inference: {focus.attrs['method']}. Wrote focus.csv and the rest; "
        f"open {folder.path / 'report.html'}"
    )
