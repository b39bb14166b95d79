"""Each reader and writer on one simulated hour and on ten, and the report of two in a browser."""

import json
import shutil
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import ami
import numpy as np
import pandas as pd
import xarray as xr
from selenium import webdriver

import foa_pgm as foa
from foa_pgm.data.tables import check_pose
from foa_pgm.io.pose_file import read_poses
from foa_pgm.io.sources import PoseSource
from foa_pgm.models.simulation import Simulation

SCENE = foa.Scene(layout={"shape": "round_table", "people": 4})
RATE = 25
DRAWN = """
const done = arguments[0], began = performance.now();
(async () => {
  for (let i = 0; i < 20; i++) { await %s; await new Promise(requestAnimationFrame); }
  done((performance.now() - began) / 20);
})();
"""


def simulated(hours: float) -> tuple[Simulation, xr.Dataset]:
    model = foa.load_model("iohmm").without("SharedFocus")
    simulation = foa.simulate(SCENE, 3600 * hours, model=model, rate=RATE, dropout=0.05)
    simulation = simulation._replace(speech=simulation.speech.assign(text="some words " * 8))
    return simulation, model.decode(simulation.meeting(), adapt=False)


def write_tracker(path: Path, frames: int, header: str, row: str, before: int, after: int) -> None:
    """As wide as the tracker's own files, whose other columns are landmarks and action units."""
    names = [
        ",".join(f"c{i + start}" for i in range(n)) for start, n in ((0, before), (999, after))
    ]
    cells = [",".join(["312.4"] * n) for n in (before, after)]
    with path.open("w") as file:
        file.write(f"{names[0]},{header},{names[1]}\n")
        for frame, yaw in enumerate(np.sin(np.arange(frames) / 50)):
            file.write(f"{cells[0]},{row.format(frame, frame / RATE, yaw)},{cells[1]}\n")


def jobs(hours: int, folder: Path) -> dict[str, Callable[[], object]]:
    simulation, focus = simulated(hours)
    said, frames = simulation.speech, hours * 3600 * RATE
    simulation._replace(speech=said.drop(columns="text")).write(folder)
    said.to_csv(folder / "said.csv", index=False)
    (folder / "said.json").write_text(json.dumps({"segments": said.to_dict("records")}))
    cues = (
        f"0:{a // 60:.0f}:{a % 60:.3f} --> 0:{b // 60:.0f}:{b % 60:.3f}\n<v {who}>{text}</v>\n\n"
        for a, b, who, text in said.to_numpy()
    )
    (folder / "said.vtt").write_text("WEBVTT\n\n" + "".join(cues))
    columns = "frame,timestamp,pose_Ry,pose_Rx,pose_Tx,pose_Ty,pose_Tz,gaze_angle_x,gaze_angle_y"
    write_tracker(folder / "P1.csv", frames, columns, "{},{:.3f},{:.3f},.1,9,9,900,.1,.1", 290, 415)
    write_tracker(
        folder / "P2.csv", frames, "frame,t,Yaw,Pitch,FaceRectX", "{},{},{:.3f},.1,9", 140, 30
    )
    pyfeat = {"pitch": "up", "yaw": "right", "angle_unit": "radians", "rate": RATE}
    matrices = [[np.eye(4) - 90 * np.eye(4, k=1) * [0, 0, 0, 1]]] * frames

    def pose(name: str, **stated: object) -> Callable[[], object]:
        return lambda: check_pose(
            read_poses([PoseSource(file=folder / name, **stated)], SCENE), SCENE
        )

    exports = [f"focus.{suffix}" for suffix in ("csv", "nc", "eaf", "TextGrid")]
    transcripts = ["speech.rttm", "said.vtt", "said.json", "said.csv"]
    wanted = columns.split(",")
    return {
        "read OpenFace, 714 columns": pose("P1.csv"),
        "  pandas, the same columns": lambda: pd.read_csv(folder / "P1.csv", usecols=wanted),
        "read py-feat": pose("P2.csv", **pyfeat),
        "read MediaPipe": lambda: foa.faces_from_mediapipe(np.arange(frames) / RATE, matrices),
        "read pose.csv": pose("pose.csv"),
        **{f"read {n}": lambda n=n: foa.read_speech(folder / n) for n in transcripts},
        **{f"write {n}": lambda n=n: foa.export_focus(focus, folder / n) for n in exports},
        **{f"read {n}": lambda n=n: foa.read_glances(folder / n) for n in exports if "nc" not in n},
        "read focus.nc": lambda: foa.read_focus(folder),
        "write report.html": lambda: foa.write_report(focus, folder / "report.html"),
        "measure": lambda: foa.measure(focus),
        "addressees": lambda: foa.addressees(focus),
        "query": lambda: foa.query(focus, about="words", looking={"P1": "P2"}),
        "reliability": lambda: foa.reliability([(focus, simulation.labels)]),
    }


def cost(job: Callable[[], object]) -> dict[str, float]:
    start = time.perf_counter()
    job()
    seconds = time.perf_counter() - start
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {"seconds": seconds, "MiB": peak / 2**20}


def in_browser(page: Path) -> pd.Series:
    """Milliseconds, without a GPU."""
    options = webdriver.ChromeOptions()
    for flag in ("headless=new", "no-sandbox", "disable-gpu", "disable-background-networking"):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(
        options, webdriver.ChromeService(shutil.which("chromedriver"))
    ) as browser:
        browser.set_window_size(1300, 1000)
        browser.get(page.as_uri())
        times = {"open": browser.execute_script("return performance.now()")}
        actions = {
            "move the playhead": "goTo(i * 300)",
            "zoom": "Plotly.relayout('timeline', {'xaxis.range': [i, 120 - 4 * i]})",
            "search": "search()",
        }
        return pd.Series(
            times | {n: browser.execute_async_script(DRAWN % a) for n, a in actions.items()}
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        foa.write_report(simulated(2)[1], page := Path(scratch, "report.html"))
        ami.show("The report of two hours, in milliseconds", in_browser(page))
        costs = {}
        for hours in (1, 10):
            work = jobs(hours, Path(scratch))
            costs[hours] = pd.DataFrame({name: cost(job) for name, job in work.items()}).T
            ami.show(f"{hours} h", costs[hours])
    ami.show("Ten hours over one", costs[10] / costs[1])


if __name__ == "__main__":
    main()
