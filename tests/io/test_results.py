import os
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pandas as pd
import pytest

import foa_pgm as foa
from foa_pgm.io.files import staged, without_folders, write_text
from foa_pgm.io.media import Recording, linked, videos_of


def test_time_out_of_the_picture_has_a_guess_and_is_marked(simulation, truth, tmp_path):
    pose = simulation.pose
    away = (pose.person == "P2") & pose.time.between(40, 52, "left")
    blink = (pose.person == "P1") & pose.time.between(20, 21, "left")
    foa.write_focus(
        truth.decode(foa.make_meeting(simulation.scene, pose[~away & ~blink])), tmp_path
    )
    table = pd.read_csv(tmp_path / "focus.csv").eval("unseen = (end - start) * (1 - seen)")
    guessed = table.query("person == 'P2' and seen < 1")
    assert (guessed.start.min(), guessed.end.max(), guessed.seen.max()) == (40, 52, 0)
    assert guessed.target.notna().all()
    assert list(table.groupby("person").unseen.sum()) == pytest.approx([1, 12, 0], abs=0.02)
    first = table.query("person == 'P1'").target
    assert (first != first.shift()).all()


@pytest.fixture
def filmed(focus, tmp_path):
    """A focus whose video and scene name a telling folder."""
    (video := tmp_path / "project/autism group/día 1.mp4").parent.mkdir(parents=True)
    video.write_bytes(b"frames")
    files = '"video":"../autism group/día 1.mp4","continued":["autism/2.mp4"]'
    camera = f'"cameras":{{"main":{{{files},"sees":"P1"}}}}'
    scene = focus.attrs["scene"].replace('"cameras":{}', camera)
    assert "autism" in scene
    return linked(focus.assign_attrs(scene=scene), [Recording(video, 2)])


def export(focus, out):
    foa.write_focus(focus, out)
    foa.export_focus(focus, out / "focus.eaf")
    foa.write_report(focus, out / "report.html")


def linked_videos(out):
    media = ElementTree.parse(out / "focus.eaf").find("HEADER/MEDIA_DESCRIPTOR")
    page = (out / "report.html").read_text("utf-8").split('<video id="video" src="')[1]
    paths = media.get("RELATIVE_MEDIA_URL"), unquote(page.split('"')[0])
    return [*(out / path for path in paths), videos_of(foa.read_focus(out))[0].path]


def test_files_name_no_folder_and_find_the_video_after_a_move(filmed, tmp_path):
    export(filmed, tmp_path / "project/out")
    (tmp_path / "project").rename(tmp_path / "moved")
    for file in (out := tmp_path / "moved/out").glob("*.*"):
        assert not any(word in file.read_bytes() for word in (b"autism", tmp_path.name.encode()))
    assert [path.read_bytes() for path in linked_videos(out)] == [b"frames"] * 3


def test_where_symbolic_links_are_not_allowed(filmed, tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(Path, "symlink_to", refuse)
    export(filmed, tmp_path / "out")
    assert [path.read_bytes() for path in linked_videos(tmp_path / "out")] == [b"frames"] * 3
    monkeypatch.setattr(Path, "hardlink_to", refuse)
    with pytest.warns(foa.FoaWarning, match="cannot link to día 1.mp4"):
        foa.write_focus(filmed, tmp_path / "other")


def test_a_message_loses_its_folders(tmp_path):
    (home := tmp_path / "Ann's (ADHD) visit" / "day 1").mkdir(parents=True)
    message = f"{home}/a b.mp4 and '{home}/../day 1/c.csv' move at 3 m/s / 2"
    assert without_folders(message) == "a b.mp4 and 'c.csv' move at 3 m/s / 2"


def test_what_a_killed_writer_left_is_cleared_but_not_a_living_ones(tmp_path):
    code = f"""
import os, pathlib
from foa_pgm.io.files import staged
with staged(pathlib.Path({str(tmp_path)!r})) as scratch:
    (scratch / "speech.csv").write_text("private words")
    os.kill(os.getpid(), {signal.SIGKILL:d})
"""
    subprocess.run([sys.executable, "-c", code], check=False)
    assert list(tmp_path.glob(".*/speech.csv"))
    with staged(tmp_path) as living:
        (living / "a").write_text("a")
        write_text(tmp_path / "b", "b")
    assert sorted(os.listdir(tmp_path)) == ["a", "b"]  # noqa: PTH208
