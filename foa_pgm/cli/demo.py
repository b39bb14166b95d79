from pathlib import Path
from typing import Annotated

import typer

from foa_pgm.errors import InputError

from . import options
from .console import print_scores, progress_bar
from .results import write_results

_SCENE = {
    "layout": {"shape": "round_table", "people": 4},
    "targets": {"screen": {"position": [2.2, 2.2, 1.6], "size": [1, 1, 1.1], "role": "screen"}},
}
_HEADS = {"share": (0.7, 0.45), "spread": {"object": (6, 5)}}


def demo(
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder for it all.")] = Path("demo"),
    seed: Annotated[int, typer.Option(min=0, help="Picks the meeting.")] = 0,
) -> None:
    """Simulate a meeting in OUT/meeting, decode it into OUT, and score the result."""
    from foa_pgm.analysis.scores import score
    from foa_pgm.io.folder import read_meeting
    from foa_pgm.io.formats.scene_file import scene_text
    from foa_pgm.models.simulation import simulate
    from foa_pgm.scene.scene import Scene

    scene, folder = Scene.model_validate(_SCENE), out / "meeting"
    own = folder / "scene.yaml"
    if folder.exists() and not (own.exists() and own.read_bytes() == scene_text(scene).encode()):
        raise InputError(f"{folder} holds something other than the demo; choose another --out")
    model = options.open_model("default", None, None)
    with progress_bar("Demo") as show:
        show("simulating")
        heads = options.open_model("iohmm", None, None).replace("HeadPose", **_HEADS)
        simulate(scene, 180, seed=seed, model=heads, offset=4, dropout=0.03, lag=0.2).write(folder)
        show("decoding")
        meeting = read_meeting(folder).assign_attrs(name="Simulated meeting")
        focus = model.decode(meeting)
    print(write_results(focus, out, []))
    print(f"Its inputs are in {folder}. Against the simulator's own labels:\n")
    print_scores(score(focus, meeting))
