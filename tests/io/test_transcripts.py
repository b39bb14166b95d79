"""One conversation, as each transcriber and captioner writes it."""

import json
from itertools import pairwise

import pytest

import foa_pgm as foa

VOICES = {"ann": "Ann", "bo": "Bo"}
SAID = [
    [1, 3, "Ann", "Is it on?"],
    [3, 5, "Ann", "I think so."],
    [5, 6.5, "Bo", "One thing: speak up."],
    [7, 9, "Ann", "Like this?"],
]
NOBODY = [[start, end, "", text] for start, end, _, text in SAID]


def read(tmp_path, text):
    (tmp_path / "file").write_text(text, "utf-8")
    return foa.read_speech(tmp_path / "file", VOICES).round(3).to_numpy().tolist()


def subrip(texts):
    times = (f"00:00:{start:06.3f} --> 00:00:{end:06.3f}" for start, end, *_ in SAID)
    cues = enumerate(zip(times, texts), start=1)
    return "".join(f"{n}\n{time.replace('.', ',')}\n{text}\n\n" for n, (time, text) in cues)


@pytest.mark.parametrize("on_change", [False, True])
@pytest.mark.parametrize(
    "style",
    [
        "{}: {}",
        "{}:\n{}",
        "({})\n{}",
        "({}) {}",
        "[{}] {}",
        ">> {}: {}",
        "- {}: {}",
        "- [{}] {}",
        "<i>{}: {}</i>",
        "{}：{}",
    ],
)
def test_every_way_to_mark_a_speaker(tmp_path, style, on_change):
    texts = [style.format(who, text) for *_, who, text in SAID]
    if on_change:
        texts[1] = SAID[1][3]
    assert read(tmp_path, subrip(texts)) == SAID


@pytest.mark.parametrize(
    ("head", "cue"),
    [
        ("WEBVTT\n\nNOTE made by hand\n\n", "00:{0:06.3f} --> 00:{1:06.3f}\n<v {2}>{3}</v>\n\n"),
        ("WEBVTT\n\n", "a/{0}-0\n00:00:{0:06.3f} --> 00:00:{1:06.3f} line:0\n[{2}]: {3}\n\n"),
        ("", "0:0:{0:.1f} --> 0:0:{1:.1f}\n{2}\n{3}\n\n"),
        ("", "0:00:{0:06.3f},0:00:{1:06.3f}\n({2})\n{3}\n\n"),
        ("", "[00:{0:06.3f} --> 00:{1:06.3f}]  {2}: {3}\n"),
        ("", "[{0:.2f}s -> {1:.2f}s] {2}: {3}\n"),
        ("start\tend\tspeaker\ttext\n", "{0}\t{1}\t{2}\t{3}\n"),
    ],
)
def test_every_layout_of_timed_text(tmp_path, head, cue):
    assert read(tmp_path, head + "".join(cue.format(*row) for row in SAID)) == SAID


def test_words_with_no_speaker_are_nobodys(tmp_path):
    assert read(tmp_path, subrip(text for *_, text in SAID)) == NOBODY


def test_two_speakers_in_a_cue_and_a_sound_between(tmp_path):
    texts = ["(Ann)\nIs it\n-\n \n(Bo)\non?", "[laughter]", "Yes.", ">> Good."]
    assert [row[2:] for row in read(tmp_path, subrip(texts))] == [
        ["Ann", "Is it"],
        ["Bo", "on?"],
        ["", "[laughter]"],
        ["Bo", "Yes."],
        ["", "Good."],
    ]


def test_a_display_name_may_have_an_aside(tmp_path):
    names = {"Ann": "Ann [Sales]", "Bo": "Bo (he/him)"}
    (tmp_path / "speech.srt").write_text(subrip(f"{names[who]}: {text}" for *_, who, text in SAID))
    (tmp_path / "pose.csv").write_text(
        "time,person,pan\n" + "".join(f"{time},Ann,20\n{time},Bo,9\n" for time in range(10))
    )
    scene = foa.Scene(layout={"shape": "row", "people": ["Ann", "Bo"]})
    assert foa.utterances(foa.read_meeting(tmp_path, scene=scene)).to_numpy().tolist() == SAID


