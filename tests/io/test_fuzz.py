"""Damaged files get a result or an InputError. FOA_FUZZ sets how many of each are tried."""

import contextlib
import json
import os
import subprocess
import sys
import tracemalloc
import warnings

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import foa_pgm as foa
from foa_pgm.io.formats.csv_file import table_text
from foa_pgm.io.formats.scene_file import scene_text
from foa_pgm.io.sources import read_sources
from foa_pgm.live.messages import parse_message

seeded = settings(
    max_examples=int(os.environ.get("FOA_FUZZ", 40)), derandomize=True, deadline=None, database=None
)
SCENE = foa.Scene(
    layout={"shape": "round_table", "people": 2},
    cameras={"c": {"position": [3, 0, 1], "facing": 180}},
)
POSE = "time,person,pan,tilt\n0,P1,1.5,2\n0,P2,3,4\n0.5,P1,5,6\n0.5,P2,7,8\n"
SEGMENT = {"start": 0, "end": 1, "text": "a", "words": [{"word": "a", "start": 0, "speaker": "P1"}]}
OPENFACE = "frame, face_id, timestamp, confidence, success, "
OPENFACE += "pose_Tx, pose_Ty, pose_Tz, pose_Rx, pose_Ry\n"
SAMPLES = {
    "scene.yaml": scene_text(SCENE),
    "pose.csv": POSE,
    "pose.txt": OPENFACE
    + "".join(
        f"{i}, {x}, {i / 10}, 0.9, 1, {x}00, 0, 3000, 0.1, 0.2\n" for i in (1, 2) for x in (-8, 8)
    ),
    "pose.tsv": "FaceRectX,FaceRectY,FaceRectWidth,FaceRectHeight,"
    "Pitch,Yaw,FrameWidth,FrameHeight,frame\n"
    "90,200,30,30,0.1,0.2,640,480,0\n500,200,30,30,0.1,0.2,640,480,0\n",
    "speech.rttm": "SPEAKER a 1 0.1 0.5 <NA> <NA> P1 <NA> <NA>\n",
    "speech.vtt": "WEBVTT\n\n1\n00:00:00.100 --> 00:00:00.900\n<v P1>Hello</v>\n",
    "speech.json": json.dumps({"segments": [SEGMENT]}),
    "speech.csv": "start;end;speaker;text\n0,1;0:00,9;P1;Hello\n",
    "speech.srt": "1\n00:00:00,100 --> 00:00:00,500\nP1: Hello\n\n"
    "2\n00:00:00,500 --> 00:00:00,900\n- there\n>> [P2] Yes\n",
    "speech.txt": "[P1] 00:00:00\nHello\n\n[P2] 00:00:01\nYes\n",
    "speech.tsv": 'start\tend\ttext\n0\t400\t"Hello\n400\t900\tyou" all\n',
    "labels.txt": "P1_gaze\tP1\t00:00:00.000\t0.0\t00:00:00.500\t0.5\tP2\n"
    "P2_gaze\tP2\t00:00:00.200\t0.2\t00:00:00.900\t0.9\ttable\n",
    "labels.tsv": "Observation id\tSubject\tBehavior\tBehavior type\tTime\n"
    "a\tP1\tP2\tSTART\t0.1\na\tP1\tP2\tSTOP\t0.8\n",
    "labels.dat": "P1.ordinal,P1.onset,P1.offset,P1.code01,\n0,0,499,P2,\n1,500,900,table,\n",
    "slides.csv": "time\n0.5\n",
    "labels.csv": "start,end,person,target\n0,0.5,P1,P2\n0.5,1,P1,table\n",
    "labels.eaf": None,
    "labels.TextGrid": None,
    "sources.yaml": "pose: [{file: pose.csv, offset: 1, columns: {pan: -tilt}}]\n"
    "slides: {offset: 2}\n",
    "model.yaml": "step: 0.2\nfactors:\n"
    "- HeadPose: {share: [0.5, 0.4], spread: {object: [9, 9]}}\n- Dwell\n",
    "corpus.csv": "meeting,folder,id_P1,pose_offset,group\na,.,x,1.5,g\n",
    "line.json": '{"type": "add", "time": 1, "name": "a", "newcomer": {"position": [1, 2, 3]}}',
}
PIECES = [
    b"",
    b"\n",
    b",",
    b";",
    b'"',
    b"-",
    b"1e12",
    b"1e999",
    b"nan",
    b"0",
    b"[",
    b"{",
    b":",
    b" ",
    b"\0",
    b"\xff",
    b"&a ",
    b"*a",
    b"null",
    b"<",
    b"P2",
]
EDITS = st.lists(
    st.tuples(
        st.integers(0, 10**6), st.sampled_from([0, 1, 1, 3, 9, 10**6]), st.sampled_from(PIECES)
    ),
    min_size=1,
    max_size=3,
)


