import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from foa_pgm.analysis import comparison
from foa_pgm.errors import InputError
from foa_pgm.io.files import PathLike, Paths, as_paths, staged
from foa_pgm.io.folder import Files
from foa_pgm.io.formats.csv_file import read_groups, table_text
from foa_pgm.io.manifest import groups_of
from foa_pgm.models import Model
from foa_pgm.report.comparison import plot_comparison

from ..corpus import OnFailure, Prepare, Workers, leaving_out
from ..meetings import entries_of, open_meetings
from ..models import open_model, run_plugins
from ..progress import Progress, ignore


def compare(
    meetings: Paths,
    models: Sequence[PathLike] | Mapping[str, Model | PathLike],
    out: PathLike | None = None,
    *,
    groups: PathLike | None = None,
    group_by: str | None = None,
    refit: bool = True,
    ablate: bool = False,
    scene: PathLike | None = None,
    plugins: Paths = (),
    jobs: int | None = 1,
    scheduler: str | None = None,
    prepare: Prepare = None,
    progress: Progress = ignore,
    on_failure: OnFailure = None,
) -> comparison.Comparison:
    """`foa.compare` for meetings on disk. Arguments from `plugins` on are as for `foa.decode`.

    Args:
        out: A folder for comparison.csv, by_meeting.csv and comparison.png.
        groups: A table of meeting,group. By default, the groups are the manifest's.
        group_by: Or a pattern that finds the group in each meeting's name.
    """
    if not models:
        raise InputError("name the models to compare, as in -m iohmm -m default")
    if not isinstance(models, Mapping):
        models = {str(one): one for one in ([models] if isinstance(models, str) else models)}
    run_plugins(code := as_paths(plugins))
    loaded = {name: open_model(model) for name, model in models.items()}
    entries = entries_of(meetings)
    with leaving_out(len(entries), on_failure) as leave_out:
        opened = open_meetings(entries, Files(scene=scene), leave_out, progress)
        declared = _groups([entry.name for entry, _ in opened], groups, group_by)
        declared = declared or groups_of([entry for entry, _ in opened])
        folds = len(loaded) * len(set(declared) if declared else opened)
        with Workers(jobs, scheduler, prepare, code).pool(folds) as submit:
            result = comparison.compare(
                [meeting for _, meeting in opened],
                loaded,
                groups=declared,
                refit=refit,
                ablate=ablate,
                submit=submit,
                progress=lambda note, done, total: progress(note, done / total),
            )
        if out is not None:
            _write(result, Path(out))
    return result


def _write(result: comparison.Comparison, out: Path) -> None:
    tables = {"comparison": result.table.reset_index(), "by_meeting": result.by_meeting}
    with staged(out) as scratch:
        for name, table in tables.items():
            (scratch / f"{name}.csv").write_text(table_text(table.round(4)), "utf-8")
        plot_comparison(result.table).savefig(scratch / "comparison.png")


def _groups(names: list[str], file: PathLike | None, pattern: str | None) -> list[str] | None:
    if file and pattern:
        raise InputError("give either --groups or --group-by")
    if file:
        found = read_groups(file)
    elif pattern:
        try:
            found = {name: match[0] for name in names if (match := re.search(pattern, name))}
        except re.error as error:
            raise InputError(f"--group-by {pattern} is not a regular expression: {error}") from None
    else:
        return None
    if missing := [name for name in names if name not in found]:
        raise InputError(
            f"{file or pattern} gives no group for {missing[0]}; every meeting needs one"
        )
    return [found[name] for name in names]
