"""Everything that `decode`, `analyze` and `demo` write for one meeting."""

from pathlib import Path
from typing import TYPE_CHECKING

from foa_pgm.errors import InputError, warn

if TYPE_CHECKING:
    import xarray as xr


def write_results(focus: xr.Dataset, folder: Path, inputs: list[Path]) -> str:
    """Returns a summary. A file that the user has edited is kept, and a numbered one written."""
    from foa_pgm.analysis.addressees import addressees
    from foa_pgm.data.meeting import in_room, observed
    from foa_pgm.io.formats.csv_file import table_text
    from foa_pgm.io.results import export_focus
    from foa_pgm.pipeline.workspace import Workspace
    from foa_pgm.report.page import write_report
    from foa_pgm.report.timeline import plot_timeline

    if (folder / "focus.csv").resolve() in inputs:
        raise InputError(f"decoding would overwrite {folder / 'focus.csv'}; choose another --out")
    space = Workspace(folder)
    editable = ["focus.eaf", "focus.TextGrid", *["addressees.csv"] * ("speaking" in focus)]
    names = {name: space.free(name) for name in editable}
    with space.writing() as scratch:
        for name in ("focus.csv", "focus.nc", names["focus.eaf"], names["focus.TextGrid"]):
            export_focus(focus, scratch / name, folder)
        if "speaking" in focus:
            said = table_text(addressees(focus).round(3))
            (scratch / names["addressees.csv"]).write_text(said, "utf-8")
        plot_timeline(focus).savefig(scratch / "timeline.png")
        write_report(focus, scratch / "report.html", folder)
    for name, written in names.items():
        if name != written:
            warn(f"{folder / name} has been edited, so it was kept; the new one is {written}")

    minutes = float(focus["end"][-1] - focus["time"][0]) / 60
    people = f"{focus.sizes['person']} people" if focus.sizes["person"] > 1 else "1 person"
    covered = observed(focus).sum() / max(1, in_room(focus).sum())
    return (
        f"{focus.attrs['name']}: {people}, {minutes:.1f} min, seen for {covered:.0%} of it, "
        f"inference: {focus.attrs['method']}. Wrote focus.csv and the rest; "
        f"open {folder / 'report.html'}"
    )
