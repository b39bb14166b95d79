import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from foa_pgm.analysis import study as of_focus
from foa_pgm.analysis.measures import Rules
from foa_pgm.analysis.study import Study
from foa_pgm.analysis.study.outcomes import named_measures
from foa_pgm.errors import InputError, noting_warnings
from foa_pgm.io.coded import with_coded
from foa_pgm.io.events import Events
from foa_pgm.io.files import PathLike, Paths
from foa_pgm.report.study_page import write_study

from ..codings import references_for
from ..meetings import entries_of, open_focuses
from ..progress import Progress, ignore
from ..results_folder import ResultsFolder
from ..results_folder.runs import shareable_warnings

if TYPE_CHECKING:
    from foa_pgm.models import Model

_TABLES = "people|pairs|meetings|units|codebook|contrasts|curves"
_OURS = re.compile(
    rf"({_TABLES})(-\d+)?\.csv|figure-[\w-]+\.(png|pdf)|study(-\d+)?\.html|methods(-\d+)?\.txt"
)


@noting_warnings()
def study(
    meetings: Paths,
    out: PathLike,
    *,
    by: str | None = None,
    baseline: str | None = None,
    unit: str | None = None,
    measures: Sequence[str] = (),
    each_person: bool | None = None,
    chance: Literal["shifted", "swapped"] = "shifted",
    rules: Rules = Rules(),  # noqa: B008
    seed: int = 0,
    events: PathLike | None = None,
    coded: Paths = (),
    agreement: PathLike | None = None,
    from_labels: bool = False,
    model: Model | PathLike | None = None,
    progress: Progress = ignore,
) -> Study:
    """Write study.html, with its tables and figures, to the folder `out`. See `foa.study`.

    Args:
        meetings: A corpus's results, or a manifest. They are found as by `measures`.
        events, coded: For time courses, and a coded random sample, as for `measures`.
        agreement: Coders' labels of some of the meetings, as the second argument of `score`. By
            default, the coded sample.
    """
    if (folder := Path(out)).is_file() or folder.suffix.lower() in (".html", ".csv"):
        raise InputError(f"{out}: a study has many files; give --out a folder")
    named_measures(measures)  # A slip should not wait for the decoding.
    entries = entries_of(meetings)
    given = Events(events, [entry.name for entry in entries])
    focuses = list(open_focuses(entries, {}, model, from_labels, progress))
    samples = with_coded(focuses, coded, len(focuses)) if coded else ()
    result = of_focus.study(
        focuses,
        by=by,
        baseline=baseline,
        unit=unit,
        measures=measures,
        each_person=each_person,
        chance=chance,
        rules=rules,
        seed=seed,
        events={one.attrs["name"]: given.of(one) for one in focuses},
        codings=references_for(focuses, Path(agreement)) if agreement else None,
        coded={one.attrs["name"]: spans for one, spans in samples},
        progress=progress,
    )
    with ResultsFolder(folder).writing(replacing=_OURS) as scratch:
        write_study(result, scratch, shareable_warnings())
    return result
