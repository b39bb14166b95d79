"""One coding, as Praat, ELAN, BORIS and Datavyu write it."""

import pytest

import foa_pgm as foa
from foa_pgm.io.sources import SpanSource

PEOPLE, VOICES = ["Ann", "Bo"], {"ann": "Ann", "bo": "Bo"}
LOOKS = [[0, 2.5, "Ann", "Bo"], [2.5, 64, "Ann", "écran"], [1.25, 7, "Bo", "Ann"]]
GAZE = {who: [(a, b, at) for a, b, own, at in LOOKS if own == who] for who in PEOPLE}


def saved(tmp_path, text, encoding="utf-8"):
    (tmp_path / "file").write_bytes(text.encode(encoding))
    return tmp_path / "file"


def looks(source):
    table = foa.read_glances(source, PEOPLE).sort_values(["person", "start"])
    return table.round(3).to_numpy().tolist()


def turns(source):
    return foa.read_speech(source, VOICES).round(3).to_numpy().tolist()


def grid(tiers, form="long", number=str):
    """`tiers` are pairs of a name and its intervals."""
    spans = [[(number(a), number(b), f'"{text}"') for a, b, text in own] for _, own in tiers]
    if form == "chronological":
        lines = ['"Praat chronological TextGrid text file"', "0 99   ! Time domain."]
        lines += [f"{len(tiers)}   ! Number of tiers."]
        lines += [f'"IntervalTier" "{name}" 0 99' for name, _ in tiers]
        for place, own in enumerate(spans, start=1):
            lines += [f"\n! tier {place}:\n{place} {a} {b}\n  {text}" for a, b, text in own]
        return "\n".join(lines)

    def fields(heading, **values):
        if form == "short":
            return list(map(str, values.values()))
        return [heading, *(f"    {key} = {value} " for key, value in values.items())]

    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', *fields("", xmin=0, xmax=99)]
    lines += ["<exists>" if form == "short" else "tiers? <exists>", *fields("", size=len(tiers))]
    for place, ((name, _), own) in enumerate(zip(tiers, spans), start=1):
        head = {"class": '"IntervalTier"', "name": f'"{name}"', "xmin": 0, "xmax": 99}
        lines += fields(f"item [{place}]:", **head, **{"intervals: size": len(own)})
        for count, (start, end, text) in enumerate(own, start=1):
            lines += fields(f"intervals [{count}]:", xmin=start, xmax=end, text=text)
    return "\n".join(lines)


@pytest.mark.parametrize("form", ["long", "short", "chronological"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "latin-1"])
@pytest.mark.parametrize("number", [str, "{:e}".format])
def test_every_text_form_of_a_textgrid(tmp_path, form, encoding, number):
    tiers = [*GAZE.items(), ("notes", [(0, 1, 'a ""b""\n3 ! c')]), ("notes", [])]
    assert looks(saved(tmp_path, grid(tiers, form, number), encoding)) == LOOKS


def test_a_textgrid_may_start_before_zero(tmp_path):
    path = saved(tmp_path, grid([("Ann", [(-1.5, -1e-05, "so")])]))
    assert turns(path) == [[-1.5, 0, "Ann", "so"]]


def test_a_binary_textgrid_says_how_to_save_it(tmp_path):
    with pytest.raises(foa.InputError, match=r"binary.*Save as text file"):
        turns(saved(tmp_path, "ooBinaryFile\x08TextGrid\0\0\0"))


@pytest.mark.parametrize(
    ("quiet", "loud"), [("silent", "sounding"), ("", "speech"), ("non-speech", "speech")]
)
def test_praats_silences_are_not_speech(tmp_path, quiet, loud):
    path = saved(tmp_path, grid([("Ann", [(0, 1, quiet), (1, 4, loud), (4, 9, quiet)])]))
    assert turns(path) == [[1, 4, "Ann", ""]]


def test_silence_under_another_label_is_asked_for(tmp_path):
    path = saved(tmp_path, grid([("Ann", [(0, 1, "x"), (1, 4, "y"), (4, 9, "x")])]))
    with pytest.raises(foa.InputError, match=r"which means silence.*speech\.names\.x="):
        turns(path)
    assert turns(SpanSource(file=path, names={"x": None})) == [[1, 4, "Ann", "y"]]


@pytest.mark.parametrize("speech", ["{}", "{}_speech", "tx@{}", "{}Words"])
def test_each_persons_tiers_are_told_apart(tmp_path, speech):
    tiers = [(f"{who}_gaze", own) for who, own in GAZE.items()]
    tiers += [(f"{who}_co-speech_gesture", [(3, 4, "beat")]) for who in PEOPLE]
    tiers += [(speech.format("Ann"), [(1, 2, "Well")]), (speech.format("Bo"), [])]
    path = saved(tmp_path, grid(tiers))
    assert looks(path) == LOOKS and turns(path) == [[1, 2, "Ann", "Well"]]


