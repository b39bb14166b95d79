"""Stages of a look and chains of the group, against their definitions, state by state."""

import itertools

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp, softmax

import foa_pgm as foa
from foa_pgm import Durations, GroupChain, Regimes
from foa_pgm.live.feeds import replay

SCENE = foa.Scene(
    participants={
        "A": {"position": [0, 0, 1], "facing": 0},
        "B": {"position": [2, 1, 1], "facing": 180, "looks_at": ["A"]},
    },
    targets={"screen": {"position": [1, -1, 2], "role": "screen"}},
)
TARGETS = [SCENE.targets_of(person) for person in SCENE.people]
FRAMES = 3
LIKELIHOODS = np.random.default_rng(0).uniform(0.05, 1, (FRAMES, 2, 4))
SECONDS = {"person": 1.2, "screen": 2.0, "object": 0.9}
DURATIONS = Durations(stages=2, seconds=SECONDS, ending=0.25, growth=3)
REGIMES = Regimes(seconds=(0.5, 0.7, 0.9), address=1.1, dialogue=0.6)
FLOOR = [("B", None), ("B", None), ("B", "A")]  # The speaker and the partner in each frame.


@pytest.fixture(scope="module")
def small():
    table = pd.MultiIndex.from_product([[0, 0.2, 0.4], ["A", "B"]], names=["time", "person"])
    table = table.to_frame(index=False)
    table[SCENE.candidates] = LIKELIHOODS.reshape(-1, 4)
    speech = pd.DataFrame({"start": [0, 0.4], "end": [0.4, 0.6], "speaker": ["B", "A"]})
    return foa.make_meeting(SCENE, likelihoods=table, speech=speech)


def look_moves(before, after, targets):
    """A first stage of s seconds, then with chance 0.75 one of 3 s."""
    (old, stage), (new, next_stage) = before, after
    mean = SECONDS["person" if old in SCENE.people else "screen" if old == "screen" else "object"]
    leaves, ends = 0.2 / (mean / (1 + 0.75 * 3) * 3**stage), (0.25, 1)[stage]
    if old != new:
        return leaves * ends / (len(targets) - 1) * (next_stage == 0)
    return {0: 1 - leaves, 1: leaves * (1 - ends)}.get(next_stage - stage, 0)


def regime_moves(before, after):
    stay = np.exp(-0.2 / REGIMES.seconds[REGIMES.states.index(before)])
    return stay if before == after else (1 - stay) / 2


def pull(t, regime, person, target, targets):
    def odds(name):
        if regime == "address":
            return np.exp(1.1 * (name == FLOOR[t][0]))
        return np.exp(0.6 * (regime == "dialogue" and {person, name} == set(FLOOR[t])))

    return odds(target) / sum(map(odds, targets))


def enumerated(staged, regimes):
    """Every path of (look, look, regime), and its log P(path, observations)."""
    looks = [list(itertools.product(own, range(2 if staged else 1))) for own in TARGETS]
    states = list(itertools.product(*looks, REGIMES.states if regimes else [None]))
    steps, evidence = np.ones((FRAMES, len(states), len(states))), np.ones((FRAMES, len(states)))
    for t, (j, after) in itertools.product(range(FRAMES), enumerate(states)):
        for k, (person, targets) in enumerate(zip(SCENE.people, TARGETS)):
            evidence[t, j] *= LIKELIHOODS[t, k, SCENE.candidates.index(after[k][0])]
            steps[t, :, j] *= pull(t, after[2], person, after[k][0], targets) if regimes else 1
            if t and staged:
                steps[t, :, j] *= [look_moves(before[k], after[k], targets) for before in states]
        if t and regimes:
            steps[t, :, j] *= [regime_moves(before[2], after[2]) for before in states]
    steps /= steps.sum(2, keepdims=True)
    paths, frames = np.indices([len(states)] * FRAMES).reshape(FRAMES, -1).T, np.arange(FRAMES)
    with np.errstate(divide="ignore"):
        scores = np.log(steps[frames, np.roll(paths, 1, 1), paths] * evidence[frames, paths]).sum(1)
    return np.array([(a[0], b[0], str(regime)) for a, b, regime in states])[paths], scores


