import json
import warnings

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import foa_pgm as foa
from foa_pgm.analysis.estimates import needs, powered
from foa_pgm.analysis.estimates.dependence import stretch_starts
from foa_pgm.data.corrections import as_labels, held_to
from foa_pgm.data.focus import doubtful_stretches, indices_of, make_focus

ABOUT = ["measure", "person", "target"]
LOOKS = {"measures": ["looks_at"]}


def acted(scene, seconds, seed=0, name="talk"):
    """A meeting whose looks and turns last whole seconds."""
    random = np.random.default_rng(seed)

    def spans(choices):
        ends = np.unique(random.geometric(0.4, seconds).cumsum().clip(max=seconds))
        chosen = random.choice(choices, len(ends))
        return pd.DataFrame({"start": np.append(0, ends[:-1]), "end": ends, "target": chosen})

    labels = pd.concat(spans(scene.targets_of(one)).assign(person=one) for one in scene.people)
    speech = spans(scene.people).rename(columns={"target": "speaker"})
    slides = pd.DataFrame({"time": np.arange(5, seconds, 40)})
    meeting = foa.make_meeting(scene, labels=labels, speech=speech, slides=slides, name=name)
    return foa.resample(meeting, 0.2), labels


def guessed(meeting, wrong=0.25, seed=0):
    """A focus that says `screen`, less surely, in this share of its stretches. It sees nobody."""
    random, truth = np.random.default_rng(seed), indices_of(meeting, "label")
    luck = random.random((len(truth) // 15 + 1, 1)).repeat(15, 0)[: len(truth)]
    chosen = np.where(luck < wrong, meeting.indexes["candidate"].get_loc("screen"), truth)
    sure = (0.6 + 0.4 * luck)[..., None]
    even = (meeting["allowed"] / meeting["allowed"].sum("candidate")).values
    probability = sure * np.eye(meeting.sizes["candidate"])[chosen] + (1 - sure) * even
    return make_focus(meeting, chosen, probability)


def coded(labels, plan):
    both = labels.merge(plan, on="person", suffixes=("", "_plan"))
    start, end = np.maximum(both.start, both.start_plan), np.minimum(both.end, both.end_plan)
    return both.assign(start=start, end=end).query("end > start")[list(labels)]


def truth_of(meeting):
    return foa.measure(meeting, surrogates=0).set_index(ABOUT)["value"].rename("truth")


@pytest.fixture(scope="module")
def talk(scene):
    return acted(scene, 600)


def test_a_plan_is_spread_out_and_grows_with_its_share(talk):
    meeting, _ = talk
    plan = foa.draw_sample(meeting, 0.2, seed=3)
    assert list(plan) == ["start", "end", "person"]
    assert (plan.end - plan.start).groupby(plan.person).sum().tolist() == [120] * 3
    assert np.diff(plan.start.unique()).max() <= 45
    assert plan.equals(foa.draw_sample(meeting, 0.2, seed=3))
    assert set(plan.start) != set(foa.draw_sample(meeting, 0.2, seed=4).start)
    assert set(plan.start) < set(foa.draw_sample(meeting, 0.3, seed=3).start)
    assert foa.draw_sample(meeting, 1).start.unique().tolist() == list(range(0, 600, 3))
    for share in 0, 20, np.nan:
        with pytest.raises(foa.InputError, match="for a fifth"):
            foa.draw_sample(meeting, share)


def test_every_stretch_is_as_likely_and_nobody_absent_is_asked_for(talk):
    meeting = talk[0].isel(time=slice(165)).copy(deep=True)
    meeting["present"].loc[{"candidate": "P1", "time": slice(14.9, None)}] = False
    plans = pd.concat(foa.draw_sample(meeting, 3 / 11, seed=seed) for seed in range(220))
    counts = plans.query("person == 'P2'").start.value_counts()
    assert len(counts) == 11 and counts.between(40, 80).all()
    assert plans.query("person == 'P1'").end.max() == 15


def test_all_coded_gives_the_coders_own_measures(talk):
    meeting, labels = talk
    table = foa.estimate([(guessed(meeting), labels)]).join(truth_of(meeting), ABOUT)
    assert table.measure.nunique() == 15
    for column in "value", "low", "high":
        np.testing.assert_allclose(table[column], table.truth, atol=1e-9)


def test_a_case_by_hand():
    # The model is right but for a constant 0.25, so its weight is 1 and no error is left.
    predicted = np.tile([0.5, 0.25], 50)[:, None]
    predicted[90:] = 0
    sampled = np.full_like(predicted, np.nan)
    for first in 0, 30, 60:
        sampled[first : first + 4] = predicted[first : first + 4] + 0.25
    result = powered.shares(predicted, sampled, np.nan * sampled, np.ones(100), 1)
    assert result.value == pytest.approx(0.9 * 0.375 + 0.25, abs=1e-4)
    assert result[-3:] == (100, 12, 3)
    assert result.high - result.low > 0.1  # Three stretches cannot show that it is always so.


@pytest.mark.parametrize("wrong", [0.25, 1])
@pytest.mark.filterwarnings("ignore:the model is")
def test_intervals_cover_whatever_the_model(talk, wrong):
    meeting, labels = talk
    focus, tables = guessed(meeting, wrong), []
    for seed in range(25):
        sample = coded(labels, foa.draw_sample(focus, seed=seed))
        sample = sample.sample(frac=0.9, random_state=seed)  # With gaps, and out of order.
        seconds = (sample.end - sample.start).groupby([sample.person, sample.target]).sum()
        plain = (seconds / seconds.groupby("person").transform("sum")).rename("plain")
        tables.append(foa.estimate([(focus, sample)], **LOOKS).join(plain, ["person", "target"]))
    table = pd.concat(tables).join(truth_of(meeting), ABOUT)
    assert (table.seconds.round() == 600).all()  # Though nobody was seen.
    assert 0.84 < table.truth.between(table.low, table.high).mean() < 0.97
    error = (table[["value", "predicted", "plain"]].sub(table.truth, axis=0) ** 2).mean()
    assert error["value"] < error["predicted"] / 3
    assert error["value"] < error["plain"] * (0.7 if wrong < 1 else 1.1)


def test_a_guess_that_no_coder_can_check_is_not_believed(talk):
    meeting, labels = talk
    focus = guessed(meeting, 0).copy(deep=True)
    focus["pan"] = xr.zeros_like(focus["target"], float).where(focus["time"] >= 90)
    focus["probability"][:450] = (focus["candidate"] == "unfocused").values
    sample = coded(labels, foa.draw_sample(focus).query("start >= 90"))
    table = foa.estimate([(focus, sample)], **LOOKS)
    table = table.join(truth_of(meeting.sel(time=slice(90, None))), ABOUT)
    assert (table.value - table.truth).abs().max() < 0.05


def test_the_coding_that_it_asks_for_gives_the_precision(talk):
    meeting, labels = talk
    focus = guessed(meeting)

    def needs_at(share):
        sample = coded(labels, foa.draw_sample(focus, share))
        return needs(foa.estimate([(focus, sample)], precision=0.04, **LOOKS))

    first = needs_at(0.15)
    assert first.reach > 0.06 and first.coded_share == pytest.approx(0.15)
    assert 0.028 < needs_at(first.share_needed).reach < 0.046


def test_gaps_do_not_multiply_stretches():
    is_coded = np.zeros(300, bool)
    is_coded[[*range(10, 20), *range(24, 30), *range(100, 120), *range(200, 220)]] = True
    assert stretch_starts(is_coded).tolist() == [10, 100, 200]


def test_too_little_coding_claims_nothing(talk):
    meeting, labels = talk
    opening = labels.query("end <= 120 and person != 'P3'").sample(frac=0.9, random_state=0)
    with pytest.warns(foa.FoaWarning, match="under 3 separate stretches are coded of P1 in talk"):
        table = foa.estimate([(guessed(meeting), opening)], **LOOKS)
    assert (table.high - table.low > 0.8).all()
    assert table.value.isna().equals(table.person == "P3")
    with pytest.raises(foa.InputError, match="nothing is coded"):
        foa.estimate([(guessed(meeting), labels[:0])])


def test_an_unfinished_sample_holds_only_for_its_window(talk):
    meeting, labels = talk
    pair = guessed(meeting), coded(labels, foa.draw_sample(meeting).query("end <= 300"))
    with pytest.warns(foa.FoaWarning, match=r"nothing is coded from 2\d\d to 600 s"):
        foa.estimate([pair], **LOOKS)
    with warnings.catch_warnings(action="error"):
        table = foa.estimate([pair], [(0, 300)], **LOOKS)
    assert (table.seconds.round() == 300).all() and (table.high - table.low < 0.25).all()


def test_doubtful_stretches_are_no_sample(talk):
    meeting, labels = talk
    focus, every = guessed(meeting), foa.draw_sample(meeting, 1)
    sureness = focus["probability"].max("candidate").mean("person").to_pandas()
    worst = every[every.start.map(sureness).rank(pct=True) < 0.2]
    with pytest.raises(foa.InputError, match="most in doubt, so it is not a random sample"):
        foa.estimate([(focus, coded(labels, worst))])
    with pytest.raises(foa.InputError, match="check first"):
        foa.estimate([(focus, coded(labels, doubtful_stretches(focus)))])
    with pytest.warns(foa.FoaWarning, match="more sure of the coded time"):
        easy = every[every.start.map(sureness).rank(pct=True) > 0.8]
        foa.estimate([(focus, coded(labels, easy))], **LOOKS)


def test_corrections_count_for_their_own_time_alone(talk):
    meeting, labels = talk
    focus = guessed(meeting)
    sample = coded(labels, foa.draw_sample(focus))
    corrected = held_to(focus, meeting["label"].where(meeting["label"] != focus["target"], ""))
    before, after = (foa.estimate([(one, sample)], **LOOKS) for one in (focus, corrected))
    assert (after.coded_seconds < before.coded_seconds).all()
    after = after.join(truth_of(meeting), ABOUT)
    assert (after.value - after.truth).abs().max() < 0.02


def test_a_sample_that_was_clamped_is_hidden_from_the_model(meeting):
    labels, model = foa.glances(meeting["label"]), foa.load_model("iohmm")
    focus = model.decode(meeting)
    sample = coded(labels, foa.draw_sample(focus, 0.3))
    told = held_to(focus, as_labels(sample, focus))
    with pytest.warns(foa.FoaWarning, match="decoded again without them"):
        table = foa.estimate([(told, sample)], **LOOKS)
    pd.testing.assert_frame_equal(table, foa.estimate([(focus, sample)], **LOOKS), atol=1e-3)


@pytest.mark.filterwarnings("ignore::foa_pgm.FoaWarning")
@pytest.mark.parametrize("uncoded", [0, 4])
def test_a_contrast_that_the_model_invents_is_removed(scene, uncoded):
    pairs, truths = [], []
    for number in range(16):
        meeting, labels = acted(scene, 90, number, f"m{number}")
        about = json.dumps({"light": ["bright", "dim"][number % 2]})
        focus = guessed(meeting, 0.5 * (number % 2), number).assign_attrs(about=about)
        plan = foa.draw_sample(focus, 0.3)
        pairs.append((focus, coded(labels, plan if number >= uncoded else plan[:0])))
        truths.append((meeting["label"].sel(person="P1") == "screen").mean().item())
    estimates = foa.estimate(pairs, **LOOKS)
    of_screen = "person == 'P1' and target == 'screen'"
    assert estimates.query(of_screen).groupby("light").predicted.mean().diff()["dim"] > 0.2
    table = foa.contrast(estimates, "light").query(of_screen)
    assert table[["condition", "minus", "meetings"]].to_numpy().tolist() == [
        ["all", "", 16],
        ["bright", "", 8],
        ["dim", "", 8],
        ["dim", "bright", 16],
    ]
    bright, dim = np.mean(truths[::2]), np.mean(truths[1::2])
    truth = np.array([(bright + dim) / 2, bright, dim, dim - bright])
    assert (abs(table.value - truth) < 3 * table.standard_error + 0.01).all()
    assert (table.high - table.low < 0.25).all()
    with pytest.raises(foa.InputError, match="did you mean 'light'"):
        foa.contrast(estimates, "lights")
