import io

import numpy as np
import pandas as pd
import pytest

import foa_pgm as foa
from foa_pgm.analysis.draws import Persistence, draws
from foa_pgm.analysis.reliability import icc

LOOKS = [
    (0, 4, "P1", "P2"),
    (4, 8, "P1", "screen"),
    (8, 10, "P1", "P2"),
    (0, 2, "P2", "P1"),
    (2, 10, "P2", "screen"),
    (0, 5, "P3", "P1"),  # And then unlabelled.
]
LABELS = pd.DataFrame(LOOKS, columns=["start", "end", "person", "target"])
SAID = [(0, 5, "P1", "The red Buttons"), (5, 10, "P2", "no unbuttoning")]


@pytest.fixture
def coded(scene):
    speech = pd.DataFrame(SAID, columns=["start", "end", "speaker", "text"])
    return foa.make_meeting(scene, labels=LABELS, speech=speech)


def values(table):
    return table.set_index(["measure", "person", "target"])["value"]


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        (("looks_at", "P1", "P2"), 0.6),
        (("looks_at", "P3", "P1"), 1),
        (("attention_received", "", "P1"), 7 / 15),
        (("glance_count", "P1", "P2"), 2),
        (("glances_per_minute", "P1", "P2"), 12),
        (("glance_seconds", "P1", "P2"), 3),
        (("mutual_gaze", "P2", "P1"), 0.2),
        (("shared_attention", "", ""), 0.6),
        (("shared_attention_on", "", "screen"), 0.4),
        (("looking_while_speaking", "P1", ""), 0.8),
        (("looking_while_listening", "P1", ""), 0.4),
        (("visual_dominance_ratio", "P1", ""), 2),
        (("attention_to_speaker", "P2", ""), 0.4),
        (("attention_to_slides", "P2", ""), 0.8),
    ],
)
def test_measures_of_labels(coded, key, expected):
    assert values(foa.measure(coded))[key] == pytest.approx(expected)


def test_windows(coded):
    table = foa.measure(coded, 6).query("measure == 'looks_at' and target == 'P2'")
    assert table.query("person == 'P1'").value.tolist() == pytest.approx([4 / 6, 0.5])
    assert table.query("person == 'P3'").missing_seconds.tolist() == pytest.approx([1, 4])
    assert values(foa.measure(coded, [(3.5, 4.01)]))["looks_at", "P1", "P2"] == pytest.approx(
        50 / 51
    )
    with pytest.raises(foa.InputError, match="holds none"):
        foa.measure(coded, [(20, 30)])


def test_draws_keep_the_marginals(focus):
    drawn = np.array(list(draws(focus, 400, 0, Persistence(4, 0))))
    shares = (drawn[..., None] == np.arange(focus.sizes["candidate"])).mean(0)
    assert np.abs(shares - focus.probability.values).max() < 0.12


def test_intervals_hold_the_value_and_repeat(focus):
    table = foa.measure(focus).dropna()
    assert (table.low <= table.value).all() and (table.value <= table.high).all()
    assert (table.high > table.low).mean() > 0.9 and table.equals(foa.measure(focus).dropna())


def test_a_prior_makes_no_finding(meeting):
    """P1's head never moves, and P2 has no pose."""
    own = meeting.person
    still = meeting.assign(
        {n: meeting[n].where(own != "P1", 0).where(own != "P2") for n in ("pan", "tilt")}
    )
    eager = foa.Model(
        foa.HeadPose(spread={"object": (60, 60)}), foa.Speaker(pull=6), foa.SharedFocus()
    )
    table = foa.measure_both_ways(eager.decode(still), samples=0)
    table = table.query("measure == 'attention_to_speaker'").set_index(["priors", "person"])
    assert table.value["on", "P1"] > 0.95 and table.value["off", "P1"] < 0.7
    assert np.isnan(table.value["on", "P2"]) and table.missing_seconds["on", "P2"] == pytest.approx(
        100
    )


def test_the_icc_of_shrout_and_fleiss():
    ratings = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    assert icc(np.array(ratings)) == pytest.approx(0.29, abs=0.005)


def test_events_agree_within_the_tolerance():
    late = LABELS.replace({"start": {4: 4.4}, "end": {4: 4.4}})
    assert foa.reliability([(late, LABELS)], 0.5).event_agreement == 1
    assert foa.reliability([(late, LABELS)], 0.3).event_agreement == pytest.approx(2 / 3)


