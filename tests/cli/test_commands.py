import subprocess
import sys

import pandas as pd
import pytest
import xarray as xr

import foa_pgm as foa


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new, 1))


def test_help_and_import_load_no_jax_and_change_no_settings():
    code = """
import logging, sys, warnings
import foa_pgm.cli
foa_pgm.cli.app(["decode", "--help"], standalone_mode=False)
assert "jax" not in sys.modules
import jax, matplotlib.figure, pydantic, scipy.optimize, scipy.signal, xarray
state = lambda: (dict(jax.config.values), dict(xarray.get_options()), list(warnings.filters),
                 list(logging.root.handlers))
before = state()
from foa_pgm import *
assert state() == before
"""
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_demo(run, tmp_path):
    status, printed = run("demo", "-o", tmp_path)
    assert status == 0 and "Accuracy" in printed
    assert (tmp_path / "timeline.png").read_bytes().startswith(b"\x89PNG")
    assert run("demo", "-o", tmp_path) == (0, printed)
    edit(tmp_path / "meeting" / "scene.yaml", "facing", "facing ")
    assert run("demo", "-o", tmp_path)[0] == 1


def test_init_never_overwrites(run, tmp_path):
    assert run("init", tmp_path, "--layout", "two_rows", "--people", "Ann, Bo,Cy")[0] == 0
    assert run("init", tmp_path)[0] == 1
    assert foa.read_scene(tmp_path / "scene.yaml").people == ["Ann", "Bo", "Cy"]
    assert "1 to 1000" in run("init", tmp_path / "other", "--people", "0")[1]


def test_fit_decode_and_score(run, folder, tmp_path):
    model, out = tmp_path / "fitted.yaml", tmp_path / "out"
    status, printed = run("fit", folder, "-m", "iohmm", "--freeze", "Dwell", "-o", model)
    assert status == 0 and "converged" in printed
    assert run("decode", folder, "-m", model, "-o", out)[0] == 0

    table, focus = pd.read_csv(out / "focus.csv"), xr.load_dataset(out / "focus.nc")
    assert list(table) == ["start", "end", "person", "target", "probability", "seen"]
    pd.testing.assert_frame_equal(table, foa.glances(focus), atol=1e-3)
    assert "pose.csv" in focus.sources and focus.method == "exact joint"
    accuracy = foa.score(focus, foa.read_meeting(folder)).accuracy
    assert accuracy > 0.85
    for given in (out, out / "focus.csv", out / "focus.nc"):
        assert f"Accuracy: {accuracy:.1%}" in run("score", given, folder / "labels.csv")[1]


def test_fit_overwrites_no_input(run, folder):
    before = contents(folder)
    assert run("fit", folder, "-o", folder / "scene.yaml")[0] == 1
    assert contents(folder) == before


def test_labels_are_read_only_to_clamp(run, folder, tmp_path):
    assert run("decode", folder, "-m", "iohmm", "--clamp", "-o", tmp_path)[0] == 0
    glances = foa.read_glances(tmp_path / "focus.csv")
    labels = foa.read_glances(folder / "labels.csv")
    assert foa.score(glances.drop(columns="clamped"), labels).accuracy == 1
    for given in (tmp_path, tmp_path / "focus.csv"):
        assert "all labelled time was clamped" in run("score", given, folder)[1]
    (folder / "labels.csv").write_text("broken")
    assert run("decode", folder, "-m", "iohmm", "-o", tmp_path)[0] == 0


