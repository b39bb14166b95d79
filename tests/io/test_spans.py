import json

import numpy as np
import pandas as pd
import pytest
from praatio import textgrid

import foa_pgm as foa
from foa_pgm.io.sources import SpanSource

VOICES = {"ann": "Ann", "bo": "Bo"}


def saved(tmp_path, text):
    (tmp_path / "file").write_text(text, "utf-8")
    return tmp_path / "file"


def rows(table):
    return table.round(3).to_numpy().tolist()


def eaf(tiers, slots, header=""):
    def annotation(number, start, end, text):
        kind = "REF" if isinstance(start, str) else "ALIGNABLE"
        ends = f'TIME_SLOT_REF1="t{start}" TIME_SLOT_REF2="t{end}" ANNOTATION_REF="{start}"'
        return (
            f'<ANNOTATION><{kind}_ANNOTATION ANNOTATION_ID="{number}" {ends}>'
            f"<ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></{kind}_ANNOTATION></ANNOTATION>"
        )

    values = ["" if time is None else f'TIME_VALUE="{time}"' for time in slots]
    order = "".join(f'<TIME_SLOT TIME_SLOT_ID="t{i}" {value}/>' for i, value in enumerate(values))
    body = f"<HEADER>{header}</HEADER><TIME_ORDER>{order}</TIME_ORDER>"
    for name, own in tiers.items():
        annotations = "".join(annotation(f"{name}{i}", *one) for i, one in enumerate(own))
        body += f'<TIER TIER_ID="{name}">{annotations}</TIER>'
    return f"<ANNOTATION_DOCUMENT>{body}</ANNOTATION_DOCUMENT>"


def test_teams_times_are_unpadded_and_may_be_negative(tmp_path):
    text = "WEBVTT\n\n-0:0:1.5 --> 0:0:5.320\n<v Ann Lee>a &lt; b,\nso</v>\n\n"
    text += "id/1\n1:02.0 --> 1:03.0\nOK"
    assert rows(foa.read_speech(saved(tmp_path, text))) == [
        [-1.5, 5.32, "Ann Lee", "a < b, so"],
        [62, 63, "", "OK"],
    ]
    with pytest.raises(foa.InputError, match="line 3: expected times"):
        foa.read_speech(saved(tmp_path, text.replace("5.320", "soon")))


def test_zoom_names_are_told_from_colons_in_speech(tmp_path):
    said = ["Ann: one: two", "Note: not a name", "[Bo]: three"]
    cues = (f"{i}\n00:00:0{i}.000 --> 00:00:0{i}.500\n{text}\n" for i, text in enumerate(said))
    speech = foa.read_speech(saved(tmp_path, "WEBVTT\n\n" + "\n".join(cues)), VOICES)
    assert rows(speech[["speaker", "text"]]) == [
        ["Ann", "one: two"],
        ["", said[1]],
        ["Bo", "three"],
    ]


def test_whisperx_numerals_have_no_times(tmp_path):
    words = [
        {"word": "In", "start": 1, "end": 1.2, "speaker": "A"},
        {"word": "2014."},
        {"word": "Yes", "start": 2, "end": 3, "speaker": "B"},
    ]
    segments = [
        {"start": 1, "end": 3, "text": " In 2014. Yes", "speaker": "A", "words": words},
        {"start": 4, "end": 5, "text": " 42", "speaker": "B", "words": [{"word": "42"}]},
    ]
    speech = foa.read_speech(saved(tmp_path, json.dumps({"segments": segments})))
    assert rows(speech) == [[1, 1.2, "A", "In 2014."], [2, 3, "B", "Yes"], [4, 5, "B", "42"]]


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_one_textgrid_holds_speech_and_gaze(tmp_path, form):
    grid = textgrid.Textgrid()
    grid.addTier(textgrid.IntervalTier("Ann", [(1, 2, 'say "hi"')], 0, 9))
    grid.addTier(textgrid.IntervalTier("gaze_Ann", [(0, 4, "Bo")], 0, 9))
    grid.save(str(tmp_path / "file"), form, True)
    assert rows(foa.read_speech(tmp_path / "file", VOICES)) == [[1, 2, "Ann", 'say "hi"']]
    assert rows(foa.read_glances(tmp_path / "file", ["Ann"])) == [[0, 4, "Ann", "Bo"]]
    text = (tmp_path / "file").read_text()
    with pytest.raises(foa.InputError, match=r"cut off|not a whole"):
        foa.read_speech(saved(tmp_path, text[: text.index('hi""') + 12]), VOICES)


def test_elan_slots_without_times_are_interpolated_and_the_origin_applied(tmp_path):
    tiers = {"Ann": [(0, 1, "a"), (1, 2, "b")], "words": [("Ann1", 0, "x"), ("Ann1", 0, "y")]}
    path = saved(tmp_path, eaf(tiers, [0, None, 4000], '<MEDIA_DESCRIPTOR TIME_ORIGIN="500"/>'))
    assert rows(foa.read_glances(path, ["Ann"])) == [[0.5, 2.5, "Ann", "a"], [2.5, 4.5, "Ann", "b"]]
    words = foa.read_speech(SpanSource(file=path, tiers={"words": "Bo"}))
    assert rows(words) == [[2.5, 3.5, "Bo", "x"], [3.5, 4.5, "Bo", "y"]]
    with pytest.warns(foa.FoaWarning, match="1 annotations that are not aligned"):
        foa.read_glances(saved(tmp_path, eaf(tiers | {"words": []}, [0, 1000, None])), ["Ann"])


