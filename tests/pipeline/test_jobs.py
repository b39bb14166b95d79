import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import typer
from studio import film, room, seconds

import foa_pgm as foa
from foa_pgm.cli import app
from foa_pgm.vision.detectors import YuNet


@pytest.fixture
def corpus(scene, truth, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate("ab"):
        foa.simulate(scene, 100, seed=seed, model=truth).write(name)
    return ["a", "b"]


def test_every_command_has_a_function_of_its_name():
    commands = typer.main.get_command(app).commands
    assert all(callable(getattr(foa.pipeline, name)) for name in commands)
    assert (foa.analyze, foa.decode) == (foa.pipeline.analyze, foa.pipeline.decode)


def test_from_meetings_to_tables_without_printing(corpus, capfd):
    told = []
    results = foa.decode(corpus, "out", model="mixture", progress=lambda *now: told.append(now))
    assert [(one.name, one.skipped) for one in results] == [("a", False), ("b", False)]
    assert told == [("a", 0), ("b", 0.5)]
    assert results[1].focus().attrs["name"] == "b"
    assert all(one.skipped for one in foa.decode(corpus, Path("out"), model="mixture"))

    table = foa.pipeline.measures("out", "tables", samples=0)
    assert list(table["meeting"].unique()) == corpus
    assert len(pd.read_csv("tables/measures.csv")) == len(table)
    assert set(foa.pipeline.query("out/a", speaker="P1")["speaker"]) == {"P1"}
    (page,) = foa.pipeline.report("out/b", "b.html")
    assert "<title>b" in page.read_text("utf-8")
    agreement = foa.pipeline.score("out", ".")
    assert agreement.meetings == corpus and agreement.reliability.kappa > 0.2
    assert capfd.readouterr() == ("", "")


def test_a_bad_meeting_raises_once_the_others_are_done(corpus):
    Path("a/pose.csv").write_text("broken")
    with pytest.raises(foa.InputError, match=r"1 of 2 meetings were left out: a\na: .*pose\.csv"):
        foa.decode(corpus, "out", model="mixture")
    assert Path("out/b/focus.csv").exists()

    failures = []
    fitted = foa.pipeline.fit(corpus, model="speaker", iterations=2, on_failure=failures.append)
    assert (fitted.meetings, fitted.labelled, [one.name for one in failures]) == (1, 1, ["a"])
    with pytest.raises(foa.InputError, match=r"(?s)two groups.*left out: a"):
        foa.pipeline.compare(corpus, ["mixture"])


def test_files_elsewhere_are_keywords(corpus):
    files = {"scene": "a/scene.yaml", "pose": "b/pose.csv", "speech": False}
    (result,) = foa.decode([], "out", model=foa.load_model("mixture"), **files)
    assert list(json.loads(result.focus().attrs["sources"])) == ["scene", "pose"]
    with pytest.raises(TypeError, match="'speach'"):
        foa.decode("a", "out", speach="b/speech.rttm")


def test_a_factor_from_the_callers_own_code_is_never_skipped(corpus):
    class Reticent(foa.Unary):
        def log_potential(self, x, room):
            return -1.0 * room.has_role("screen")

    model = foa.Model(foa.HeadPose(), Reticent())
    assert [foa.decode("a", "out", model=model)[0].skipped for _ in range(2)] == [False, False]


def test_init(tmp_path):
    path = foa.pipeline.init(str(tmp_path), layout="row", people=["Ann", "Bo"])
    assert foa.read_scene(path).people == ["Ann", "Bo"]
    with pytest.raises(foa.InputError, match="layout circle"):
        foa.pipeline.init(tmp_path / "other", layout="circle")


def test_live_gives_events(folder, capfd):
    events = []
    assert foa.pipeline.live(folder, events.append, speed=0) == 0
    assert {event.person for event in events} == {"P1", "P2", "P3"}
    assert capfd.readouterr() == ("", "")


def test_from_video_to_report_with_one_detector(yunet, tmp_path, monkeypatch, capfd):
    def pair(time):
        return room([(160, 180, 56, True), (470, 180, 56, True)], time)

    video, out = str(film(tmp_path / "talk.mp4", pair, seconds(3))), str(tmp_path / "out")
    loaded, load = [], YuNet.__init__
    monkeypatch.setattr(YuNet, "__init__", lambda self: loaded.append(load(self)))
    (tracked,) = foa.pipeline.track(video, out)
    assert len(loaded) == 1 and not (tracked.folder / "focus.nc").exists()
    (result,) = foa.analyze(video, out, model="mixture")
    assert not result.skipped and (result.folder / "report.html").exists()
    assert list(result.focus()["person"]) == ["P1", "P2"]
    assert foa.analyze(video, out, model="mixture")[0].skipped
    assert capfd.readouterr() == ("", "")


def test_a_script_needs_no_main_guard_and_keeps_its_settings(corpus):
    Path("script.py").write_text("""
import gc, os, jax
import foa_pgm as foa
settings = lambda: (dict(jax.config.values), dict(os.environ), gc.get_threshold())
foa.load_model("mixture").decode(foa.read_meeting("a"))  # JAX sets variables as it starts.
before = settings()
print(len(foa.decode(["a", "b"], "out", model="mixture")), settings() == before)
""")
    plain = {name: value for name, value in os.environ.items() if not name.startswith("JAX_")}
    done = subprocess.run([sys.executable, "script.py"], env=plain, capture_output=True, text=True)
    assert done.stdout == "2 True\n", done.stderr