@pytest.mark.parametrize(
    "heading",
    [
        "[{1}] 00:00:0{0}\n",
        "{1}   0:0{0}\n",
        "{1} (00:0{0}): ",
        "[00:00:0{0}] {1}: ",
        "{1} 00:00:0{0}\n",
    ],
)
def test_turns_with_only_a_start(tmp_path, heading):
    text = "".join(heading.format(start, who) + words + "\n\n" for start, _, who, words in SAID)
    with pytest.warns(foa.FoaWarning, match="no end times"):
        said = read(tmp_path, text)
    assert [[start, *rest] for start, _, *rest in said] == [[row[0], *row[2:]] for row in SAID]
    assert all(one[0] < one[1] <= other[0] for one, other in pairwise(said))


def test_turns_under_one_time_follow_each_other(tmp_path):
    text = f"00:00:00\nAnn: {'a' * 299}\nBo: {'b' * 99}\n00:00:40\nAnn: Yes.\n"
    with pytest.warns(foa.FoaWarning, match="no end times"):
        said = read(tmp_path, text)
    assert [row[:3] for row in said] == [[0, 30, "Ann"], [30, 40, "Bo"], [40, 41, "Ann"]]


def test_teams_notices_are_not_speech(tmp_path):
    text = "Bo started transcription\nAnn   0:01\nOn?\nBo   0:03\nYes.\nBo stopped transcription"
    with pytest.warns(foa.FoaWarning, match="no end times"):
        assert read(tmp_path, text) == [[1, 2, "Ann", "On?"], [3, 4, "Bo", "Yes."]]


def test_words_without_times_are_refused(tmp_path):
    with pytest.raises(foa.InputError, match=r"has no times.*captions"):
        read(tmp_path, "\n".join(text for *_, text in SAID))


def test_a_list_of_timed_words(tmp_path):
    words = [{"word": text, "start": start, "end": end} for start, end, _, text in SAID]
    assert read(tmp_path, json.dumps({"words": words})) == NOBODY


def test_a_time_every_five_minutes_is_refused(tmp_path):
    with pytest.raises(foa.InputError, match=r"only every 300 s.*captions"):
        read(tmp_path, "Ann: Hello\n00:05:00\nBo: Yes\n00:10:00\nAnn: Goodbye\n")


@pytest.mark.parametrize(
    ("head", "row"), [("start\tend\ttext", "{}\t{}\t{}"), ("start,end,text", '{},{}," {}"')]
)
def test_whispers_tables_are_in_milliseconds(tmp_path, head, row):
    rows = [row.format(round(1000 * a), round(1000 * b), text) for a, b, _, text in SAID]
    assert read(tmp_path, "\n".join([head, *rows])) == NOBODY


@pytest.mark.parametrize(
    ("key", "times"),
    [
        ("segments", lambda a, b: {"start": a, "end": b}),
        ("transcription", lambda a, b: {"offsets": {"from": 1000 * a, "to": 1000 * b}}),
        ("chunks", lambda a, b: {"timestamp": [a, b]}),
        ("utterances", lambda a, b: {"start": 1000 * a, "end": 1000 * b}),
    ],
)
def test_each_whispers_json(tmp_path, key, times):
    segments = [times(start, end) | {"text": f" {text}"} for start, end, _, text in SAID]
    assert read(tmp_path, json.dumps({key: segments})) == NOBODY


def test_whisper_cpps_speakers_are_numbered(tmp_path):
    texts = [f"(speaker {int(who == 'Bo')}) {text}" for *_, who, text in SAID]
    assert [row[2] for row in read(tmp_path, subrip(texts))] == [f"speaker {n}" for n in "0010"]


def test_a_reversed_segment_does_not_cost_the_file(folder):
    rows = [*SAID, [9.6, 9.2, "Bo", "Hm."]]
    segments = [{"start": a, "end": b, "speaker": "P1", "text": text} for a, b, _, text in rows]
    (folder / "speech.rttm").unlink()
    (folder / "speech.json").write_text(json.dumps({"segments": segments}))
    with pytest.warns(foa.FoaWarning, match="1 of 5 rows.*segment 5"):
        said = foa.utterances(foa.read_meeting(folder))
    assert said["text"].tolist() == [text for *_, text in SAID]
