import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import foa_pgm as foa
from foa_pgm.analysis.study.contrasts import contrast, holm

pytestmark = pytest.mark.filterwarnings("error::pandas.errors.PerformanceWarning")
KEY = ["measure", "person", "target"]


def scene_of(parent="Parent", child="Child"):
    people = {
        parent: {"position": [0, 0, 1], "facing": 0},
        child: {"position": [2, 0, 1], "facing": 180},
    }
    return foa.Scene(participants=people, targets={"red toy": {"position": [1, 1, 0.5]}})


def looks_of(share, parent="Parent", child="Child"):
    """In 20 s, the parent watches the child, who looks back for a share of the time."""
    rows = [
        (0, 20, parent, child),
        (0, 20 * share, child, parent),
        (20 * share, 20, child, "red toy"),
    ]
    return pd.DataFrame(rows, columns=["start", "end", "person", "target"])


def coded(name, share, names=("Parent", "Child"), ids=None, **about):
    meeting = foa.make_meeting(scene_of(*names), labels=looks_of(share, *names), name=name)
    return meeting.assign_attrs(about=json.dumps(about), ids=json.dumps(ids or {}))


PLAY, STORY = np.array([0.2, 0.4, 0.6, 0.3]), np.array([0.3, 0.6, 0.7, 0.5])


def families(ids=True):
    return [
        coded(f"{condition}{n}", share, ids={"Child": f"c{n}"} if ids else {}, condition=condition)
        for condition, shares in (("story", STORY), ("play", PLAY))
        for n, share in enumerate(shares)
    ]


def only(meetings, measure="mutual_gaze", **options):
    return foa.study(meetings, measures=[measure], **options).contrasts


@pytest.mark.parametrize("paired", [True, False])
def test_contrasts_equal_the_usual_tests(paired):
    (row,) = only(families(ids=paired)).itertuples()
    expected = (
        stats.ttest_rel(STORY, PLAY) if paired else stats.ttest_ind(STORY, PLAY, equal_var=False)
    )
    assert (row.baseline, row.condition, row.n_paired) == ("play", "story", 4 * paired)
    assert (row.t, row.df, row.p) == pytest.approx(
        (expected.statistic, expected.df, expected.pvalue)
    )
    assert (row.low, row.high) == pytest.approx(tuple(expected.confidence_interval()))


@pytest.mark.parametrize("shared", [10, 5, 0])
def test_error_rates_are_nominal_and_an_effect_is_recovered(shared):
    random, units = np.random.default_rng(0), 20 - shared
    own = random.normal(0, 0.8, (units, 4000))
    one, other = (pd.DataFrame(own + random.normal(0, 0.6, own.shape)) for _ in range(2))
    # With some units in both conditions, the test is a little conservative.
    assert 0.03 < (contrast(one[:10], other[-10:]).p < 0.05).mean() < 0.065
    found = contrast(one[:10], other[-10:] + 0.8)
    assert found.g.mean() == pytest.approx(0.8, abs=0.03)
    assert ((found.g_low > 0) == (found.low > 0)).all()
    for low, high in ("low", "high"), ("g_low", "g_high"):
        assert 0.93 < ((found[low] < 0.8) & (found[high] > 0.8)).mean() < 0.98


def test_holm_by_hand():
    np.testing.assert_allclose(holm([0.04, np.nan, 0.01, 0.03]), [0.06, np.nan, 0.03, 0.06])


def test_a_pair_that_meets_twice_in_a_condition_counts_once():
    again = coded("again", 0.4, ids={"Child": "c0"}, condition="Play ")
    (row,) = only([*families(), again], baseline="STORY").itertuples()
    assert (row.n, row.mean) == (4, pytest.approx(np.mean([0.3, *PLAY[1:]])))
    assert row.difference < 0


