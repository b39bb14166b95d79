"""Out to ELAN and Praat, and back through --clamp. pympi and praatio stand in for the coder."""

from xml.etree import ElementTree

import pympi
import pytest
from praatio import textgrid

import foa_pgm as foa
from foa_pgm.io.media import Recording, linked


def correct(path):
    """P1 looks at the screen from 10 to 20 s, and P2 is right from 30 to 35 s."""
    eaf = pympi.Eaf(path)
    for start, end, value in eaf.get_annotation_data_between_times("P1", 10_000, 20_000):
        eaf.remove_annotation("P1", (start + end) // 2)
        for a, b in (start, min(end, 10_000)), (max(start, 20_000), end):
            if a < b:
                eaf.add_annotation("P1", a, b, value)
    eaf.add_annotation("P1", 10_000, 20_000, "screen")
    eaf.add_annotation("confirmed: P2", 30_000, 35_000, "")
    eaf.to_file(path)


def test_elans_loader_finds_the_language_of_every_entry(focus, tmp_path):
    """It keeps only languages with a LANG_DEF, and reads entries only in described ones."""
    foa.export_focus(linked(focus, [Recording(tmp_path / "día 1.mp4", 0)]), tmp_path / "f.eaf")
    root = ElementTree.parse(tmp_path / "f.eaf").getroot()
    languages = {one.get("LANG_ID") for one in root.iterfind("LANGUAGE[@LANG_DEF]")}
    description, *entries = root.find("CONTROLLED_VOCABULARY")
    assert description.tag == "DESCRIPTION" and description.get("LANG_REF") in languages
    assert {entry[0].get("LANG_REF") for entry in entries} == {description.get("LANG_REF")}
    assert root.find("HEADER/MEDIA_DESCRIPTOR").get("MEDIA_URL").endswith("/día 1.mp4")


def test_elan_has_a_vocabulary_media_and_doubts(focus, tmp_path):
    foa.export_focus(linked(focus, [Recording(tmp_path / "a <b>.mp4", -2)]), tmp_path / "f.eaf")
    eaf = pympi.Eaf(tmp_path / "f.eaf")  # It takes only whole milliseconds.
    vocabulary = [entry[0][0][0] for entry in eaf.get_cv_entries("targets").values()]
    assert vocabulary == list(focus.candidate.values)
    assert eaf.media_descriptors[0]["RELATIVE_MEDIA_URL"] == "./a <b>.mp4"
    assert eaf.get_annotation_data_for_tier("P1")[0][0] == 2000
    doubts = eaf.get_annotation_data_for_tier("check first")
    sure = focus.probability.max("candidate")
    assert len(doubts) == 2
    for start, end, person in doubts:
        assert (
            sure.sel(person=person, time=slice(start / 1000 - 2, end / 1000 - 2)).mean()
            < sure.mean()
        )
    assert foa.score(focus, foa.read_glances(tmp_path / "f.eaf")).accuracy == 1


def test_only_what_a_coder_touched_is_clamped_and_their_file_is_kept(run, folder, tmp_path):
    out = tmp_path / "out"
    again = "decode", folder, "--clamp", "--labels", out / "focus.eaf", "-o", out
    assert run("decode", folder, "-o", out)[0] == 0
    assert "is as it was decoded" in run(*again)[1]
    before = foa.read_focus(out)
    correct(out / "focus.eaf")
    edited = (out / "focus.eaf").read_bytes()
    status, printed = run(*again)
    assert status == 0 and "the new one is focus-2.eaf" in printed
    assert (out / "focus.eaf").read_bytes() == edited

    after, stretch = foa.read_focus(out), {"person": "P1", "time": slice(10, 19.9)}
    assert (after.target.sel(stretch) == "screen").all()
    changed = int((before.target.sel(stretch) != "screen").sum())
    assert list((after.clamped != "").sum("time")) == [changed, 25, 0]
    assert not after.probability.sel(person="P3").equals(before.probability.sel(person="P3"))
    next_round = foa.read_meeting(folder, labels=out / "focus-2.eaf")
    assert (foa.resample(next_round, 0.2).label == after.clamped).all()
    assert f"Left out {0.2 * changed + 5:.0f} seconds" in run("score", out, folder)[1]


def test_praat_corrections(focus, folder, tmp_path):
    foa.export_focus(focus, path := tmp_path / "f.TextGrid")
    grid = textgrid.openTextgrid(str(path), False)
    start, end, _ = grid.getTier("P2").entries[3]
    grid.getTier("P2").insertEntry((start, end, "unfocused"), "replace", "silence")
    grid.save(str(path), "short_textgrid", True)
    (label,) = foa.glances(foa.read_meeting(folder, labels=path).label).to_numpy().tolist()
    assert label == [pytest.approx(start), pytest.approx(end), "P2", "unfocused"]
