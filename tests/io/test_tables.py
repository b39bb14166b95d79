import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

import foa_pgm as foa
from foa_pgm.io.files import staged
from foa_pgm.io.formats.csv_file import read_table
from foa_pgm.io.formats.rttm import read_rttm, rttm_text

CLEAN = "time,person,pan,tilt\n61.5,Zoë,-1.5,2\n62,NA,,3\n"


def read_pose(path):
    return read_table(path, ["time", "person", "pan"], ["tilt"])


def saved(tmp_path, text, encoding="utf-8"):
    (tmp_path / "table").write_bytes(text.encode(encoding))
    return tmp_path / "table"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n\n,,,,\n"),
        "Head poses, day 1\n\n" + CLEAN.replace("time,person", "Time, PERSON"),
        CLEAN.replace("time", "Time (s)").replace("pan", "Pan [deg]"),
        CLEAN.replace("61.5", "01:01.5").replace("62", "0:01:02"),
        CLEAN.replace("61.5", "６１．５"),
        CLEAN.replace(",,", ",NaN,").replace("-1.5", '"−1,5"'),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    pose = read_pose(saved(tmp_path, text))
    assert pose["person"].tolist() == ["Zoë", "NA"]
    expected = [[61.5, -1.5, 2], [62, np.nan, 3]]
    np.testing.assert_array_equal(pose[["time", "pan", "tilt"]], expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (CLEAN.replace("pan", "yaw"), "line 1: no column 'pan'"),
        (CLEAN.replace("tilt", "titl"), "did you mean 'tilt'"),
        (CLEAN.replace("tilt", "pan"), "'pan' twice"),
        (CLEAN.replace("-1.5", "left"), "line 2: pan 'left' is not a number"),
        (CLEAN.replace("-1.5", "inf"), "line 2: pan 'inf' is not a number"),
        ("time,person,pan\n1,A,True\n2,A,\n", "line 2: pan 'True' is not a number"),
        (CLEAN.replace(".", ","), "line 2: more cells"),
        (CLEAN.replace("61.5", '"1,234"'), "ambiguous"),
        (CLEAN + "63,NA,1\n64,NA,1", "line 4: fewer cells.*2 of 4 rows"),
    ],
)
def test_a_bad_table_is_explained(tmp_path, text, message):
    with pytest.raises(foa.InputError, match=message):
        read_pose(saved(tmp_path, text))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_other_encodings_are_refused(tmp_path, encoding):
    with pytest.raises(foa.InputError, match="save it as UTF-8"):
        read_pose(saved(tmp_path, CLEAN, encoding))


@pytest.mark.parametrize("block", [1, 20, 2**23])
def test_lines_are_counted_across_blocks(tmp_path, monkeypatch, block):
    monkeypatch.setattr("foa_pgm.io.formats.records._BLOCK", block)
    text = 'Title\ntime,text,more\n1,a,\n\n,,\n2,"b,\n""c""",x\n0:03,d\n4,,,\n'
    table = read_table(saved(tmp_path, text), ["time", "text"], others="ignore")
    assert table["time"].to_dict() == {3: 1, 7: 2, 8: 3, 9: 4}
    assert table["text"].fillna("none").tolist() == ["a", 'b,\n"c"', "d", "none"]
    with pytest.warns(foa.FoaWarning, match="line 10: time 'x'"):
        read_table(saved(tmp_path, text + "x,e,\n"), ["time", "text"], others="ignore")


@pytest.mark.parametrize("row", ["63,NA,1", "63,NA,1,2,3", "63,NA,left,2", "soon,NA,1,2"])
def test_one_bad_row_is_left_out_and_counted(tmp_path, row):
    with pytest.warns(foa.FoaWarning, match="leaving out 1 of 4 rows.*line 4"):
        pose = read_pose(saved(tmp_path, f"{CLEAN}{row}\n64,NA,5,6\n"))
    assert pose["time"].tolist() == [61.5, 62, 64]