def test_several_meetings_and_files_elsewhere(run, simulation, folder, tmp_path):
    simulation.write(tmp_path / "second")
    out = tmp_path / "out"
    assert run("decode", folder, tmp_path / "second", "-o", out, "-j", 1)[0] == 0
    files = ("scene.yaml", "pose.csv", "speech.rttm", "slides.csv")
    options = [f"--{name.split('.')[0]}={folder / name}" for name in files]
    assert run("decode", *options, "-o", out)[0] == 0
    results = {(out / name / "focus.csv").read_text() for name in ("meeting", "second", ".")}
    assert len(results) == 1
    assert "two meetings are called" in run("decode", folder, folder, "-o", out)[1]


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("pose.csv", "0.1,P2", "0.1,P9", "pose.csv, line 6: person 'P9' is not in"),
        ("speech.rttm", "<NA> P", "<NA> Q", "speech.rttm, line 1: speaker"),
        ("scene.yaml", "{position", "{positon", "did you mean 'position'"),
        ("scene.yaml", "[0.693, 0.4, 1.2]", "[0, -0.8, 1.2]", "P1 and P2 are on one spot"),
        ("pose.csv", None, "", "pose.csv is empty"),
        ("pose.csv", None, "time,person,pan\n", "pose.csv has no rows"),
    ],
)
def test_bad_input_gets_one_message_and_spares_outputs(run, folder, file, old, new, message):
    out = folder / "out"
    out.mkdir()
    (out / "focus.csv").write_text("earlier")
    edit(folder / file, old or (folder / file).read_text(), new)
    status, printed = run("decode", folder, "-m", "iohmm", "-o", out)
    assert status == 1
    assert printed.count("error:") == 1 and message in printed
    assert contents(out) == {"focus.csv": b"earlier"}


def test_compare(run, scene, truth, tmp_path):
    folders = [tmp_path / name for name in ("x1", "x2", "y1")]
    for seed, folder in enumerate(folders):
        foa.simulate(scene, 100, seed=seed, model=truth).write(folder)
    (tmp_path / "groups.csv").write_text("meeting,group\nx1,=x\nx2,=x\ny1,y\n")
    command = "compare", *folders, "-m", "speaker", "-m", "mixture", "-o", tmp_path
    tables = []
    for option in ("--group-by", "^.", "-j", 2), ("--groups", tmp_path / "groups.csv", "-j", 1):
        status, printed = run(*command, *option)
        assert status == 0 and "Too few groups (2)" in printed
        tables.append(pd.read_csv(tmp_path / "comparison.csv", index_col="model").accuracy)
    assert tables[0].equals(tables[1]) and tables[0]["mixture"] > tables[0]["speaker"]
    assert "'=x" in (tmp_path / "by_meeting.csv").read_text()
    assert (tmp_path / "comparison.png").read_bytes().startswith(b"\x89PNG")
    assert "no group for y1" in run(*command, "--group-by", "x")[1]


def test_gaze(run, simulation, folder):
    assert "add gaze_pan" in run("gaze", folder)[1]
    pose = simulation.pose
    pose.assign(gaze_pan=pose.pan / 0.8).to_csv(folder / "pose.csv", index=False)
    assert run("gaze", folder, "-o", folder / "labels.csv")[0] == 1
    status, printed = run("gaze", folder, "-o", folder / "seen.csv")
    assert status == 0 and "0.8" in printed
    assert set(foa.read_glances(folder / "seen.csv").target) == {"P1", "P2", "P3"}


def test_an_output_that_cannot_be_written(run, folder):
    status, printed = run("decode", folder, "-m", "iohmm", "-o", folder / "pose.csv")
    assert status == 1 and "pose.csv" in printed


@pytest.mark.parametrize(("name", "least"), [("ami-replay/IS1001a", 0.45), ("idiap-robot", 0.5)])
def test_real_meetings(run, shared, tmp_path, name, least):
    status, printed = run("decode", shared / name, "-m", "iohmm", "-o", tmp_path)
    assert status == 0 and "exact joint" in printed
    labels = foa.read_glances(shared / name / "labels.csv")
    assert foa.score(foa.read_focus(tmp_path), labels).accuracy > least


def test_a_likely_slip_gets_its_remedy(run, folder):
    assert "end the name in .csv" in run("measures", folder, "-o", folder / "table.xlsx")[1]
    assert "name its folder" in run("decode", folder / "pose.csv", "-o", folder)[1]
    assert "foa analyze" in run("decode", folder / "film.mp4", "-o", folder)[1]