def read(folder, name):
    path = folder / name
    if name == "line.json":
        return parse_message(path.read_bytes())
    if name == "model.yaml":
        return foa.load_model(path)
    if name == "corpus.csv":
        return [entry.read() for entry in foa.read_manifest(path)]
    if name == "sources.yaml":
        read_sources(path)
    stated = {"pose.pitch": "up", "pose.rate": 10} if name == "pose.tsv" else {}
    return foa.read_meeting(folder, **{path.stem: path}, settings=stated)


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    labels = pd.DataFrame(
        [(0, 0.5, "P1", "P2"), (0.5, 1, "P2", "table")],
        columns=["start", "end", "person", "target"],
    )
    for name in ("labels.eaf", "labels.TextGrid"):
        foa.export_focus(foa.focus_of_labels(foa.make_meeting(SCENE, labels=labels)), folder / name)
    return folder


@pytest.mark.parametrize("name", SAMPLES)
def test_damage_never_gives_a_traceback(name, exports, tmp_path):
    whole = SAMPLES[name].encode() if SAMPLES[name] else (exports / name).read_bytes()
    for own in ("scene.yaml", "pose.csv"):
        (tmp_path / own).write_text(SAMPLES[own])

    def attempt(content):
        (tmp_path / name).write_bytes(content)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", foa.FoaWarning)
            read(tmp_path, name)

    @seeded
    @given(EDITS)
    def damaged(edits):
        content = whole
        for place, length, piece in edits:
            place %= len(content) + 1
            content = content[:place] + piece + content[place + length :]
        with contextlib.suppress(foa.InputError):
            attempt(content)

    attempt(whole)
    damaged()


WORDS = st.text(st.characters(exclude_categories=["C", "Zl", "Zp"]), max_size=12).map(str.strip)


@seeded
@given(
    st.lists(st.tuples(st.floats(-1e5, 1e5), WORDS.filter(bool), WORDS), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
)
def test_a_table_reads_back_as_it_was(tmp_path_factory, rows, separator):
    rows = [row for row in rows if not any(word.startswith("'") for word in row[1:])] or [
        (0, "a", "")
    ]
    table = pd.DataFrame(rows, columns=["start", "speaker", "text"]).round(3)
    table.insert(1, "end", table.start + 1)
    path = tmp_path_factory.getbasetemp() / "speech.csv"
    other = table.to_csv(sep=separator, decimal=",", index=False)
    path.write_text(table_text(table) if separator == "," else other, "utf-8")
    pd.testing.assert_frame_equal(
        foa.read_speech(path).reset_index(drop=True), table, check_dtype=False
    )


@settings(seeded, max_examples=15)
@given(WORDS.filter(lambda name: name[:1].isalnum()), st.sampled_from(["eaf", "TextGrid", "csv"]))
def test_any_name_survives_a_scene_file_and_an_export(tmp_path_factory, name, suffix):
    scene, folder = (
        foa.Scene(layout={"shape": "row", "people": [name, "the other one"]}),
        tmp_path_factory.getbasetemp(),
    )
    (folder / "scene.yaml").write_text(scene_text(scene), "utf-8")
    assert foa.read_scene(folder / "scene.yaml").participants == scene.participants
    rows = [[0.0, 1.0, *scene.people], [0.0, 1.0, *scene.people[::-1]]]
    meeting = foa.make_meeting(
        scene, labels=pd.DataFrame(rows, columns=["start", "end", "person", "target"])
    )
    foa.export_focus(foa.focus_of_labels(meeting), folder / f"focus.{suffix}")
    assert foa.read_glances(folder / f"focus.{suffix}").iloc[:, :4].to_numpy().tolist() == rows


@pytest.mark.parametrize("stray", ["1e12", "150000"])
def test_a_stray_timestamp_allocates_no_grid(tmp_path, stray):
    rows = "".join(f"{time},P1,9,0\n" for time in (1, 1.5, 2, 2.5, stray))
    (tmp_path / "pose.csv").write_text(POSE + rows)
    tracemalloc.start()
    with pytest.warns(foa.FoaWarning, match="1 of 9 rows.*stray timestamp"):
        assert foa.read_meeting(tmp_path, scene=SCENE).end[-1] == 3
    assert tracemalloc.get_traced_memory()[1] < 2**24
    tracemalloc.stop()


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 9}">' for n in range(12))