@pytest.mark.parametrize("mark", ["\t", ","])
@pytest.mark.parametrize(
    "said", [['"We said', "one thing", 'and left"', "so"], ["a", '"b', "c", "d"], ['"a" b', '5"']]
)
def test_a_stray_quote_merges_no_rows(tmp_path, said, mark):
    lines = [["start", "end", "speaker", "text"]]
    lines += [[str(time), str(time + 1), "Ann", text] for time, text in enumerate(said)]
    path = saved(tmp_path, "".join(mark.join(line) + "\n" for line in lines))
    assert foa.read_speech(path)["text"].tolist() == said


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_reads_as_its_table(tmp_path):
    rows = [["Day 1"], [], ["Time", "Person", "Pan", "Tilt"]]
    rows += [[datetime.time(0, 1, 1, 500000), "Zoë", -1.5, 2], [62, 7, None, "3"]]
    pose = read_pose(workbook(tmp_path / "a.xlsx", notes=[["Coded in May"]], poses=rows))
    assert pose["person"].to_dict() == {4: "Zoë", 5: "7"}
    expected = [[61.5, -1.5, 2], [62, np.nan, 3]]
    np.testing.assert_array_equal(pose[["time", "pan", "tilt"]], expected)
    with pytest.raises(foa.InputError, match="sheets 'one' and 'two' both"):
        read_pose(workbook(tmp_path / "b.xlsx", one=rows, two=rows))
    with pytest.raises(foa.InputError, match="not a whole workbook"):
        read_pose(saved(tmp_path, CLEAN).rename(tmp_path / "c.xlsx"))


def test_a_folder_and_its_manifest_may_be_workbooks(folder, meeting):
    for name in ("labels", "slides"):
        pd.read_csv(folder / f"{name}.csv").to_excel(folder / f"{name}.xlsx", index=False)
        (folder / f"{name}.csv").unlink()
    corpus = workbook(folder.parent / "corpus.xlsx", all=[["meeting"], [folder.name]])
    read = foa.read_manifest(corpus)[0].read()
    assert read.label.equals(meeting.label) and read.since_slide.equals(meeting.since_slide)


def test_one_column_may_have_decimal_commas(tmp_path):
    assert read_table(saved(tmp_path, "time\n1,5\n20\n"), ["time"])["time"].tolist() == [1.5, 20]


def test_rttm_gives_durations_and_may_hold_other_records(tmp_path):
    text = (
        "SPKR-INFO a 1 <NA> <NA> <NA> unknown P1 <NA> <NA>\n"
        "SPEAKER a 1 3 2 <NA> <NA> P1\n"
        "SPEAKER b 1 7 1 <NA> <NA> P2 <NA> <NA>\n"
    )
    assert read_rttm(saved(tmp_path, text), "a").to_numpy().tolist() == [[3, 5, "P1"]]
    with pytest.raises(foa.InputError, match="several recordings"):
        read_rttm(saved(tmp_path, text), "c")


@pytest.mark.parametrize(
    "line", ["SPEAKER my talk 1 3 2 <NA> <NA> P1 <NA>", "SPEAKER a 1 3 2 <NA> <NA> Ann Lee"]
)
def test_spaces_in_rttm_names_are_refused(tmp_path, line):
    with pytest.raises(foa.InputError, match=r"line 1.*no spaces"):
        read_rttm(saved(tmp_path, line))


def test_rttm_is_not_written_with_spaces(simulation):
    with pytest.raises(foa.InputError, match="cannot hold the name 'Ann Lee'"):
        rttm_text(simulation.speech.assign(speaker="Ann Lee"), "talk")


def test_a_folder_reads_back_as_it_was_simulated(folder, meeting):
    read = foa.read_meeting(folder)
    assert np.allclose(read.pan, meeting.pan, atol=1e-2)
    for name in ("label", "speaking", "since_slide", "direction"):
        assert read[name].equals(meeting[name])
    assert "speaking" not in foa.read_meeting(folder, speech=False)


def test_speech_in_another_format_is_not_passed_over(folder):
    (folder / "speech.rttm").rename(folder / "speech.docx")
    with pytest.raises(foa.InputError, match=r"convert it to speech\.rttm"):
        foa.read_meeting(folder)


def test_a_failed_write_leaves_earlier_files(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(OSError, match="full"), staged(tmp_path) as scratch:
        (scratch / "a").write_text("new")
        raise OSError("full")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
