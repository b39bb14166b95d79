"""A stored result together with its corrections, and adding to those."""

from pathlib import Path

import pandas as pd
import xarray as xr

from foa_pgm.data.corrections import SPAN, as_labels, held_to, no_spans
from foa_pgm.data.focus import meeting_of
from foa_pgm.data.meeting import scene_of
from foa_pgm.errors import InputError, warn
from foa_pgm.io.files import PathLike
from foa_pgm.io.results import read_focus
from foa_pgm.scene.scene import Scene

from .results_folder import Corrections, ResultsFolder
from .results_folder.corrections import DIGEST, digest
from .results_folder.runs import changed_inputs


def read_result(out: PathLike, *, recalibrate: bool = False) -> xr.Dataset:
    """A results folder's focus, with every correction so far. It writes nothing.

    A folder whose inputs have changed is refused; its focus.nc, if named, only gets a warning.

    Args:
        recalibrate: Decode the rest again in the light of new corrections. Otherwise it stays as
            the coder saw it, unless one that it was decoded with has been taken back.
    """
    path, focus = Path(out), read_focus(out)
    if not path.is_dir() and path.name != "focus.nc":
        return focus
    folder = ResultsFolder(path if path.is_dir() else path.parent)
    if changed := changed_inputs(folder, focus):
        stale = f"{changed[0]} has changed since {folder.path} was decoded; run that command again"
        if path.is_dir():
            raise InputError(f"{stale}, or for the old results name {path / 'focus.nc'}")
        warn(stale)
    spans = Corrections(folder).read(scene_of(focus))
    if focus.attrs.get(DIGEST) == digest(spans) or (spans.empty and "clamped" not in focus):
        return focus
    labels = as_labels(spans, focus)
    is_taken_back = "clamped" in focus and ((focus["clamped"] != "") & (labels == "")).any()
    focus = focus.assign_attrs({DIGEST: digest(spans)})
    return _decoded_again(focus, labels) if recalibrate or is_taken_back else held_to(focus, labels)


def correct(out: PathLike, spans: pd.DataFrame, by: str = "") -> pd.DataFrame:
    """Add to a results folder's corrections, safely beside others who do. Returns all in force.

    Args:
        spans: start, end, person, target. Each wins over earlier ones, and with an empty target
            takes them back. To confirm a stretch, give the target that it has.
        by: Who made them.
    """
    if absent := [name for name in SPAN if name not in spans]:
        raise InputError(f"the corrections need a column {absent[0]!r}")
    return Corrections(ResultsFolder(Path(out))).gather(scene_of(read_focus(out)), spans, by)


def read_corrections(out: PathLike) -> pd.DataFrame:
    """start, end, person, target of a results folder's corrections that are in force."""
    return corrections_in(Path(out), scene_of(read_focus(out))).reset_index(drop=True)


def corrections_in(folder: Path | None, scene: Scene | None = None) -> pd.DataFrame:
    """A meeting's folder may hold results too, as that of `analyze` does."""
    if folder is None or not (folder / "focus.nc").is_file():
        return no_spans()
    return Corrections(ResultsFolder(folder)).read(scene)


def with_corrections(meeting: xr.Dataset, folder: Path | None) -> xr.Dataset:
    """The meeting, with its folder's corrections among its labels."""
    if (spans := corrections_in(folder, scene_of(meeting))).empty:
        return meeting
    labels = as_labels(spans, meeting)
    return meeting.assign(label=labels.where(labels != "", meeting.get("label", "")))


def _decoded_again(focus: xr.Dataset, labels: xr.DataArray) -> xr.Dataset:
    from foa_pgm.models import model_of  # This brings JAX, which some jobs never need.

    return model_of(focus).decode(
        meeting_of(focus).assign(label=labels),
        adapt=focus.attrs.get("adaptation") != "no EM",
        clamp=bool((labels != "").any()),
        per_frame=focus.attrs.get("path") == "per frame",
    )