def test_tiers_that_could_both_be_speech_are_asked_for(tmp_path):
    path = saved(tmp_path, grid([("Ann_a", [(1, 2, "Well")]), ("Ann_b", [(3, 4, "So")])]))
    with pytest.raises(foa.InputError, match=r"Ann_a, Ann_b.*speech\.tiers"):
        turns(path)


def clock(seconds):
    return f"00:{seconds // 60:02.0f}:{seconds % 60:06.3f}"


def milliseconds(seconds):
    return str(round(1000 * seconds))


@pytest.mark.parametrize("spellings", [[clock], [str], [milliseconds], [clock, str, milliseconds]])
@pytest.mark.parametrize("columns", ["begin end", "begin end duration"])
@pytest.mark.parametrize("participant", ["{}\t", "\t", ""])
def test_elans_text_with_a_row_for_each_annotation(tmp_path, spellings, columns, participant):
    text = ""
    for start, end, who, target in LOOKS:
        times = (start, end, end - start)[: len(columns.split())]
        cells = "\t".join(spell(time) for time in times for spell in spellings)
        text += f"{who}_gaze\t{participant.format(who)}{cells}\t{target}\n"
    assert looks(saved(tmp_path, text)) == LOOKS


def test_elans_text_may_begin_with_a_bad_row(tmp_path):
    rows = [("?", 1, "Bo", "Ann"), *LOOKS]
    path = saved(tmp_path, "".join(f"{who}\t\t{a}\t{b}\t{at}\n" for a, b, who, at in rows))
    scene = foa.Scene(
        layout={"shape": "row", "people": PEOPLE}, targets={"écran": {"position": [0, 2, 1]}}
    )
    with pytest.warns(foa.FoaWarning, match="1 of 4 rows.*line 1"):
        meeting = foa.read_meeting(scene=scene, pose=False, labels=path)
    assert meeting.label.sel(time=3, method="nearest").values.tolist() == ["écran", "Ann"]


def test_elans_text_with_a_column_for_each_tier(tmp_path):
    text = '"Begin Time - msec","End Time - msec","Ann_gaze","Bo_gaze"\n'
    text += '0,2500,"Bo",""\n1250,7000,"","Ann"\n2500,64000,"écran",""\n'
    assert looks(saved(tmp_path, text)) == LOOKS


@pytest.mark.parametrize("behaviour", ["{},", "look at {},", "gaze,{}"])
def test_both_of_boriss_exports(tmp_path, behaviour):
    head = "Observation id,Subject,Behavior,Modifier #1,Behavior type,"
    rows = [(f"day1,{who},{behaviour.format(at)}", start, end) for start, end, who, at in LOOKS]
    aggregated = "".join(f"{row},STATE,{start},{end}\n" for row, start, end in rows)
    aggregated += "day1,Ann,sneeze,,POINT,3,3\n"
    assert looks(saved(tmp_path, f"{head}Start (s),Stop (s)\n{aggregated}")) == LOOKS
    tabular = "".join(f"{row},START,{start}\n{row},STOP,{end}\n" for row, start, end in rows)
    assert looks(saved(tmp_path, f"{head}Time\n{tabular}")) == LOOKS


def test_one_of_boriss_observations_is_chosen(tmp_path):
    text = "Observation id,Subject,Behavior,Start (s),Stop (s)\na,Ann,Bo,0,1\nb,Bo,Ann,2,3\n"
    with pytest.raises(foa.InputError, match=r"several recordings \(a, b\)"):
        looks(path := saved(tmp_path, text))
    assert looks(SpanSource(file=path, recording="b")) == [[2, 3, "Bo", "Ann"]]


@pytest.mark.parametrize("by_frame", [False, True])
def test_datavyus_columns_lie_side_by_side(tmp_path, by_frame):
    fields = ("ordinal", "onset", "offset", "code01")
    lines = ["".join(f"{who}.{field}," for who in PEOPLE for field in fields)]
    lines += ["0,0,2499,Bo,0,1250,7000,Ann,", "1,2500,64000,écran,,,,,"]
    if by_frame:
        framed = enumerate([lines[1], lines[1], lines[2]])
        lines = [f"nFrame,time,{lines[0]}", *(f"{n},{n * 1300},{line}" for n, line in framed)]
    assert looks(saved(tmp_path, "\n".join(lines))) == LOOKS


def test_datavyus_times_with_thousands_marks_are_refused(tmp_path):
    path = saved(tmp_path, "ANN.ONSET;ANN.OFFSET;ANN.CODE01\n0;2.499;Bo\n")
    with pytest.raises(foa.InputError, match=r"line 2.*whole milliseconds"):
        looks(path)
