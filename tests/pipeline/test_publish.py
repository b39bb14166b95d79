import json
import re

import pandas as pd
import pytest

import foa_pgm as foa

PRIVATE = (
    "annika|lindqvist|张伟|mother_eva|zoom voice|subj0|visit[12.]|autism|biopsy|leeds|dr\\. who"
)


@pytest.fixture(scope="module")
def study(truth, tmp_path_factory):
    home = tmp_path_factory.mktemp("autism clinic")
    scene = foa.Scene(
        layout={"shape": "round_table", "people": ["Annika Lindqvist", "张伟", "check first"]},
        participants={"张伟": {"voice": "Zoom voice", "examples": {"mother_eva": [20, 22]}}},
        targets={
            "AnnikasLaptop": {"path": [[0, 0, 3, 1.9], [40, 0.3, 3, 1.9]], "role": "toy of 张伟"},
            "mother_eva": {"angles": {"张伟": [70, 0]}, "role": "person"},
        },
        cameras={"Leeds": {"video": "visit.mp4", "sees": "张伟"}},
    )
    for seed in (1, 2):
        drawn = foa.simulate(scene, 40, seed=seed, model=truth.without("Slides"))
        drawn._replace(speech=drawn.speech.assign(text="the biopsy")).write(home / f"visit{seed}")
        (home / f"visit{seed}/visit.mp4").write_bytes(b"faces")
    (home / "corpus.csv").write_text(
        "meeting,site,arm,id_张伟,id_check first\n"
        "visit1,Leeds,remote,subj01,subj02\nvisit2,Leeds,in person,subj02,subj03\n",
        "utf-8",
    )
    fitted = foa.pipeline.fit(home / "visit1", model="mixture", iterations=2).model
    foa.decode(home / "corpus.csv", home / "out", model=fitted)
    span = {"start": [0], "end": [9], "person": "张伟", "target": "mother_eva"}
    foa.correct(home / "out/visit1", pd.DataFrame(span), by="Dr. Who")
    return home / "out"


def test_the_copy_gives_nobody_away_and_measures_the_same(study, run, tmp_path):
    status, printed = run("publish", study, "-o", tmp_path, "--keep", "arm")
    assert status == 0 and "person_1: Annika Lindqvist" in printed and "remote, site" in printed
    escaped = json.dumps("张伟")[1:-1].replace("\\", r"\\+")
    for path in tmp_path.rglob("*"):
        assert not path.is_symlink() and not path.name.startswith(".")
        content = path.read_text("utf-8", "ignore") if path.is_file() else ""
        assert not re.search(f"{PRIVATE}|{escaped}", content.lower())
    assert {path.name for path in tmp_path.iterdir()} == {"meeting_1", "meeting_2"}

    ours, theirs = (foa.pipeline.measures(one, samples=0) for one in (study, tmp_path))
    pd.testing.assert_series_equal(ours.value, theirs.value)
    assert list(theirs.arm.unique()) == ["remote", "in person"] and set(theirs.site) == {"site_1"}
    assert (pd.factorize(ours.person_id)[0] == pd.factorize(theirs.person_id)[0]).all()
    first = pd.read_csv(tmp_path / "meeting_1/focus.csv").query("clamped == 1")
    assert first.iloc[:, :4].to_numpy().tolist() == [[0, 9, "person_2", "person_4"]]


def test_one_meeting_and_what_is_refused(study, tmp_path):
    (folder,) = foa.pipeline.publish(study / "visit2", tmp_path / "copy").folders
    assert foa.read_focus(tmp_path / "copy").name == "meeting_1" and folder == tmp_path / "copy"
    for arguments, options, message in [
        ((study, folder), {}, "is not empty"),
        ((study.parent / "visit1", tmp_path / "b"), {}, "holds no results"),
        ((study, tmp_path / "b"), {"keep": ["arms"]}, "did you mean 'arm'"),
    ]:
        with pytest.raises(foa.InputError, match=message):
            foa.pipeline.publish(*arguments, **options)
    assert not (tmp_path / "b").exists()
