import os
import signal
import threading
import time
from functools import partial

import pandas as pd
import pytest
from distributed import Client, LocalCluster
from studio import film, room, seconds

import foa_pgm as foa

PLUGIN = """
import foa_pgm as foa

class Shy(foa.Unary):
    pull: foa.Real = 0.0

    def log_potential(self, x, room):
        return self.pull * room.has_role("table")
"""


@pytest.fixture
def corpus(scene, truth, tmp_path):
    for seed, name in enumerate("abc"):
        foa.simulate(scene, 100, seed=seed, model=truth).write(tmp_path / name)
    (tmp_path / "corpus.csv").write_text("meeting,group\na,x\nb,y\nc,y\n")
    return tmp_path / "corpus.csv"


def results(out):
    return {path.parent.name: path.read_text() for path in out.glob("*/focus.csv")}


def test_a_bad_meeting_stops_no_other_and_finished_ones_are_skipped(run, corpus, tmp_path):
    out, pose = tmp_path / "out", (tmp_path / "b/pose.csv").read_text()
    command = "decode", corpus, "-o", out, "-m"
    (tmp_path / "b/pose.csv").write_text("broken")
    status, printed = run(*command, "mixture", "--jobs", "2")
    assert status == 1 and "1 of 3 meetings were left out: b" in printed
    assert set(first := results(out)) == {"a", "c"}
    status, printed = run("fit", corpus, "-m", "speaker", "-o", tmp_path / "m.yaml")
    assert status == 1 and len(foa.load_model(tmp_path / "m.yaml").training.meetings) == 8 + 2

    def skipped(*more):
        status, printed = run(*command, *more, "--jobs", "1")
        assert status == 0
        return printed.count("skipped")

    (tmp_path / "b/pose.csv").write_text(pose)
    assert skipped("mixture") == 2
    (tmp_path / "a/slides.csv").unlink(), (out / "c/report.html").unlink()
    assert skipped("mixture") == 1 and results(out).items() >= first.items()
    assert skipped("speaker") == 0


@pytest.fixture
def cluster():
    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(n_workers=2, **options) as cluster:
        yield cluster


@pytest.mark.long
def test_a_cluster_that_loses_a_worker_gives_the_serial_results(run, corpus, cluster, tmp_path):
    (tmp_path / "shy.py").write_text(PLUGIN)
    (tmp_path / "list.yaml").write_text("- HeadPose\n- Dwell\n- Shy\n")
    model = "-m", tmp_path / "list.yaml", "--plugin", tmp_path / "shy.py"

    def everything(name, *where):
        fit = "fit", corpus, *model, "--iterations", "4", "-o", tmp_path / f"{name}.yaml"
        assert run(*fit, *where)[0] == 0
        assert run("decode", corpus, *model, "-o", tmp_path / name, *where)[0] == 0
        return (tmp_path / f"{name}.yaml").read_text(), results(tmp_path / name)

    serial, killed = everything("serial", "--jobs", "1"), []
    with Client(cluster) as client:
        pids = client.run(os.getpid)

        def kill_one_that_holds_counts():
            for _ in range(6000):
                for key, holders in client.who_has().items():
                    if str(key).startswith("expect") and holders:
                        killed.append(pids[holders[0]])
                        return os.kill(killed[0], signal.SIGKILL)
                time.sleep(0.02)

        threading.Thread(target=kill_one_that_holds_counts, daemon=True).start()
        assert everything("cluster", "--scheduler", cluster.scheduler_address) == serial
    assert killed and len(serial[1]) == 3


@pytest.mark.long
def test_comparing_and_analysing_on_a_cluster(run, corpus, yunet, cluster, tmp_path):
    videos = [
        film(tmp_path / f"{x}.mp4", partial(room, [(x, 180, 56, 1), (470, 180, 56, 1)]), seconds(3))
        for x in (160, 220)
    ]

    def everything(out, *where):
        assert run("compare", corpus, "-m", "mixture", "-o", out, *where)[0] == 0
        assert run("analyze", *videos, "-m", "mixture", "-o", out, *where)[0] == 0
        table = pd.read_csv(out / "comparison.csv").drop(columns=["fit_seconds", "decode_seconds"])
        return table.to_csv(), results(out), (out / "160/pose.csv").read_text()

    serial = everything(tmp_path / "serial", "--jobs", "1")
    assert everything(tmp_path / "cluster", "--scheduler", cluster.scheduler_address) == serial
    assert len(serial[1]) == 2