@pytest.mark.skipif(sys.platform != "linux", reason="reads the process's size from /proc")
def test_what_is_beyond_a_limit_is_refused_under_a_cap_on_memory(tmp_path):
    def poses(far):
        times = (1, 1.5, 2, 2.5, *(float(far) + step / 2 for step in range(5)))
        return POSE + "".join(f"{time},P1,9,0\n" for time in times)

    cases = [
        ("pose.csv", poses("1e12"), "stray timestamp"),
        ("pose.csv", poses("150000"), "stray timestamp"),
        ("scene.yaml", BOMB, "expands too far"),
        ("scene.yaml", "layout: {shape: row, people: 1000000000}", "1000"),
        ("labels.eaf", f'<!DOCTYPE a [<!ENTITY e0 "x">{LAUGHS}]><a>&e12;</a>', "entit"),
    ]
    for number, (name, text, _) in enumerate(cases):
        (folder := tmp_path / str(number)).mkdir()
        files = {"scene.yaml": scene_text(SCENE), "pose.csv": poses(3)} | {name: text}
        for own, content in files.items():
            (folder / own).write_text(content, "utf-8")
    code = """
import resource, sys
from foa_pgm import InputError, read_meeting
import xarray; xarray.DataArray([0])
cap = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + 2**28
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for folder in sys.argv[1:]:
    try:
        read_meeting(folder)
    except InputError as error:
        print(error)
"""
    command = [sys.executable, "-c", code, *sorted(tmp_path.iterdir())]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    for line, (*_, cause) in zip(said, cases, strict=True):
        assert cause in line


@pytest.mark.parametrize("ending", ["full", "killed"])
@pytest.mark.long
def test_a_full_disk_or_a_kill_leaves_earlier_results_whole(run, folder, tmp_path, ending):
    command = ["decode", str(folder), "-o", str(tmp_path / "out"), "-m"]
    assert run(*command, "mixture")[0] == 0

    def results():
        """The hidden record also notes what a run is about to write."""
        return {path.name: path.read_bytes() for path in (tmp_path / "out").glob("[!.]*")}

    before = results()
    # Only the report, which is written last, passes the limit. Its signal kills, unless ignored.
    code = f"""
from resource import *
from signal import *
from foa_pgm.cli import main
signal(SIGXFSZ, {"SIG_IGN" if ending == "full" else "SIG_DFL"})
setrlimit(RLIMIT_FSIZE, (2**21, 2**21)), setrlimit(RLIMIT_CORE, (0, 0))
main()
"""
    done = subprocess.run([sys.executable, "-c", code, *command, "speaker"], capture_output=True)
    assert (
        done.returncode == 1 and b"free space" in done.stderr
        if ending == "full"
        else done.returncode < 0
    )
    assert results() == before
    assert "PanMixture" in foa.read_result(tmp_path / "out").attrs["model"]
    assert run(*command, "speaker")[0] == 0 and results() != before