def test_people_without_roles_are_averaged():
    meetings = [
        coded(f"m{n}", share, (f"A{n}", f"B{n}"), condition="ab"[n // 4])
        for n, share in enumerate([*PLAY, *STORY])
    ]
    table = foa.study(meetings).contrasts.set_index(KEY)
    assert set(table.index.unique("target")) == {"", "red toy"}
    assert table.difference["looks_at_people", "", ""] == pytest.approx((STORY - PLAY).mean() / 2)


def test_the_order_of_a_scene_does_not_matter():
    meetings = families()
    meetings[1] = meetings[1].isel(person=[1, 0])
    for name, table in foa.study(meetings).tables.items():
        if name in ("pairs", "units"):
            expected = foa.study(families()).tables[name].filter(regex="^(?!.*_chance)")
            pd.testing.assert_frame_equal(table[expected.columns], expected)


def test_designs_that_need_a_word():
    def meetings(**columns):
        return [
            coded(f"m{n}", 0.1 * (n + 1), **{k: v[n] for k, v in columns.items()}) for n in range(6)
        ]

    with pytest.raises(foa.InputError, match="with --by: task, family"):
        only(meetings(task="aaabbb", family="xyzxyz"))
    with pytest.warns(foa.FoaWarning, match="give --unit family"):
        only(meetings(task="aaabbb", family="xyzxyz"), by="Task")
    assert only(meetings(task="aaabbb", family="xyzxyz"), unit="family").n_paired.item() == 3
    assert only(meetings(group="aaabbb"), by="group").n.item() == 3
    with pytest.warns(foa.FoaWarning, match="too few independent units"):
        only(meetings(condition="ababab", group="xxxyyy"))
    with pytest.warns(foa.FoaWarning, match="no conditions"):
        assert only(meetings()).empty
    with pytest.raises(foa.InputError, match="extra has no condition"):
        only([*families(), coded("extra", 0.5)])
    with pytest.raises(foa.InputError, match="did you mean 'mutual_gaze'"):
        only(families(), "mutual gaze")


def test_swapped_partners_come_from_the_same_condition():
    pairs = foa.study(families(), measures=["mutual_gaze"], chance="swapped").tables["pairs"]
    chance = pairs.set_index("meeting").mutual_gaze_chance
    assert 0.2 < chance["play2"] < 0.4 and 0.5 < chance["story0"] < 0.7


def test_wide_tables_and_their_codebook():
    tables = foa.study(families()).tables
    book = tables.pop("codebook")
    assert {name: len(one) for name, one in tables.items()} == {
        "people": 16,
        "pairs": 8,
        "meetings": 8,
        "units": 4,
    }
    for name, table in tables.items():
        assert list(book[book.table == name].column) == list(table.columns)
        assert all(re.fullmatch(r"[A-Za-z]\w{0,63}", column) for column in table.columns)
    people = tables["people"].set_index(["meeting", "person"])
    assert people.loc[("play1", "Child"), ["person_id", "looks_at_red_toy"]].tolist() == [
        "c1",
        pytest.approx(0.6),
    ]
    pair = tables["pairs"].set_index("meeting").loc["play1"]
    assert (pair.person_2, pair.looks_at_1, pair.looks_at_2) == ("Child", 1, pytest.approx(0.4))
    np.testing.assert_allclose(tables["units"].looks_at_Child_Parent_story, STORY)


def test_a_finding_that_the_priors_made_is_marked(tmp_path):
    """No head moves. In one condition the parent speaks, and the model expects a look back."""
    eager, focuses = (
        foa.Model(
            foa.HeadPose(spread={"object": (60, 60), "person": (60, 60)}), foa.Speaker(pull=6)
        ),
        [],
    )
    pose = pd.DataFrame(
        [(t, p, -40.0) for t in np.arange(0, 20, 0.2) for p in ("Parent", "Child")],
        columns=["time", "person", "pan"],
    )
    for n, end in enumerate([1, 2, 3, 16, 17, 19]):
        speech = pd.DataFrame({"start": [0], "end": end, "speaker": "Parent"})
        meeting = foa.make_meeting(scene_of(), pose, speech=speech, name=f"m{n}")
        about = json.dumps({"condition": "ab"[n // 3]})
        focuses.append(eager.decode(meeting, adapt=False).assign_attrs(about=about))
    result = foa.study(focuses, measures=["looks_at", "glance_count"])
    row = result.contrasts.set_index(KEY).loc["looks_at", "Child", "Parent"]
    assert row.p < 0.01 and abs(row.difference_off) < 0.01
    assert "glance_count_red_toy_untrusted" in result.tables["people"]
    assert "a custom model (factors HeadPose, Speaker" in result.methods
    foa.write_study(result, tmp_path)
    page = (tmp_path / "study.html").read_text("utf-8")
    assert "Not found with the priors off" in page and "Untrusted measures" in page


def test_from_a_manifest_to_the_page(run, simulation, tmp_path):
    rows = ["meeting;Condition;id_P1"]
    for n in range(6):
        lost = simulation.pose.time.between(0, 5 * n, "left") & (simulation.pose.person == "P1")
        simulation._replace(pose=simulation.pose[~lost]).write(tmp_path / f"m{n}")
        rows.append(f"m{n};{['<b>a</b>', '=b $1$'][n // 3]};s{n % 3}")
    (manifest := tmp_path / "study.csv").write_text("\n".join(rows))
    out = tmp_path / "study"
    command = "study", manifest, "-o", out, "-m", "mixture", "--measure", "mutual_gaze"
    status, printed = run(*command, "--agreement", manifest)
    assert status == 0 and "Units: 3" in printed
    page, methods = ((out / name).read_text("utf-8") for name in ("study.html", "methods.txt"))
    assert "<b>a</b>" not in page and "&lt;b&gt;a&lt;/b&gt;" in page and "<script" not in page
    assert all((out / name).exists() for name in re.findall(r'href="([\w.-]+)"', page))
    for fact in (
        "“mixture”",
        "missing for 4.2%",
        "not reviewed",
        "κ = 0.",
        "paired t-tests",
        "Kendon, A.",
    ):
        assert fact in methods
    meetings = pd.read_csv(out / "meetings.csv")
    np.testing.assert_allclose(meetings.worst_missing, np.arange(6) * 0.05, atol=0.003)
    assert set(meetings.condition) == {"<b>a</b>", "'=b $1$"} and meetings.kappa.notna().all()

    (out / "methods.txt").write_text("My own words")
    assert run("study", manifest, "-o", out, "--from-labels", "--measure", "mutual_gaze")[0] == 0
    assert (out / "methods.txt").read_text() == "My own words"
    assert "coders' labels" in (out / "methods-2.txt").read_text("utf-8")


def test_a_coded_sample_removes_a_bias_that_passes_for_an_effect(run, tmp_path):
    """The child looks at the parent for half the time. In `b` the model misses half of that."""
    random, rows, starts = np.random.default_rng(0), [], np.arange(0, 200, 2.0)
    for n in range(6):
        truth = random.permutation(np.repeat(["Parent", "red toy"], 50))
        guess = np.where(random.random(100) < 0.5 * (n > 2), "red toy", truth)
        looks = pd.DataFrame(
            {"start": starts, "end": starts + 2, "person": "Child", "target": guess}
        )
        meeting = foa.resample(foa.make_meeting(scene_of(), labels=looks, name=f"m{n}"), 0.2)
        focus = foa.focus_of_labels(meeting).drop_vars("clamped").sel(person=["Child"])
        made = {"model": json.dumps(foa.Model(foa.Speaker()).to_dict()), "foa_pgm": "0.1.0"}
        about = json.dumps({"condition": "ab"[n > 2]})
        focus = focus.assign(pan=(("time", "person"), np.zeros((1000, 1))))
        foa.export_focus(
            focus.assign_attrs(made, method="exact", about=about), tmp_path / f"out/m{n}/focus.nc"
        )
        rows.append(looks.assign(meeting=f"m{n}", target=truth)[n % 2 :: 2])
    pd.concat(rows).to_csv(tmp_path / "coded.csv", index=False)
    options = "--coded", tmp_path / "coded.csv", "--measure", "looks_at_people"
    status, printed = run("study", tmp_path / "out", "-o", tmp_path / "study", *options)
    assert status == 0, printed
    (row,) = pd.read_csv(tmp_path / "study/contrasts.csv").itertuples()
    assert row.trust == "corrected" and row.high_uncorrected < -0.1 < row.difference
    assert row.low < 0 < row.high
    methods = (tmp_path / "study/methods.txt").read_text("utf-8")
    assert "Angelopoulos, A." in methods and "10.0 person-minutes" in methods and "0.1.0" in methods
