import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, Unpack

from foa_pgm.data.focus import glances
from foa_pgm.data.meeting import scene_of
from foa_pgm.errors import InputError, noting_warnings, warn
from foa_pgm.io.files import PathLike, Paths, as_paths
from foa_pgm.io.folder import Files
from foa_pgm.io.manifest import Entry, is_manifest
from foa_pgm.io.media import Recording, linked, recordings
from foa_pgm.models import Model
from foa_pgm.models.graph.meeting_graph import Method

from ..corpus import OnFailure, Prepare, Result, Task, Workers, run_each
from ..corrected import corrections_in
from ..meetings import absolute, entries_of
from ..models import has_foreign_factor, open_model, run_plugins
from ..progress import Progress, ignore
from ..results import decode_corrected, write_results
from ..results_folder import Corrections, ResultsFolder, update
from ..results_folder.corrections import digest
from ..results_folder.occupancy import claim, claim_for_corpus, marks_of
from ..results_folder.tracked import as_tracked


def decode(
    meetings: Paths,
    out: PathLike,
    *,
    model: Model | PathLike = "default",
    without: Sequence[str] = (),
    plugins: Paths = (),
    clamp: bool = False,
    adapt: bool = True,
    per_frame: bool = False,
    method: Method = "auto",
    video: PathLike | None = None,
    video_offset: float = 0,
    force: bool = False,
    jobs: int | None = 1,
    scheduler: str | None = None,
    prepare: Prepare = None,
    progress: Progress = ignore,
    on_result: Callable[[Result], object] = ignore,
    on_failure: OnFailure = None,
    **files: Unpack[Files],
) -> list[Result]:
    """Decode meetings into `out`, or `out/NAME` for several. Those up to date are skipped.

    Args:
        meetings: Folders, or a manifest.
        without: Factors to leave out.
        plugins: Python files that define factors. They are run here and in each worker.
        clamp: Add the labels to the corrections of `out`, to which every run is held.
        adapt, per_frame, method: As for `Model.decode`.
        video: To link to, if not the scene's. It starts at the meeting's time `video_offset`.
        force: Skip nothing.
        jobs: Processes; None is one for each core. With several, a script needs the usual
            `if __name__ == "__main__"`.
        scheduler: Or a Dask scheduler's address.
        prepare: Called first in each worker.
        progress: Called with a note and the share that is done.
        on_result: Called as each meeting is finished.
        on_failure: Called for each bad meeting of several. Without it, they raise an InputError
            once the others are done.
        files: Those that are not in the folder, as for `read_meeting`.
    """
    if not clamp:
        if files.get("labels"):
            warn("--labels has no effect without --clamp")
        files["labels"] = False
    files, code = absolute(files), [path.absolute() for path in as_paths(plugins)]
    entries = entries_of(meetings, files)
    run_plugins(code)
    loaded, videos = open_model(model, without), recordings(video, video_offset)
    force |= has_foreign_factor(loaded) and not code
    job = _Decoding(loaded, files, clamp, adapt, per_frame, method, videos, code)
    tasks = {
        entry.name: Task(folder, partial(job.run, entry, folder, force))
        for entry, folder in zip(entries, _folders(entries, meetings, Path(out).absolute()))
    }
    where = Workers(jobs, scheduler, prepare, code)
    return run_each(tasks, where, progress, on_result, on_failure)


def _folders(entries: list[Entry], meetings: Paths, out: Path) -> list[Path]:
    names = [entry.name for entry in entries]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two meetings are called {twice[0]}; rename one, or run them separately")
    manifests = list(filter(is_manifest, as_paths(meetings)))
    if len(entries) == 1 and not manifests:
        return [out]
    claim_for_corpus(out, entries, manifests, tracks=False)
    return [out / name for name in names]


class _Decoding(NamedTuple):
    model: Model
    files: Files
    clamp: bool
    adapt: bool
    per_frame: bool
    method: Method
    videos: list[Recording]
    plugins: list[Path]

    @noting_warnings()
    def run(self, entry: Entry, out: Path, force: bool, progress: Progress) -> str | None:
        folder, labels = ResultsFolder(out), entry.keywords(self.files).get("labels")
        # Edits of the folder's own files are gathered in any case.
        is_own = bool(labels and folder.holds_coding(Path(labels)))
        if is_own and Corrections(folder).read().empty:
            raise InputError(f"{labels} is as it was decoded; correct some spans, and save it")
        job = self._replace(files=self.files | Files(labels=False), clamp=False) if is_own else self
        source = entry.folder if entry.folder and entry.folder.resolve() != out.resolve() else None
        inherited = digest(corrections_in(source))
        return update(
            folder,
            partial(job._work, entry, source, folder, progress),
            job._asdict() | {"entry": entry, "model": self.model.to_dict(), "source": inherited},
            lambda: entry.inputs(**job.files) + self.plugins,
            force,
        )

    def _work(
        self, entry: Entry, source: Path | None, folder: ResultsFolder, progress: Progress
    ) -> str:
        progress("reading", 0)
        meeting = linked(as_tracked(entry.read(**self.files), entry.folder), self.videos)
        if self.clamp and "label" not in meeting:
            raise InputError(f"{meeting.attrs['name']} has no labels to clamp; add labels.csv")
        inputs, scene = entry.inputs(**self.files), scene_of(meeting)
        claim(folder, marks_of(meeting, folder, inputs), meeting.attrs["name"], inputs)
        corrections = Corrections(folder)
        corrections.gather(scene, corrections_in(source, scene), "the meeting's folder", whole=True)
        if self.clamp:
            file = json.loads(meeting.attrs["sources"]).get("labels", {"file": "labels"})["file"]
            corrections.gather(scene, glances(meeting["label"]), file, whole=True)
        progress("decoding", 0.2)
        focus = decode_corrected(
            meeting,
            self.model,
            folder,
            adapt=self.adapt,
            per_frame=self.per_frame,
            method=self.method,
            progress=lambda iteration, _: progress(f"adapting, iteration {iteration}", 0.4),
        )
        progress("writing", 0.8)
        return write_results(focus, folder)
