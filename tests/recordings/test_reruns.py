"""The folder that `analyze` wrote, as its inputs come and go."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from studio import film, room, seconds

import foa_pgm as foa

WORDS = "start,end,speaker,text\n0,1,P1,the biopsy\n"


@pytest.fixture(scope="module")
def tracked(yunet, tmp_path_factory):
    def pair(time):
        return room([(160, 180, 56, True), (470, 180, 56, True)], time)

    (home := tmp_path_factory.mktemp("project")).joinpath("autism").mkdir()
    foa.track(film(home / "autism/talk.mp4", pair, seconds(4)), home / "out")
    return home


@pytest.fixture(autouse=True)
def _project(tracked, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(tracked, tmp_path / "project"))
    Path("words.csv").write_text(WORDS)


def analyze(**options):
    return foa.analyze("autism/talk.mp4", "out", model="mixture", **options)[0]


def holding(word, pattern="*"):
    files = (path for path in Path("out").rglob(pattern) if path.is_file())
    return [path for path in files if word.encode() in path.read_bytes()]


def test_clamping_keeps_the_video_and_lasts():
    analyze()
    Path("fixes.csv").write_text("start,end,person,target\n0,2,P1,unfocused\n")
    foa.decode("out", "out", model="mixture", clamp=True, labels="fixes.csv")
    assert holding("talk.mp4", "focus.eaf") and not holding("autism", "[!.]*")
    assert (analyze().focus().clamped == "unfocused").sum() == 10


@pytest.mark.parametrize("deleted", ["words.csv", "out/speech.csv"])
def test_a_deleted_transcript_stays_deleted(deleted):
    analyze(speech="words.csv")
    assert len(foa.utterances(analyze().focus())) == 1
    Path(deleted).unlink()
    with pytest.warns(foa.FoaWarning, match="is gone"):
        analyze()
    assert not holding("biopsy") and not Path("out/addressees.csv").exists()
    assert analyze().skipped


def test_a_manifests_offset_and_conditions_stay_with_the_folder():
    Path("corpus").mkdir(), Path("out").rename("corpus/a")
    Path("m.csv").write_text(
        "meeting,video,speech,speech_offset,arm\na,autism/talk.mp4,words.csv,2,x"
    )
    foa.analyze("m.csv", "corpus", model="mixture")
    assert foa.analyze("m.csv", "corpus", model="mixture")[0].skipped
    focus = foa.decode("corpus/a", "again", model="mixture")[0].focus()
    assert list(foa.utterances(focus).start) == [2] and set(foa.measure(focus).arm) == {"x"}

    Path("m.csv").write_text("meeting,video\nb,autism/talk.mp4")
    with pytest.warns(foa.FoaWarning, match="a is no longer in the manifest"):
        foa.pipeline.track("m.csv", "corpus")
    assert not Path("corpus/a").exists() and Path("autism/talk.mp4").exists()


@pytest.mark.parametrize("when", ["matching voices", "decoding"])
def test_a_scene_edited_during_the_run_counts_next_time(when):
    def rename(note, _):
        if note == when:
            scene.write_text(scene.read_text().replace("P2", "Bo"))

    (scene := Path("out/scene.yaml")).write_text(scene.read_text() + "\n")
    with pytest.raises(foa.InputError, match="'P2' is not in"):
        analyze(speech="words.csv", progress=rename)
    assert list(analyze(speech="words.csv").focus().person) == ["P1", "Bo"]


def test_a_scene_edited_as_the_results_are_written():
    def move(note, _):
        if note == "overlay.mp4":
            Path("out/scene.yaml").write_text(
                Path("out/scene.yaml").read_text().replace("P2", "Bo")
            )

    analyze(overlay=True, progress=move)
    with pytest.raises(foa.InputError, match=r"scene\.yaml has changed"):
        foa.pipeline.measures("out")
    assert not analyze(overlay=True).skipped and analyze(overlay=True).skipped
    analyze()
    assert set(pd.read_csv("out/focus.csv").person) == {"P1", "Bo"}
    assert not Path("out/overlay.mp4").exists()


def test_another_meeting_before_and_after(folder):
    analyze(speech="words.csv")
    with pytest.warns(foa.FoaWarning, match="another meeting's results"):
        foa.decode(folder, "out", model="mixture")
    assert not Path("out/pose.csv").exists()
    assert (next(Path("out/earlier/1/videos").glob("*/talk.mp4"))).samefile("autism/talk.mp4")
    with pytest.warns(foa.FoaWarning, match="another meeting's results"):
        analyze()
    assert not Path("out/addressees.csv").exists()
    assert [foa.read_result(f"out/earlier/{n}").sizes["person"] for n in (1, 2)] == [2, 3]


def test_a_warning_of_tracking_stays_with_the_results():
    settings = foa.Settings(people=3)
    for skipped in (False, True):
        with pytest.warns(foa.FoaWarning, match="never seen"):
            assert analyze(settings=settings).skipped == skipped
    with pytest.warns(foa.FoaWarning, match="never seen"):
        foa.decode("out", "out", model="speaker", speech="words.csv")
    assert {path.name for path in holding("talk.mp4: 1 of", "[!.]*")} == {"focus.nc", "report.html"}
    assert not holding("autism", "[!.]*")