def test_a_mapping_names_labels_and_gaps(tmp_path):
    tier = [(0, 1, "scr"), (2, 3, "?"), (3, 4, "Bo")]
    path = saved(tmp_path, eaf({"T1": tier}, [0, 1000, 2000, 3000, 4000]))
    with pytest.raises(foa.InputError, match="Its tiers are: T1"):
        foa.read_glances(path, ["Ann"])
    stated = {"file": path, "tiers": {"t1": "Ann"}, "names": {"SCR": "screen", "?": None}}
    labels = [[10, 11, "Ann", "screen"], [13, 14, "Ann", "Bo"]]
    assert rows(foa.read_glances(SpanSource(**stated, offset=10))) == labels
    filled = foa.read_glances(SpanSource(**stated, offset=10, gaps="unfocused"))
    assert rows(filled) == [*labels, [11, 12, "Ann", "unfocused"]]


@pytest.mark.parametrize("entity", ['"aaaa"', 'SYSTEM "other.txt"'])
def test_xml_entities_are_refused(tmp_path, entity):
    text = f"<!DOCTYPE d [<!ENTITY e {entity}>]>" + eaf({"Ann": [(0, 1, "&e;")]}, [0, 1])
    with pytest.raises(foa.InputError, match="entities"):
        foa.read_glances(saved(tmp_path, text))


def test_speech_keeps_its_words_and_takes_names_and_an_offset(folder, simulation, meeting):
    (folder / "speech.rttm").unlink()
    said = simulation.speech.replace("P1", "Zoë").assign(text="=so; well")
    said.assign(start=said.start - 7, end=said.end - 7).to_csv(folder / "speech.csv", index=False)
    with pytest.raises(foa.InputError, match=r"'Zoë' is not in.*`names`"):
        foa.read_meeting(folder)
    (folder / "sources.yaml").write_text("speech: {offset: 7, names: {zoë: P1}}", "utf-8")
    read = foa.read_meeting(folder)
    assert read.speaking.equals(meeting.speaking) and set(foa.utterances(read).text) == {
        "=so; well"
    }
    with pytest.warns(foa.FoaWarning, match="one clock"):
        foa.read_meeting(folder, settings={"speech.offset": 90})


def test_a_manifest_carries_ids_and_groups(folder, tmp_path):
    from foa_pgm.io.manifest import groups_of

    (tmp_path / "corpus.csv").write_text(
        "Meeting;Folder;ID P1;id_P2;Condition;Speech offset\n"
        "a;meeting;007;x;calm;1,5\nb;meeting;y;007;loud;\nc;meeting;z;w;calm;\n"
    )
    entries = foa.read_manifest(tmp_path / "corpus.csv")
    assert groups_of(entries) == ["a", "a", "c"]
    first, second = (entry.read() for entry in entries[:2])
    assert foa.utterances(first).start[0] - foa.utterances(second).start[0] == 1.5
    row = foa.measure(first).iloc[0]
    assert list(row[["meeting", "condition", "person_id", "target_id"]]) == [
        "a",
        "calm",
        "007",
        "x",
    ]


@pytest.mark.parametrize(
    ("name", "speakers"),
    [
        ("teams.vtt", "Speaker A"),
        ("zoom.vtt", "Speaker 5"),
        ("nine-fields.rttm", "0"),
        ("long.TextGrid", "word"),
    ],
)
def test_files_that_other_tools_wrote(shared, name, speakers):
    assert speakers in set(foa.read_speech(shared / "formats" / name).speaker)


def test_more_files_that_other_tools_wrote(shared):
    assert "audio file" in foa.read_speech(shared / "formats/whisperx.json").text.iloc[0]
    with pytest.raises(foa.InputError, match="AU14"):
        foa.read_glances(shared / "formats/no-gaze-tier.eaf", ["P1"])


@pytest.mark.parametrize("name", ["IS1000a", "IS1003b"])
def test_amis_own_xml_gives_the_replays_labels_and_speakers(shared, name):
    folder, corpus = shared / "ami-replay" / name, shared / "ami-nxt"
    ours, theirs = foa.read_meeting(folder), foa.read_meeting(folder, labels=corpus, speech=corpus)
    assert (ours.label == theirs.label).mean() > 0.999
    assert np.corrcoef(ours.speaking.values.ravel(), theirs.speaking.values.ravel())[0, 1] > 0.85
    one_file = foa.read_glances(corpus / "focus" / f"{name}.A.foa.xml")
    pd.testing.assert_frame_equal(one_file, foa.read_glances(corpus, recording=name))
