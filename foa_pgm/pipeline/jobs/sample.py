from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import xarray as xr

from foa_pgm.analysis.estimates.plan import STRETCH_SECONDS, draw_sample, left_to_code
from foa_pgm.errors import InputError
from foa_pgm.io.coded import with_coded
from foa_pgm.io.files import PathLike, Paths, write_text
from foa_pgm.io.formats.csv_file import table_text
from foa_pgm.io.formats.records import find_header
from foa_pgm.io.manifest import Entry
from foa_pgm.io.results import export_plan, read_focus, stored_focus

from ..meetings import entries_of
from ..outputs import table_file
from ..progress import Progress, ignore

_COLUMNS = ["start", "end", "person"]


def sample(
    meetings: Paths,
    out: PathLike | None = None,
    *,
    share: float = 0.2,
    seconds: float = STRETCH_SECONDS,
    seed: int = 0,
    coded: Paths = (),
    settings: Mapping[str, object] | None = None,
    progress: Progress = ignore,
) -> pd.DataFrame:
    """`foa.draw_sample` for every meeting. With several, the table has a column `meeting`.

    Args:
        meetings: Results folders, meeting folders, or a manifest.
        out: A CSV or ELAN file. For several meetings, NAME.eaf stands for a folder NAME of those.
        coded: Leave out what these files have coded already.
        settings: Describe those, as for `read_meeting`.
    """
    entries = entries_of(meetings)
    path = None if out is None else plan_path(out, len(entries))
    is_elan = out is not None and _is_elan(out)
    if path and path.exists():
        _check_replaceable(path, is_elan)
    plans: dict[str, tuple[pd.DataFrame, xr.Dataset]] = {}
    for focus, spans in with_coded(map(_open, entries), coded, len(entries), settings):
        progress(name := focus.attrs["name"], len(plans) / len(entries))
        plan = left_to_code(draw_sample(focus, share, seconds=seconds, seed=seed), spans, focus)
        plans[name] = plan, focus.isel(time=[0])
    table = pd.concat({name: plan for name, (plan, _) in plans.items()}, names=["meeting"])
    table = table.reset_index("meeting", drop=len(entries) == 1).reset_index(drop=True)
    if path and is_elan:
        for name, (plan, focus) in plans.items():
            export_plan(plan, focus, path if len(entries) == 1 else path / f"{name}.eaf")
    elif path:
        write_text(path, table_text(table))
    return table


def plan_path(out: PathLike, meetings: int) -> Path:
    if _is_elan(out):
        return Path(out) if meetings == 1 else Path(out).with_suffix("")
    return table_file(out, "plan")


def _is_elan(out: PathLike) -> bool:
    return Path(out).suffix.lower() == ".eaf"


def _check_replaceable(path: Path, is_elan: bool) -> None:
    """People code in the plan itself, so only one that is as it was written is replaced."""
    cells = [] if is_elan else find_header(path, _COLUMNS).cells
    if cells not in (_COLUMNS, ["meeting", *_COLUMNS]):
        raise InputError(f"{path} is already there, and may hold your coding; name a new file")


def _open(entry: Entry) -> xr.Dataset:
    stored = stored_focus(entry.folder)
    return read_focus(stored) if stored else entry.read(labels=False)