@pytest.mark.parametrize(("staged", "regimes"), [(True, False), (False, True), (True, True)])
def test_they_agree_with_enumeration(small, staged, regimes):
    model = foa.Model(foa.Likelihoods(), *[DURATIONS] * staged, *[REGIMES] * regimes)
    adapted, (paths, scores) = model.adapt(small), enumerated(staged, regimes)
    focus, best = adapted.decode(), paths[scores.argmax()]

    def shares(names, among):
        return np.tensordot(softmax(scores), names[..., None] == np.array(among), 1)

    assert np.array_equal(focus.target, best[:, :2])
    assert np.allclose(focus.probability, shares(paths[..., :2], SCENE.candidates), atol=1e-5)
    assert adapted.log_likelihood() == pytest.approx(logsumexp(scores), abs=1e-4)
    same_looks = (paths[..., :2] == best[:, :2]).all((1, 2))
    assert adapted.score(focus) == pytest.approx(logsumexp(scores[same_looks]), abs=1e-4)
    assert np.allclose(adapted.filter().probability[-1], focus.probability[-1], atol=1e-5)
    if regimes:
        assert np.array_equal(focus["Regimes"], best[:, 2])
        expected = shares(paths[..., 2], REGIMES.states)
        assert np.allclose(focus["Regimes_probability"], expected, atol=1e-5)


def test_drawn_looks_last_as_long_as_their_role_says(scene):
    seconds = {"person": 1.5, "screen": 5.0, "object": 3.0}
    model = foa.Model(foa.HeadPose(), Durations(seconds=seconds, ending=0.01, growth=1))
    looks = foa.simulate(scene, 3000, model=model).labels
    lengths = (looks.end - looks.start).groupby(looks.target)
    assert lengths.mean()[["P1", "screen", "table"]].tolist() == pytest.approx(
        [1.5, 5, 3], rel=0.08
    )
    # Three equal stages have a spread of 1 / √3 of their mean, where Dwell's is the whole mean.
    assert lengths.std()["screen"] == pytest.approx(5 / 3**0.5, rel=0.12)


HEAD = foa.HeadPose(share=(0.7, 0.5), spread={"object": (5, 4)}, offset_prior=0, shift_prior=0)


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.long
def test_em_recovers_durations(scene, labelled):
    truth = Durations(seconds={"person": 2.0, "screen": 6.0, "object": 3.0}, ending=0.1, growth=3)
    meeting = foa.simulate(scene, 4000, seed=1, model=foa.Model(HEAD, truth)).meeting()
    start = foa.Model(HEAD, Durations(ending=0.3, growth=1.5))
    given = meeting if labelled else meeting.drop_vars("label")
    fitted = start.fit(given, freeze="HeadPose", tolerance=1e-4)["Durations"]
    assert [fitted.seconds[role] for role in ("person", "screen", "table")] == pytest.approx(
        [2, 6, 3], rel=0.08
    )
    assert fitted.ending == pytest.approx(0.1, abs=0.04)
    assert fitted.growth == pytest.approx(3, rel=0.2)


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.long
def test_em_recovers_regimes_and_their_path(scene, labelled):
    truth = Regimes(seconds=(30, 15, 30), address=1.5, dialogue=2.0)
    meeting = foa.simulate(scene, 3000, seed=1, model=foa.Model(HEAD, foa.Dwell(), truth)).meeting()
    given = meeting if labelled else meeting.drop_vars("label")
    fitted = foa.Model(HEAD, foa.Dwell(), Regimes()).fit(given, freeze="HeadPose", tolerance=1e-4)
    found = fitted["Regimes"]
    assert (found.address, found.dialogue) == pytest.approx((1.5, 2.0), rel=0.15)
    assert found.seconds == pytest.approx((30, 15, 30), rel=0.4)
    true_path = foa.resample(meeting, 0.2)["Regimes"]
    commonest = true_path.to_series().value_counts(normalize=True).max()
    assert (fitted.decode(meeting)["Regimes"] == true_path).mean() > commonest + 0.2


