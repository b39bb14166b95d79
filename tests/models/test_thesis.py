import numpy as np
import pandas as pd
import pytest

import foa_pgm as foa

ROUND = foa.Scene(layout={"shape": "round_table", "people": 4})
# From P1's seat: right, straight ahead, left.
PARTNERS = np.array(["P2", "P3", "P4"])


def spans(targets, person, seconds):
    start = np.arange(len(targets)) * seconds
    return pd.DataFrame(
        {"start": start, "end": start + seconds, "person": person, "target": targets}
    )


def seated(pan, **more):
    """A meeting in which everyone has P1's pans, at 5 Hz."""
    rows = pd.MultiIndex.from_product(
        [np.arange(len(pan)) / 5, ROUND.people], names=["time", "person"]
    )
    return foa.make_meeting(ROUND, rows.to_frame(index=False).assign(pan=np.repeat(pan, 4)), **more)


@pytest.fixture(scope="module")
def looks():
    random = np.random.default_rng(0)
    target = random.choice(3, 3000, p=[0.2, 0.5, 0.3])
    return target, random.normal(np.array([-10, 15, 45])[target], np.array([4, 6, 8])[target])


def test_the_mixture_finds_components_and_seats_them_in_order(looks):
    target, pan = looks
    weight, mean, spread = foa.PanMixture().components(pan, 3)
    assert weight == pytest.approx([0.2, 0.5, 0.3], abs=0.03)
    assert mean == pytest.approx([-10, 15, 45], abs=0.7)
    assert spread == pytest.approx([4, 6, 8], abs=0.5)
    focus = foa.load_model("mixture").decode(seated(pan))
    assert np.mean(focus.target.sel(person="P1").values == PARTNERS[target]) > 0.97


def test_both_stopping_rules(looks):
    def means(**settings):
        return foa.PanMixture(**settings).components(looks[1], 3)[1]

    assert np.array_equal(means(separation=40), means(iterations=0))
    assert not np.allclose(means(iterations=1), means(iterations=0))
    assert not np.allclose(means(iterations=1), means())


def test_the_mixture_survives_constant_and_missing_pan():
    focus = foa.load_model("mixture").decode(seated([5.0, 5.0, np.nan]))
    assert np.allclose(focus.probability.sum("candidate"), 1)


def test_the_upper_limit_learns_what_no_mixture_could(looks):
    target, pan = looks
    swapped = PARTNERS[::-1][target]
    meeting = seated(pan, labels=spans(swapped, "P1", 0.2))
    assert foa.score(foa.load_model("mixture-limit").decode(meeting), meeting).accuracy > 0.96
    with pytest.raises(foa.InputError, match="has no label"):
        foa.load_model("mixture-limit").decode(meeting.drop_vars("label"))


def talk(seed, delay):
    """P1 looks at whoever spoke `delay` turns ago, or else at the table."""
    random = np.random.default_rng(seed)
    speakers = random.choice(PARTNERS, 300)
    speech = spans(speakers, "", 2).rename(columns={"target": "speaker"})
    labels = np.where(random.random(300) < 0.4, "table", np.roll(speakers, delay))
    return seated(random.normal(0, 20, 3000), speech=speech, labels=spans(labels, "P1", 2))


def on_people(model, meeting):
    return foa.score(model.decode(meeting), meeting).by_target["recall"][PARTNERS].mean()


def test_speech_now_and_its_history():
    now = foa.Model(foa.SpeakerNow())
    assert on_people(now.fit(talk(0, 0)), talk(1, 0)) > 0.99
    assert on_people(now.fit(talk(0, 2)), talk(1, 2)) < 0.5
    assert on_people(foa.Model(foa.SpeakerHistory()).fit(talk(0, 2)), talk(1, 2)) > 0.95
    with pytest.raises(foa.InputError, match="has no speaking"):
        now.decode(talk(0, 0).drop_vars("speaking"))


def test_fusion_is_the_weighted_sum_and_the_graph_is_the_product():
    def probability(name):
        return foa.load_model(name).decode(meeting).probability.values

    meeting, fusion = talk(0, 0), foa.load_model("fusion")
    sound = foa.SpeakerHistory(network=fusion["WeightedSum"].network)
    pose, heard = probability("mixture"), foa.Model(sound).decode(meeting).probability.values
    assert np.allclose(probability("fusion"), 0.4 * pose + 0.6 * heard, atol=1e-4)
    product = foa.Model(foa.PanMixture(), sound).decode(meeting).probability
    assert np.allclose(product, pose * heard / (pose * heard).sum(-1, keepdims=True), atol=1e-4)


def test_head_share_and_labels_from_gaze():
    target = np.random.default_rng(0).integers(3, size=50).repeat(5)
    gaze = np.array([-50.0, 4, 40])[target]
    meeting = foa.resample(seated(gaze * np.where(np.arange(250) < 200, 0.7, -0.1)), 0.2)
    meeting["gaze_pan"] = (meeting.pan * 0 + gaze[:, None]).where(meeting.time >= 10)
    assert foa.head_share(meeting).loc["P1"].tolist() == pytest.approx([0.2, 0.75, 0.7], abs=1e-3)
    labels = foa.labels_from_gaze(meeting).query("person == 'P1'")
    assert labels.start.min() == 10
    assert foa.score(spans(PARTNERS[target], "P1", 0.2), labels).accuracy == pytest.approx(1)
