"""Each measure on twenty seconds that can be worked out by hand."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import foa_pgm as foa
from foa_pgm.analysis.measures.catalogue import CATALOGUE, REFERENCES

# Each look lasts until the next.
LOOKS = {
    "Ann": {0: "Bo", 4: "toy", 9: "Bo", 12: "book", 16: "toy"},
    "Bo": {0: "book", 1: "Ann", 5: "toy", 8: "Ann", 11: "unfocused", 14: "book", 15: "toy"},
}
SAID = [(2, 4.6, "Ann"), (5, 10, "Ann"), (11, 17, "Bo"), (18, 18.4, "Ann")]
SCENE = foa.Scene(
    participants={
        "Ann": {"position": [0, 0, 1], "facing": 0},
        "Bo": {"position": [2, 0, 1], "facing": 180},
    },
    targets={"toy": {"position": [1, 1, 0.5]}, "book": {"position": [1, -1, 0.5]}},
)


def labels_of(looks, until=20):
    rows = [
        (start, end, person, target)
        for person, own in looks.items()
        for (start, target), end in zip(own.items(), [*list(own)[1:], until])
        if target
    ]
    return pd.DataFrame(rows, columns=["start", "end", "person", "target"])


def coded(looks=LOOKS, scene=SCENE, until=20):
    speech = pd.DataFrame(SAID, columns=["start", "end", "speaker"])
    return foa.make_meeting(scene, labels=labels_of(looks, until), speech=speech)


def by_key(table, column="value"):
    return table.set_index(["measure", "person", "target"])[column]


def bits(*amounts):
    shares = np.array(amounts) / sum(amounts)
    return -shares @ np.log2(shares)


BY_HAND = {
    ("looks_at_people", "Ann", ""): 7 / 20,
    # At each other from 1 to 4, begun and ended by Ann, and from 9 to 11, by Bo.
    ("mutual_gaze_episodes", "Ann", "Bo"): 2,
    ("mutual_gaze_per_minute", "Bo", "Ann"): 6,
    ("mutual_gaze_seconds", "Ann", "Bo"): 2.5,
    ("mutual_gaze_began", "Ann", "Bo"): 0.5,
    ("mutual_gaze_ended", "Ann", "Bo"): 0.5,
    # The toy from 5 to 8 and the book from 14 to 15, begun by Ann and ended by Bo. Then the toy
    # from 16, begun by Bo.
    ("joint_attention", "Ann", "Bo"): 8 / 20,
    ("joint_attention_episodes", "Ann", "Bo"): 3,
    ("joint_attention_per_minute", "Ann", "Bo"): 9,
    ("joint_attention_seconds", "Ann", "Bo"): 8 / 3,
    ("joint_attention_began", "Ann", "Bo"): 2 / 3,
    ("joint_attention_began", "Bo", "Ann"): 1 / 3,
    ("joint_attention_ended", "Bo", "Ann"): 1,
    # Bo follows at 5 and 14. When Ann turns at 16 he is there already, and at 14 so is she.
    ("gaze_following", "Bo", "Ann"): 1,
    ("gaze_following_latency", "Bo", "Ann"): 1.5,
    ("gaze_following", "Ann", "Bo"): 1,
    ("gaze_following_latency", "Ann", "Bo"): 1,
    # Ann speaks for 8 s and turns away at 4. She listens for 6 s and turns away at 12.
    ("looks_away_while_speaking", "Ann", ""): 60 / 8,
    ("looks_away_while_listening", "Ann", ""): 60 / 6,
    ("looks_away_while_listening", "Bo", ""): 60 / 8,
    # The turns are Ann's from 2 to 10 and Bo's from 11 to 17.
    ("gaze_at_turn_start", "Ann", ""): 1,
    ("gaze_at_turn_end", "Ann", ""): 1,
    ("gaze_at_turn_start", "Bo", ""): 0,
    ("gaze_entropy", "Ann", ""): bits(7, 9, 4),
    # Of Ann's four changes, the two from Bo have one bit.
    ("transition_entropy", "Ann", ""): 0.5,
}


def test_measures_by_hand():
    values = by_key(foa.measure(coded()))
    assert {key: values[key] for key in BY_HAND} == pytest.approx(BY_HAND)


def test_the_rules_can_be_changed():
    values = by_key(foa.measure(coded(), rules=foa.Rules(episode=1.5, follow=1.5)))
    assert values["joint_attention_episodes", "Ann", "Bo"] == 2
    assert values["gaze_following", "Bo", "Ann"] == 0.5
    with pytest.raises(foa.InputError, match="episode is -1"):
        foa.Rules(episode=-1)


def test_episodes_by_hand():
    table = foa.episodes(coded())
    assert table[["start", "end", "target", "began", "ended"]].to_numpy().tolist() == [
        [1, 4, "", "Ann", "Ann"],
        [5, 8, "toy", "Ann", "Bo"],
        [9, 11, "", "Bo", "Bo"],
        [14, 15, "book", "Ann", "Bo"],
        [16, 20, "toy", "Bo", ""],
    ]
    np.testing.assert_allclose(table.delay, [np.nan, 1, 1, 2, 1])


def test_brief_breaks_do_not_split_an_episode_and_long_gaps_hide_who_began():
    broken = {0: "book", 1: "toy", 3: "book", 3.2: "toy", 6: "", 6.8: "toy", 10: "", 15: "toy"}
    table = foa.episodes(coded({"Ann": {0: "toy"}, "Bo": broken}))
    assert table[["start", "end", "began", "ended"]].to_numpy().tolist() == [
        [1, 10, "Ann", ""],
        [15, 20, "", ""],
    ]


def test_transitions_by_hand():
    table = foa.transitions(coded()).query("person == 'Ann' and count > 0")
    assert {(row.origin, row.target): row.value for row in table.itertuples()} == {
        ("Bo", "toy"): 0.5,
        ("Bo", "book"): 0.5,
        ("toy", "Bo"): 1,
        ("book", "toy"): 1,
    }


def test_cross_recurrence_by_hand():
    value = foa.cross_recurrence(coded()).set_index("lag").value
    # A second later, Bo matches Ann's looks from 4 to 7, 13 to 14 and 16 to 19.
    assert value[[0, 1, -1]].tolist() == pytest.approx([8 / 20, 7 / 19, 8 / 19], rel=1e-4)
    echo = {"Ann": {0: "toy", 4: "book", 9: "toy"}, "Bo": {0: "toy", 6: "book", 11: "toy"}}
    value = foa.cross_recurrence(coded(echo)).set_index("lag").value
    assert value.idxmax() == 2 and value.max() == pytest.approx(1)


def test_time_courses_by_hand():
    events = pd.DataFrame({"time": [3.5, 15.5], "event": "bell"})
    table = foa.time_courses(coded(), events).set_index(
        ["event", "measure", "person", "target", "lag"]
    )
    value = table.value.sort_index()
    assert value["bell", "looks_at", "Ann", "toy"][[0.0, 1.0]].tolist() == [0, 1]
    assert value["bell", "looks_at", "Bo", "toy", 0] == 0.5
    assert value["turn_end", "actor_looks_at_people", "Ann", ""][[-1.2, -1.0]].tolist() == [0, 1]
    assert value["turn_start", "looks_at_actor", "Ann", ""][[0.8, 1.0]].tolist() == [1, 0]
    assert table.events["bell", "looks_at", "Ann", "toy", 5] == 1  # The meeting ends first.


def test_chance_is_the_product_of_the_shares():
    chance = by_key(foa.measure(coded(), surrogates=400), "chance")
    assert chance["mutual_gaze", "Ann", "Bo"] == pytest.approx(7 / 20 * 7 / 20, abs=0.015)
    assert chance["joint_attention", "Ann", "Bo"] == pytest.approx((9 * 8 + 4 * 2) / 400, abs=0.015)
    assert chance["attention_to_speaker", "Bo", ""] == pytest.approx(7 / 20, abs=0.01)
    assert np.isnan(chance["looks_at", "Ann", "Bo"])
    level = foa.cross_recurrence(coded(), surrogates=400).chance
    np.testing.assert_allclose(level, chance["joint_attention", "Ann", "Bo"], rtol=1e-4)


def test_swapped_partners_keep_what_the_task_makes_everyone_do():
    task = coded({person: {0: "toy", 10: "book"} for person in LOOKS})
    key = "joint_attention", "Ann", "Bo"
    assert by_key(foa.measure(task), "chance")[key] == pytest.approx(0.5, abs=0.15)
    assert by_key(foa.measure(task, partners=[task, task]), "chance")[key] == pytest.approx(1)
    with pytest.raises(foa.InputError, match="needs as many other"):
        foa.measure(task, partners=[task])


def test_shifts_stay_within_the_time_that_both_are_present():
    entries = SCENE.model_dump()
    entries["participants"]["Bo"]["present"] = [0, 10]
    meeting = coded({"Ann": {0: "Bo", 10: "toy"}, "Bo": {0: "Ann", 10: ""}}, foa.Scene(**entries))
    assert by_key(foa.measure(meeting), "chance")["mutual_gaze", "Ann", "Bo"] == pytest.approx(1)


def test_nobody_seen_gives_no_numbers(focus):
    blind = focus.assign(pan=focus.pan * np.nan)
    assert foa.measure(blind, samples=3).value.isna().all()
    assert foa.episodes(blind).empty and foa.transitions(blind).empty
    assert foa.time_courses(blind).empty and foa.cross_recurrence(blind).value.isna().all()


def test_untrusted_measures_are_marked_and_have_no_interval(focus):
    table = foa.measure(focus, samples=10)
    poor = table[table.trust == "poor"]
    assert "glance_count" in set(poor.measure) and poor[["low", "high"]].isna().all(axis=None)
    assert table.query("measure == 'looks_at'").low.notna().all()
    received = table.query("measure == 'attention_received'").set_index("target")
    assert received.low.notna()[["P1", "screen"]].tolist() == [True, False]
    assert received.trust["screen"] == "poor" != received.trust["P1"]
    assert set(foa.measure(coded()).trust) == {"coded"}


def test_the_manual_has_the_catalogue():
    page = (Path(__file__).parents[2] / "docs/measures.md").read_text("utf-8")
    rows = {
        row[0]: row[1:]
        for row in re.findall(r"^\| `(\w+)` \| (.*) \| (.*) \| \**(\w+)\** \|$", page, re.M)
    }
    assert rows == {name: (one.meaning, one.source, one.trust) for name, one in CATALOGUE.items()}
    assert {one.source for one in CATALOGUE.values()} <= set(REFERENCES)


def test_the_other_tables_from_the_command_line(run, folder, tmp_path):
    def table(*options):
        status, printed = run("measures", folder, "--from-labels", *options)
        return pd.read_csv(io.StringIO(printed)) if status == 0 else printed

    long, every = (table("--table", "episodes", "--rule", f"episode={s}") for s in (2, 0))
    assert 0 < len(long) < len(every) and (long.end - long.start).min() > 1.99
    assert table("--table", "cross-recurrence").lag.max() == 5
    events = tmp_path / "events.csv"
    events.write_text("Time;Event;Person\n0:30,5;joke;p2\n50;Joke;P2\n")
    courses = table("--table", "time-courses", "--events", events).query("event == 'joke'")
    assert set(courses.query("measure == 'looks_at_actor'").person) == {"P1", "P3"}
    assert courses.events.max() == 2
    assert "add --table time-courses" in table("--events", events)
    assert "did you mean 'episode'" in table("--rule", "episodes=1")
    events.write_text("time\n30500\n")
    assert "line 2: 30500 s is outside" in table("--table", "time-courses", "--events", events)
    (corpus := tmp_path / "corpus.csv").write_text("meeting,condition\nmeeting,a\n")
    assert "something else" in table("--table", "transitions", "-o", corpus)
