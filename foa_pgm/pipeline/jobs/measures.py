from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Literal, Unpack

import pandas as pd
import xarray as xr

from foa_pgm.analysis import measures as of_focus
from foa_pgm.analysis.estimates import PRECISION, contrast, estimate
from foa_pgm.analysis.measures import Rules, Windows
from foa_pgm.errors import InputError, suggest
from foa_pgm.io.coded import take_label_settings, with_coded
from foa_pgm.io.events import Events
from foa_pgm.io.files import PathLike, Paths
from foa_pgm.io.folder import Files

from ..meetings import absolute, entries_of, open_focuses
from ..outputs import replace_table, table_file
from ..progress import Progress, ignore

if TYPE_CHECKING:
    from foa_pgm.models import Model

type Table = Literal["measures", "episodes", "transitions", "cross-recurrence", "time-courses"]


def measures(
    meetings: Paths,
    out: PathLike | None = None,
    *,
    table: Table = "measures",
    windows: Windows = None,
    events: PathLike | None = None,
    rules: Rules = Rules(),  # noqa: B008
    coded: Paths = (),
    by: str | None = None,
    precision: float = PRECISION,
    samples: int = 100,
    seed: int = 0,
    from_labels: bool = False,
    model: Model | PathLike | None = None,
    progress: Progress = ignore,
    **files: Unpack[Files],
) -> pd.DataFrame:
    """One table for every meeting, with the social priors on and off.

    Args:
        meetings: Results folders, meetings to decode, or a manifest.
        out: A CSV file, or a folder for one that is named after the table.
        table: That of `foa.measure`, `episodes`, `transitions`, `cross_recurrence` or
            `time_courses`.
        events: For time courses, a CSV file with `time`, and any of `event`, `person` and
            `meeting`.
        coded: Files with a coded random sample, which the settings of `labels` then describe. The
            rows of `foa.estimate` come first.
        by: With those, a condition or `all`, for the table of `foa.contrast` instead.
        precision: For their column `share_needed`.
        from_labels: Use the meetings' labels, and no model. Giving `labels` implies it.
        model: Decode afresh with this one.
        files: Those that are not in the folder, as for `read_meeting`.
    """
    makers: dict[str, Callable[..., pd.DataFrame]] = {
        "measures": partial(of_focus.measure, windows=windows, samples=samples, seed=seed),
        "episodes": of_focus.episodes,
        "transitions": of_focus.transitions,
        "cross-recurrence": partial(of_focus.cross_recurrence, seed=seed),
        "time-courses": partial(of_focus.time_courses, seed=seed),
    }
    if table not in makers:
        raise InputError(f"there is no table {table!r}; {suggest(table, makers)}")
    if windows and table != "measures":
        raise InputError(f"--window cannot divide the table of {table}; leave it out")
    if events and table != "time-courses":
        raise InputError("--events is for time courses; add --table time-courses")
    path, files = None if out is None else table_file(out, table), absolute(files)
    from_labels |= bool(files.get("labels"))
    if coded and (from_labels or table != "measures"):
        raise InputError("--coded corrects a model's measures; leave out --labels and --table")
    if by and (windows or not coded):
        raise InputError("--by compares whole meetings; give it --coded, and no --window")
    of_sample = take_label_settings(files) if coded else {}
    entries, parts = entries_of(meetings, files), []
    given = Events(events, [entry.name for entry in entries])

    def measured(focus: xr.Dataset) -> xr.Dataset:
        make = partial(makers[table], rules=rules, **{"events": given.of(focus)} if events else {})
        parts.append(
            of_focus.stacked({k: make(one) for k, one in of_focus.both_ways(focus).items()})
        )
        return focus

    focuses = open_focuses(entries, files, model, from_labels, progress)
    if coded:
        pairs = with_coded(
            focuses if by else map(measured, focuses), coded, len(entries), of_sample
        )
        rows = estimate(pairs, windows, precision=precision, rules=rules)
        parts.insert(0, contrast(rows, by, precision=precision) if by else rows)
    else:
        for focus in focuses:
            measured(focus)
    result = pd.concat(parts, ignore_index=True).round(4)
    if path:
        replace_table(result, path)
    return result
