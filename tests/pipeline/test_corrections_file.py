"""Corrections, wherever they are made, are gathered into one file that every command honours."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pympi
import pytest

import foa_pgm as foa

pytestmark = pytest.mark.filterwarnings("ignore:.*has been edited")


@pytest.fixture(scope="module")
def decoded(simulation, tmp_path_factory):
    simulation.write((home := tmp_path_factory.mktemp("project")) / "talk")
    foa.decode(home / "talk", home / "out", model="mixture")
    return home


@pytest.fixture(autouse=True)
def _project(decoded, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(decoded, tmp_path / "project"))


def decode(**options):
    return foa.decode("talk", "out", **{"model": "mixture"} | options)[0]


def spans(*rows):
    return pd.DataFrame(rows, columns=["start", "end", "person", "target"])


def in_force():
    return foa.read_corrections("out").to_numpy().tolist()


def looks(focus, start, end, person):
    return set(focus.target.sel(person=person, time=slice(start, end - 0.1)).values)


def long_glance(person, file="out/focus.csv"):
    """Its row, and its span with another target."""
    own = pd.read_csv(file).query("person == @person and target != 'screen'")
    row = own.eval("end - start").idxmax()
    return row, [own.start[row], own.end[row], person, "screen"]


def edit_table(person="P1", file="out/focus.csv", **saving):
    table, (row, span) = pd.read_csv(file), long_glance(person, file)
    table.loc[row, "target"] = "Screen "
    table.to_csv(file, index=False, **saving)
    return span


def edit_elan(person="P1", eaf=None):
    _, span = long_glance(person)
    eaf, start, end = (
        eaf or pympi.Eaf("out/focus.eaf"),
        round(1000 * span[0]),
        round(1000 * span[1]),
    )
    eaf.remove_annotation(person, (start + end) // 2)
    eaf.add_annotation(person, start, end, "screen")
    eaf.to_file("out/focus.eaf")
    return span


@pytest.mark.parametrize("saving", [{}, {"sep": ";", "decimal": ",", "encoding": "utf-8-sig"}])
def test_a_table_corrected_by_hand_is_kept_and_honoured(saving):
    span = edit_table(**saving)
    edited = Path("out/focus.csv").read_bytes()
    with pytest.warns(foa.FoaWarning, match=r"the new one is focus-2\.csv"):
        assert looks(decode().focus(), *span[:3]) == {"screen"}
    assert Path("out/focus.csv").read_bytes() == edited
    (row,) = pd.read_csv("out/corrections.csv").to_numpy().tolist()
    assert row[:5] == [*span, "focus.csv"] and pd.Timestamp(row[5]).tz
    assert decode().skipped

    Path("out/focus.csv").unlink()
    assert looks(decode(model="speaker").focus(), *span[:3]) == {"screen"}
    assert pd.read_csv("out/focus.csv").query("clamped == 1").target.tolist() == ["screen"]
    assert not Path("out/focus-2.csv").exists()


def test_an_added_row_wins_and_a_deleted_or_resaved_one_changes_nothing():
    table = pd.read_csv("out/focus.csv").sort_values("end", ignore_index=True)
    table.to_csv("out/focus.csv", index=False, lineterminator="\r\n")
    assert in_force() == []
    _, (start, end, *rest) = long_glance("P2")
    added = spans([start + 0.4, end - 0.4, *rest])
    pd.concat([added, table.drop(long_glance("P1")[0])]).to_csv("out/focus.csv", index=False)
    with pytest.warns(foa.FoaWarning, match="deleted keeps the model's answer"):
        assert in_force() == added.round(3).to_numpy().tolist()


def test_a_mistyped_target_stops_the_run_and_loses_nothing():
    edit_table()
    edited = Path("out/focus.csv").read_text().replace("Screen ", "scren")
    Path("out/focus.csv").write_text(edited)
    for command in decode, lambda: foa.pipeline.measures("out"):
        with pytest.raises(foa.InputError, match=r"focus\.csv, at .* s: .*did you mean 'screen'"):
            command()
    assert Path("out/focus.csv").read_text() == edited and not Path("out/corrections.csv").exists()


def test_commands_that_only_read_honour_elan_and_move_nothing_else():
    before, span = foa.read_focus("out"), edit_elan()
    seconds = span[1] - span[0]

    def share(*where, **options):
        table = foa.pipeline.measures(*where, samples=0, **options)
        return table.query("measure == 'looks_at' and person == 'P1' and target == 'screen'").value

    expected = (before.target.sel(person="P1") == "screen").mean().item() + seconds / 100
    assert share("out").iloc[0] == pytest.approx(expected, abs=1e-3)
    assert (foa.read_result("out").target != before.target).sum() == round(5 * seconds)
    for meeting in "out", "talk":
        with pytest.warns(foa.FoaWarning, match="taken to be right"):
            assert share(meeting, labels="out/focus.eaf").item() == pytest.approx(
                expected, abs=1e-3
            )
    with pytest.warns(foa.FoaWarning, match="taken to be right"):
        scores = foa.pipeline.score("out", "out/focus.eaf").reliability.scores
    assert scores.accuracy == pytest.approx(1 - seconds / 300)
    assert foa.pipeline.score("out", "talk").reliability.clamped_seconds > seconds - 0.01
    found = foa.pipeline.query("out", looking={"P1": "screen"})
    assert ((found.start <= span[0]) & (found.end >= span[1])).any()
    assert not Path("out/corrections.csv").exists()


def test_clamped_labels_last_until_their_rows_are_deleted():
    first = Path("out/focus.csv").read_text()
    spans([10, 20, "P1", "screen"], [30, 35, "P2", "P3"]).to_csv("fixes.csv", index=False)
    decode(clamp=True, labels="fixes.csv")
    assert "15 s held to corrections.csv" in decode().summary
    spans([10, 14, "P1", "screen"]).to_csv("fixes.csv", index=False)
    decode(clamp=True, labels="fixes.csv")
    assert in_force() == [[10, 14, "P1", "screen"]]

    Path("out/corrections.csv").unlink()
    assert foa.read_result("out").target.equals(decode().focus().target)
    assert Path("out/focus.csv").read_text() == first


def test_the_latest_correction_wins_wherever_it_was_made():
    start, end, *_ = edit_elan()
    foa.correct("out", spans([start, start + 1, "p1", "unfocused"], [end - 1, end, "P1", ""]), "AB")
    settled = [[start, start + 1, "P1", "unfocused"], [start + 1, end - 1, "P1", "screen"]]
    assert in_force() == settled
    other = edit_elan("P2")
    decode()
    assert in_force() == [*settled, other]
    assert list(pd.read_csv("out/corrections.csv").by) == ["focus.eaf", "AB", "AB", "focus.eaf"]

    eaf = pympi.Eaf("out/focus-2.eaf")
    eaf.remove_all_annotations_from_tier("confirmed: P2")
    eaf.to_file("out/focus-2.eaf")
    assert in_force() == settled
    with pytest.raises(foa.InputError, match="does not let P1 look at P1"):
        foa.correct("out", spans([0, 1, "P1", "P1"]))


def test_an_editor_that_was_open_during_a_rerun():
    table, eaf = Path("out/focus.csv").read_text(), pympi.Eaf("out/focus.eaf")
    foa.correct("out", spans(earlier := [0, 1, "P3", "P1"]))
    decode(model="speaker")
    Path("out/focus.csv").write_text(table)
    made = [edit_table("P1"), edit_elan("P2", eaf)]
    assert in_force() == [*made, earlier]


def test_an_edit_during_the_run_is_kept():
    made = []
    decode(force=True, progress=lambda note, _: note == "writing" and made.append(edit_table()))
    assert in_force() == made and not decode().skipped


def test_corrections_follow_a_new_name():
    foa.correct("out", spans([10, 20, "P1", "screen"], [10, 20, "P2", "P1"]))
    for file in Path("talk").iterdir():
        file.write_text(file.read_text().replace("P1", "Ann"))
    assert looks(decode().focus(), 10, 20, "P2") == {"Ann"}
    assert in_force() == [[10, 20, "Ann", "screen"], [10, 20, "P2", "Ann"]]


def test_notes_in_the_file_are_kept_and_writers_do_not_collide():
    Path("out/corrections.csv").write_text("Start;End;Person;Target;Note\n0;0,5;P1;P2;=sure\n")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda t: foa.correct("out", spans([t, t + 1, "P1", "P3"])), range(1, 9)))
    assert [row[0] for row in in_force()] == list(range(9))
    assert pd.read_csv("out/corrections.csv").Note[0] == "'=sure"


@pytest.mark.parametrize("row", ["9,,P1,P2", "9,1o,P1,P2", "9,8,P1,P2", "9,10,Nobody,P2"])
def test_one_bad_row_among_many_is_never_dropped(row):
    good = (f"{t},{t + 1},P1,P2" for t in range(9))
    Path("out/corrections.csv").write_text(
        text := "\n".join(["start,end,person,target", *good, row])
    )
    with pytest.raises(foa.InputError, match=r"corrections\.csv, line 11"):
        foa.correct("out", spans([20, 21, "P1", "P3"]))
    assert Path("out/corrections.csv").read_text() == text


def test_a_meeting_that_holds_its_own_results():
    foa.decode("talk", "talk", model="mixture")
    foa.correct("talk", spans([10, 20, "P1", "screen"]))
    assert looks(foa.decode("talk", "other", model="speaker")[0].focus(), 10, 20, "P1") == {
        "screen"
    }
    assert len(
        foa.pipeline.query("talk", looking={"P1": "screen"}, model="speaker", min_seconds=10)
    )
    Path("talk/labels.csv").unlink()
    assert foa.pipeline.fit("talk", model="speaker", iterations=5).labelled == 1


def test_a_result_that_was_clamped_elsewhere_keeps_its_labels(meeting):
    model = foa.load_model("mixture")
    partly = meeting.assign(label=meeting.label.where(meeting.time < 10, ""))
    foa.write_focus(focus := model.decode(partly, clamp=True), "own")
    assert foa.read_result("own").clamped.equals(focus.clamped)
    foa.correct("own", spans([50, 60, "P1", "screen"]))
    assert (foa.read_result("own", recalibrate=True).clamped != "").sum() == 4 * 50
