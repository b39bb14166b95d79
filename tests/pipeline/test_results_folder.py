import hashlib
import json
import os
from pathlib import Path

import pytest

import foa_pgm as foa
from foa_pgm.io.fingerprints import fingerprint
from foa_pgm.pipeline.results_folder import ResultsFolder, update


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def test_the_record_of_version_0_1_is_understood(folder, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    (out / "focus.TextGrid").write_bytes(b"as written")
    (out / "focus.eaf").write_bytes(b"corrected")
    written = [sha256(b"as written"), sha256(b"not yet corrected")]
    (out / ".foa.json").write_text(json.dumps({"videos": [], "written": written, "inferred": []}))
    with pytest.warns(foa.FoaWarning, match=r"the new one is focus-2\.eaf"):
        foa.decode(folder, out, model="mixture")
    assert (out / "focus.eaf").read_bytes() == b"corrected"
    assert (out / "focus.TextGrid").read_bytes().startswith(b"File type")


def test_fingerprints_stay_as_stored_folders_have_them(tmp_path):
    content = hashlib.shake_128(b"a recording").digest(5_000_000)
    (path := tmp_path / "video").write_bytes(content)
    assert fingerprint(path) == sha256(content)
    assert fingerprint(path, "start") == sha256(content[: 2**20])
    assert fingerprint(path, "sample", b"settings")[:16] == "f6b0ca24877f673c"


def test_an_input_is_known_by_its_content(tmp_path):
    (source := tmp_path / "input").write_text("one")

    def run(work=lambda: "done"):
        return update(ResultsFolder(out), work, "options", lambda: [source], decodes=False)

    def change_it_meanwhile():
        source.write_text("six")
        return "done"

    (out := tmp_path / "out").mkdir()
    assert run() == "done"
    os.utime(source, (1, 1))
    assert run() is None
    source.write_text("two")
    os.utime(source, (1, 1))
    assert run(change_it_meanwhile) == "done"
    assert run() == "done"


@pytest.fixture
def corpus(scene, truth, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate("abc"):
        foa.simulate(scene, 30, seed=seed, model=truth).write(name)
    Path("corpus.csv").write_text("meeting\na\nb\nc\n")


def decode(meetings="a"):
    return foa.decode(meetings, "out", model="mixture")


def measured(out="out"):
    return list(foa.pipeline.measures(out, samples=0).meeting.unique())


def test_another_meeting_is_set_aside_with_its_corrections(corpus):
    decode()
    Path("out/corrections.csv").write_text("start,end,person,target\n0,5,P1,P2\n")
    Path("out/notes.txt").write_text("mine")
    Path("b/speech.rttm").unlink()
    with pytest.warns(foa.FoaWarning, match=r"another meeting's results.*earlier.1"):
        (result,) = decode("b")
    assert "clamped" not in result.focus() and "warnings" not in result.focus().attrs
    assert not Path("out/addressees.csv").exists() and Path("out/notes.txt").exists()
    assert (foa.read_result("out/earlier/1").clamped == "P2").sum() == 25

    with pytest.warns(foa.FoaWarning, match=r"earlier.2"):
        decode("corpus.csv")
    assert measured() == ["a", "b", "c"]
    decode("a")
    with pytest.warns(foa.FoaWarning, match="those of a, b, c within it are left out"):
        assert measured() == ["a"]


def test_a_meeting_that_was_edited_or_moved_is_still_the_same(corpus):
    decode()
    Path("a/pose.csv").write_text(Path("a/pose.csv").read_text() + "\n")
    decode()
    Path("a").rename("moved")
    decode("moved")
    assert not Path("out/earlier").exists()


def test_a_withdrawn_meeting_is_removed_but_for_the_users_work(corpus):
    decode("corpus.csv")
    Path("out/c/addressees.csv").write_text("mine")
    Path("corpus.csv").write_text("meeting\na\n")
    with pytest.warns(foa.FoaWarning, match="no longer in the manifest"):
        decode("corpus.csv")
    assert measured() == ["a"] and not Path("out/b").exists() and Path("b/pose.csv").exists()
    assert [file.name for file in Path("out/c").glob("[!.]*")] == ["addressees.csv"]

    Path("batch2.csv").write_text("meeting\nb\n")
    with pytest.warns(foa.FoaWarning, match="also holds the results of a"):
        decode("batch2.csv")
    assert measured() == ["a", "b"]


def test_results_whose_inputs_have_changed_are_refused(corpus):
    decode()
    Path("a/scene.yaml").write_text(
        Path("a/scene.yaml").read_text().replace("[0, 3,", "[1, 3,") + "\n"
    )
    for job in foa.pipeline.measures, foa.pipeline.report, lambda out: foa.pipeline.score(out, "a"):
        with pytest.raises(foa.InputError, match=r"scene\.yaml has changed"):
            job("out")
    with pytest.warns(foa.FoaWarning, match="has changed"):
        assert measured("out/focus.nc") == ["a"]
    Path("a").rename("elsewhere")
    assert measured() == ["a"]


def test_a_damaged_record_and_a_killed_run(corpus):
    decode()
    Path("out/.foa.json").write_text("")
    Path("out/.foa-0a1b2c3d").mkdir()
    Path("out/.foa-0a1b2c3d/report.html").write_text("private words")
    assert decode()[0].skipped and not Path("out/.foa-0a1b2c3d").exists()
    Path("out/.foa.spare.json").write_text("[1]")
    with pytest.warns(foa.FoaWarning, match="is damaged"):
        decode()
    assert not list(Path("out").glob("focus-2.*"))


def test_a_page_written_by_report_is_still_ours(corpus):
    decode()
    Path("film.mp4").write_bytes(b"frames")
    foa.pipeline.report("out", video="film.mp4")
    foa.decode("a", "out", model="speaker")
    assert "film.mp4" not in Path("out/report.html").read_text("utf-8")
