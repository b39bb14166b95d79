from pathlib import Path
from typing import NamedTuple

from foa_pgm.analysis.scores import Scores, score
from foa_pgm.errors import InputError
from foa_pgm.io.files import PathLike
from foa_pgm.io.folder import input_files, read_meeting
from foa_pgm.io.formats.scene_file import scene_text
from foa_pgm.io.results import read_focus
from foa_pgm.models import load_model
from foa_pgm.models.simulation import simulate
from foa_pgm.scene.scene import Scene

from ..progress import Progress, ignore
from ..results import decode_corrected, write_results
from ..results_folder import ResultsFolder, update
from ..results_folder.occupancy import claim, marks_of

_SCENE = {
    "layout": {"shape": "round_table", "people": 4},
    "targets": {"screen": {"position": [2.2, 2.2, 1.6], "size": [1, 1, 1.1], "role": "screen"}},
}
_HEADS = {"share": (0.7, 0.45), "spread": {"object": (6, 5)}}


class Demo(NamedTuple):
    meeting: Path
    summary: str
    scores: Scores


def demo(out: PathLike = "demo", *, seed: int = 0, progress: Progress = ignore) -> Demo:
    """Simulate a meeting in `out/meeting`, decode it into `out`, and score the result."""
    scene, folder = Scene.model_validate(_SCENE), Path(out) / "meeting"
    own = folder / "scene.yaml"
    if folder.exists() and not (own.exists() and own.read_bytes() == scene_text(scene).encode()):
        raise InputError(f"{folder} holds something other than the demo; choose another --out")
    progress("simulating", 0)
    heads = load_model("iohmm").replace("HeadPose", **_HEADS)
    simulate(scene, 180, seed=seed, model=heads, offset=4, dropout=0.03, lag=0.2).write(folder)
    meeting = read_meeting(folder).assign_attrs(name="Simulated meeting")
    results = ResultsFolder(Path(out))
    claim(results, marks_of(meeting, results, ()), "")

    def work() -> str:
        progress("decoding", 0.3)
        focus = decode_corrected(meeting, load_model(), results)
        progress("writing", 0.8)
        return write_results(focus, results)

    summary = update(
        results, work, seed, lambda: input_files(folder, {"labels": False}), force=True
    )
    return Demo(folder, summary or "", score(read_focus(out), meeting))