@pytest.mark.long
def test_the_approximate_solver_takes_both(scene):
    model = foa.Model(HEAD.replace(spread={"object": (12, 10)}), Durations(stages=2), Regimes())
    meeting = foa.simulate(scene, 100, seed=2, model=model).meeting()
    exact, near = (model.decode(meeting, method=m) for m in ("exact", foa.inference.Approximate()))
    assert (exact.method, near.method) == ("exact joint", "belief propagation")
    assert (near.target == exact.target).mean() > 0.97
    assert (near["Regimes"] == exact["Regimes"]).mean() > 0.85


def test_a_result_keeps_its_regimes_and_can_be_measured(scene, tmp_path):
    model = foa.Model(foa.HeadPose(), Durations(stages=2), Regimes())
    focus = model.decode(foa.simulate(scene, 30, model=model).meeting(), adapt=False)
    foa.write_focus(focus, tmp_path)
    again = foa.read_focus(tmp_path)
    assert np.array_equal(again["Regimes"], focus["Regimes"])
    assert set(foa.measure_both_ways(again, samples=0)["priors"]) == {"on", "off"}


@pytest.mark.long
def test_they_run_live(scene, meeting):
    model, short = (
        foa.Model(HEAD, Durations(stages=2), Regimes()),
        meeting.sel(time=slice(0, 29.99)),
    )
    tracker, estimates = foa.Tracker(scene, model, adapt=False), []
    tracker.listeners.append(estimates.append)
    for one in replay(short):
        one.apply(tracker)
    tracker.flush()
    offline = model.adapt(short, iterations=0).filter().probability
    assert np.allclose([one.probability for one in estimates], offline, atol=2e-3)


class Phases(GroupChain):
    """More states than anyone has targets, which only ever advance."""

    states = tuple("abcdef")

    def log_transition(self, room):
        return jnp.log(jnp.eye(6, k=1).at[-1, -1].set(1))

    def log_potential(self, x, room):
        return jnp.where(jnp.arange(6)[:, None, None] == 1, 30.0 * room.has_role("screen"), 0)


def test_a_users_own_chain(small):
    focus = foa.Model(foa.Likelihoods(), Phases(), normalise="graph").decode(small)
    (frame,) = np.flatnonzero(focus["Phases"] == "b")
    assert focus.target[frame, 0] == "screen" and focus.sizes["Phases_state"] == 6


def test_two_factors_with_stages_are_refused(small):
    with pytest.raises(foa.InputError, match="both have stages"):
        foa.Model(foa.Likelihoods(), DURATIONS, Durations(name="again")).decode(small)


def test_weak_durations_take_their_lengths_from_the_labels(meeting):
    seconds = foa.Model(foa.HeadPose(), foa.WeakDurations()).fit(meeting)["WeakDurations"].seconds
    looks = foa.glances(meeting["label"]).query("target in ['P1', 'P2', 'P3']")
    assert seconds["person"] == pytest.approx((looks["end"] - looks["start"]).mean(), rel=0.15)
    assert seconds["person"] != foa.WeakDurations().seconds["object"]


def test_mutual_gaze_rewards_just_those_pairs():
    scene = foa.Scene(layout={"shape": "round_table", "people": 2})
    meeting = foa.simulate(scene, 1).meeting()
    adapted = foa.Model(foa.MutualGaze(mutual=1, shared=2)).adapt(meeting)

    def score(*targets):
        return adapted.score(meeting["label"].copy(data=[targets] * meeting.sizes["time"]))

    apart = score("P2", "table")
    assert score("P2", "P1") - apart == pytest.approx(5, abs=1e-3)  # Five frames.
    assert score("table", "table") - apart == pytest.approx(10, abs=1e-3)
    assert score("unfocused", "unfocused") == pytest.approx(apart, abs=1e-3)
