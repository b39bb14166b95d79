"""The arrays that a model builds, against the equations written out state by state."""

import itertools

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.special import logsumexp, softmax
from scipy.stats import norm

import foa_pgm as foa

SCENE = foa.Scene(
    participants={
        "A": {"position": [0, 0, 1], "facing": 0},
        "B": {"position": [2, 1, 1], "facing": 180, "looks_at": ["screen"]},
    },
    targets={"screen": {"position": [1, -1, 2], "role": "screen", "present": [0, 0.6]}},
)
TARGETS = [SCENE.targets_of(person) for person in SCENE.people]
STATES = list(itertools.product(*TARGETS))
POSE = np.random.default_rng(0).normal(0, 25, (4, 2, 2))
HEAD = foa.HeadPose(share=(0.7, 0.5), spread={"object": (20, 15)}, interval=0.4)
PRIORS = (
    foa.Dwell(seconds=0.7),
    foa.Speaker(pull=1.2),
    foa.Slides(fresh=0.6, stale=0.1, seconds=2),
)
SHARED = foa.SharedFocus(frequency=(0.4, 0.6))


@pytest.fixture(scope="module")
def meeting():
    pose = pd.MultiIndex.from_product([[0, 0.2, 0.4, 0.6], ["A", "B"]], names=["time", "person"])
    pose = pose.to_frame(index=False).assign(pan=POSE[..., 0].ravel(), tilt=POSE[..., 1].ravel())
    speech = pd.DataFrame({"start": [0.2], "end": [0.6], "speaker": ["B"]})
    return foa.make_meeting(SCENE, pose, speech=speech, slides=pd.DataFrame({"time": [0.4]}))


def log_prior(t, before, state, shared, rate):
    """Eq. 7 before it is normalised."""
    if t == 3 and "screen" in state:
        return -np.inf
    weight = 1.0
    if shared:  # One of the six states has both on the screen.
        weight *= 0.6 / (1 / 6) if state == ("screen", "screen") else 0.4 / (5 / 6)
    age = {2: 0, 3: 2**0.5 - 1}.get(t, np.inf)
    on_screen, moves = 0.1 + 0.5 * np.exp(-age / 2), 1.0
    for k, (target, targets) in enumerate(zip(state, TARGETS)):
        odds = [np.exp(1.2 * (name == "B" and t in (1, 2))) for name in targets]
        weight *= odds[targets.index(target)] / sum(odds)
        weight *= on_screen if target == "screen" else (1 - on_screen) / (len(targets) - 1)
        if before:
            stay = np.exp(-0.2 / 0.7)
            moves *= stay if before[k] == target else (1 - stay) / (len(targets) - 1)
    return rate * np.log(weight) + np.log(moves)


def log_evidence(meeting, t, state):
    total = 0.0
    for k, target in enumerate(state):
        mean = (0.7, 0.5) * meeting.direction.sel(candidate=target).values[k]
        focused = norm.logpdf(POSE[t, k], mean, (20, 15)).sum()
        total += 0.5 * (-np.log(180 * 90) if target == "unfocused" else focused)
    return total


def enumerate_model(meeting, shared, normalise, frames=4):
    """Every path of joint states, with its log P(path, observations)."""
    rate = 1.0 if normalise == "step" else 0.2
    steps = np.array(
        [
            [[log_prior(t, t and a, b, shared, rate) for b in STATES] for a in STATES]
            for t in range(frames)
        ]
    )
    if normalise == "step":
        steps -= logsumexp(steps, axis=2, keepdims=True)
    evidence = np.array([[log_evidence(meeting, t, s) for s in STATES] for t in range(frames)])
    paths = np.array(list(np.ndindex(*(len(STATES),) * frames)))
    prior = steps[np.arange(frames), np.roll(paths, 1, axis=1), paths].sum(1)
    scores = prior - logsumexp(prior) + evidence[np.arange(frames), paths].sum(1)
    return np.array(STATES)[paths], scores


def probabilities(paths, scores):
    return np.tensordot(softmax(scores), paths[..., None] == np.array(SCENE.candidates), 1)


@pytest.mark.parametrize("normalise", ["step", "graph"])
@pytest.mark.parametrize("shared", [True, False])
def test_the_iohmm_agrees_with_its_equations(meeting, shared, normalise):
    model = foa.Model(HEAD, *PRIORS, *[SHARED] * shared, normalise=normalise)
    adapted = model.adapt(meeting, iterations=0)
    paths, scores = enumerate_model(meeting, shared, normalise)

    focus = adapted.decode()
    assert focus.method == ("exact joint" if shared else "independent chains")
    assert np.array_equal(focus.target, paths[scores.argmax()])
    assert np.allclose(focus.probability, probabilities(paths, scores), atol=1e-5)
    assert adapted.log_likelihood() == pytest.approx(logsumexp(scores), abs=1e-4)
    for index in (0, 1, 500, 777, len(paths) - 1):
        labelling = focus.target.copy(data=paths[index])
        assert adapted.score(labelling) == pytest.approx(scores[index], abs=1e-4)
    first_only = scores[(paths[:, 0] == focus.target.values[0]).all(1)]
    assert adapted.score(focus.isel(time=[0])) == pytest.approx(logsumexp(first_only), abs=1e-4)

    filtered = adapted.filter().probability
    for t in range(4):
        past = probabilities(*enumerate_model(meeting, shared, normalise, frames=t + 1))
        assert np.allclose(filtered[t], past[-1], atol=1e-5)

    samples = adapted.sample(500, seed=0)
    seen = (samples == xr.DataArray(SCENE.candidates, dims="candidate")).mean("sample")
    assert np.allclose(seen, focus.probability, atol=0.08)


class RestlessInSpeech(foa.Transition):
    def features(self, meeting):
        return meeting.speaking.values.any(1)

    def log_potential(self, speech, room):
        return jnp.where(jnp.eye(len(room.roles)) == speech, -jnp.inf, 0.0)


class SameInSpeech(foa.Pairwise):
    def features(self, meeting):
        return meeting.speaking.values.any(1)

    def log_potential(self, speech, room):
        return 50.0 * speech * jnp.eye(len(room.roles))


def test_transitions_and_joint_terms_follow_their_inputs(meeting):
    meeting = meeting.assign(present=meeting.present | True)
    moves = foa.Model(RestlessInSpeech()).adapt(meeting).sample(20).values
    assert np.array_equal((moves[:, 1:] != moves[:, :-1]).all((0, 2)), [True, True, False])
    assert np.array_equal(moves[:, 3], moves[:, 2])
    pairs = foa.Model(SameInSpeech()).adapt(meeting).sample(20).values
    assert np.array_equal((pairs[..., 0] == pairs[..., 1]).all(0), [False, True, True, False])