def test_reliability_of_a_model(focus, meeting):
    result = foa.reliability([(focus, meeting)])
    low, high = result.kappa_interval
    assert 0.3 < low < result.kappa == foa.score(focus, meeting).kappa < high < 1
    assert result.icc.set_index(["measure", "role"]).icc["looks_at", "person"] > 0.4
    assert foa.reliability([(meeting.label.pipe(foa.glances), meeting)]).icc.icc.min() > 0.999


def test_the_addressee_is_whom_the_speaker_looks_at(scene):
    looks = [(0, 20, "P1", "P3"), (0, 20, "P3", "P1"), (0, 20, "P2", "table")]
    turns = [(0, 3, "P3"), (3.5, 6, "P1"), (6.5, 9, "P3")]
    speech = pd.DataFrame(turns, columns=["start", "end", "speaker"])
    meeting = foa.make_meeting(
        scene, labels=pd.DataFrame(looks, columns=LABELS.columns), speech=speech
    )
    assert foa.addressees(meeting).addressee.tolist()[1:] == ["P3", "P1"]
    assert len(foa.query(meeting, speaker="p1", to="P3")) == 1
    lecture = meeting.assign(label=meeting.label.where(False, "screen"))
    alone = pd.DataFrame([(10, 19, "P1")], columns=speech.columns)
    assert foa.addressees(lecture, alone).addressee.tolist() == ["group"]


def test_queries(coded):
    assert foa.query(coded, about="button").text.tolist() == ["The red Buttons"]
    assert foa.query(coded, about="button", speaker="P2").empty
    assert foa.query(coded, speaker="P2", looking={"P1": "screen"}).start.tolist() == [5]
    both = foa.query(coded, looking={"P1": "screen", "P2": "screen"})
    assert both[["start", "end"]].to_numpy().tolist() == [[4, 8]]
    assert foa.query(coded, looking={"everyone": "P1"}).end.tolist() == [2]
    with pytest.raises(foa.InputError, match="did you mean 'screen'"):
        foa.query(coded, looking={"anyone": "scren"})


def test_targets_in_one_direction_cannot_be_told_apart(truth):
    things = {"near": [1, 0, 1.2], "far": [3, 0.05, 1.2], "aside": [0, 2, 1.2]}
    scene = foa.Scene(
        participants={"A": {"position": [0, 0, 1.2], "facing": 0}},
        targets={name: {"position": place} for name, place in things.items()},
    )
    model = truth.without("SharedFocus")
    pairs = foa.separability(model.decode(foa.simulate(scene, 100, model=model).meeting()))
    assert pairs.query("confusion > 0.25")[["target", "other"]].to_numpy().tolist() == [
        ["near", "far"]
    ]


def test_a_corpus_from_the_command_line(run, simulation, folder, tmp_path):
    simulation.write(tmp_path / "second")
    corpus, out = tmp_path / "corpus.csv", tmp_path / "out"
    corpus.write_text("meeting,condition,id_P1\nmeeting,=1+1,s1\nsecond,b,s2\n")
    assert run("decode", corpus, "-o", out, "-j", 1)[0] == 0
    assert (
        run("measures", out, "--window", "50", "--samples", "5", "-o", tmp_path / "m.csv")[0] == 0
    )
    table = pd.read_csv(tmp_path / "m.csv")
    assert set(table.condition) == {"'=1+1", "b"} and set(table.priors) == {"on", "off"}
    assert set(table.query("person == 'P1'").person_id) == {"s1", "s2"} and set(table.start) == {
        0,
        50,
    }
    assert set(pd.read_csv(io.StringIO(run("measures", corpus, "--from-labels")[1])).priors) == {
        "none"
    }
    assert "something else" in run("measures", out, "--samples", "0", "-o", corpus)[1]
    for labels in (corpus, tmp_path):
        assert "Kappa over 2 meetings" in run("score", out, labels)[1]
    found = pd.read_csv(io.StringIO(run("query", out, "--looking", "anyone=P1")[1]))
    assert set(found.meeting) == {"meeting", "second"}
    assert run("report", corpus, "--from-labels", "-o", tmp_path / "pages")[0] == 0
    assert "From labels" in (tmp_path / "pages/second/report.html").read_text("utf-8")
