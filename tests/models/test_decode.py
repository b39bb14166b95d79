import json

import numpy as np
import pandas as pd
import pytest

import foa_pgm as foa


def accuracy(model, meeting, **options):
    return foa.score(model.decode(meeting, **options), meeting).accuracy


def test_a_simulated_meeting_is_recovered(truth, meeting):
    focus = truth.decode(meeting)
    assert foa.score(focus, meeting).accuracy > 0.9
    assert np.allclose(focus.probability.sum("candidate"), 1, atol=1e-5)
    assert not focus.probability.sel(person="P1", candidate="P1").any()
    assert json.loads(focus.model) == truth.to_dict()


def test_the_input_rate_changes_neither_shares_nor_glances(scene, truth):
    """One smooth head movement, sampled at three rates."""
    pose = foa.simulate(scene, 100, seed=2, model=truth, rate=50).pose
    angles = pose.groupby("person")[["pan", "tilt"]]
    pose[["pan", "tilt"]] = angles.transform(lambda a: a.rolling(25, 1, center=True).mean())
    results = []
    for every in (2, 5, 10):
        # Every turn is centred on a frame's edge, so a sample there would always catch it halfway.
        thinned = pose[np.round(pose.time * 50) % every == every // 2]
        looks = foa.glances(truth.decode(foa.make_meeting(scene, thinned)))
        seconds = looks.end - looks.start
        results.append((seconds.groupby(looks.target).sum() / 300, seconds.mean()))
    for shares, length in results[1:]:
        assert (shares - results[0][0]).abs().max() < 0.02
        assert length == pytest.approx(results[0][1], rel=0.08)


@pytest.mark.filterwarnings("ignore:.*drifted")
def test_labels_count_only_when_clamped(truth, meeting):
    wrong = meeting.label.where(meeting.time >= 10, "screen").where(meeting.time < 10, "")
    relabelled = meeting.assign(label=wrong)
    assert truth.decode(relabelled).target.equals(truth.decode(meeting).target)
    start = truth.decode(relabelled, clamp=True).sel(time=slice(0, 9.9))
    assert (start.target == "screen").all()
    assert np.allclose(start.probability.sel(candidate="screen"), 1)


def test_adaptation_finds_a_camera_offset_without_labels(truth, meeting):
    turned = meeting.assign(pan=meeting.pan + 20 * (meeting.person == "P2"))
    focus = truth.decode(turned)
    assert focus.HeadPose_offset.sel(angle="pan").values == pytest.approx([0, 20, 0], abs=1.5)
    assert foa.score(focus, meeting).accuracy > accuracy(truth, turned, adapt=False) + 0.1


def test_drift_from_the_scene_is_reported(truth, meeting):
    turned = meeting.assign(pan=meeting.pan + 60 * (meeting.person == "P2"))
    with pytest.warns(foa.FoaWarning, match=r"offset \(P2, pan\) drifted"):
        truth.decode(turned, clamp=True)


def test_pan_alone_equals_a_missing_tilt(truth, meeting):
    focus = truth.decode(meeting.drop_vars("tilt"))
    assert focus.probability.equals(
        truth.decode(meeting.assign(tilt=meeting.tilt * np.nan)).probability
    )
    assert foa.score(focus, meeting).accuracy > 0.6


def test_missing_pose_adds_no_evidence(meeting):
    gap = (meeting.time >= 20) & (meeting.time < 30)
    model = foa.Model(foa.HeadPose())
    missing = meeting.assign(pan=meeting.pan.where(~gap), tilt=meeting.tilt.where(~gap))
    doubted = meeting.assign(confidence=meeting.pan * 0 + ~gap)
    focus = model.decode(missing)
    assert np.allclose(focus.probability.sel(time=slice(20, 29.9), candidate="table"), 1 / 5)
    assert np.allclose(focus.probability, model.decode(doubted).probability, atol=1e-4)


def test_ready_made_likelihoods(scene):
    table = pd.MultiIndex.from_product([[0, 0.2], scene.people], names=["time", "person"])
    table = table.to_frame(index=False).assign(P1=1, P2=1, P3=1, table=0, screen=5, unfocused=2)
    table.loc[5, scene.candidates] = np.nan
    meeting = foa.make_meeting(scene, likelihoods=table)
    probability = foa.Model(foa.Likelihoods()).decode(meeting).probability
    assert probability[0, 0].values == pytest.approx(np.array([0, 1, 1, 0, 5, 2]) / 9)
    assert probability[1, 2].values == pytest.approx([0.2, 0.2, 0, 0.2, 0.2, 0.2])
    assert (foa.load_model("iohmm").decode(meeting).target == "screen").all()
    with pytest.raises(foa.InputError, match="no pan"):
        foa.Model(foa.HeadPose()).decode(meeting)
    with pytest.raises(foa.InputError, match="not a log"):
        foa.make_meeting(scene, likelihoods=table.assign(P1=-3))


def test_one_frame(truth, meeting):
    focus = truth.decode(meeting.isel(time=[0]))
    assert np.allclose(focus.probability.sum("candidate"), [[1, 1, 1]])
    assert (foa.glances(focus).end == 0.04).all()


def test_nobody_looks_at_or_from_an_absent_person(scene, truth, simulation):
    away = scene.model_dump()
    away["participants"]["P3"]["present"] = [0, 50]
    meeting = foa.make_meeting(foa.Scene(**away), simulation.pose, labels=simulation.labels)
    focus = truth.decode(meeting)
    looks = foa.glances(focus)
    assert looks.query("person == 'P3' or target == 'P3'").end.max() == 50
    with pytest.raises(foa.InputError, match=r"at [5-9]\d.* s nothing is left"):
        truth.decode(meeting, clamp=True)


def test_names_and_order_change_nothing(truth, meeting):
    reordered = meeting.isel(person=[2, 0, 1], candidate=slice(None, None, -1))
    one, other = (truth.decode(m).probability for m in (meeting, reordered))
    assert np.allclose(other.reindex_like(one), one, atol=5e-3)


def test_an_untrained_role_is_reported_and_treated_as_an_object(meeting):
    model = foa.load_model("iohmm")

    def as_role(role):
        return meeting.assign(role=meeting.role.where(meeting.role != "table", role))

    with pytest.warns(foa.FoaWarning, match="not trained on the role desk"):
        focus = model.decode(as_role("desk"))
    assert focus.probability.equals(model.decode(as_role("object")).probability)


def test_a_large_group_is_refused_exactly_but_decodes_separately():
    scene = foa.Scene(layout={"shape": "round_table", "people": 14})
    separate = foa.load_model("iohmm").without("SharedFocus")
    meeting = foa.simulate(scene, 10, model=separate).meeting()
    with pytest.raises(foa.InputError, match=r"GiB.*--without SharedFocus"):
        foa.load_model("iohmm").decode(meeting, method="exact")
    assert separate.decode(meeting).method == "independent chains"


@pytest.mark.parametrize("without", [(), ("SharedFocus",)])
@pytest.mark.long
def test_a_batch_gives_each_meetings_own_answer(truth, meeting, without):
    model = truth.without(*without)
    meetings = [meeting, meeting.isel(person=[0, 1]), meeting.isel(time=slice(700, None))]
    expected = [model.decode(one) for one in meetings]
    for ours, own in zip(model.decode_many(meetings), expected, strict=True):
        assert ours.target.equals(own.target)
        np.testing.assert_allclose(ours.probability, own.probability, atol=1e-3)


def test_a_misspelt_variable_is_reported(meeting):
    class Misspelt(foa.Unary):
        observes = ("speeking",)

        def log_potential(self, x, room):
            return 0.0

    with pytest.warns(foa.FoaWarning, match="Misspelt adds nothing; did you mean 'speaking'"):
        foa.Model(foa.HeadPose(), Misspelt()).adapt(meeting, iterations=0)


def test_a_factor_of_no_kind_is_refused():
    class Vague(foa.Factor):
        def log_potential(self, x, room):
            return 0.0

    with pytest.raises(foa.InputError, match="Vague must subclass a kind"):
        foa.Model(foa.HeadPose(), Vague())


def test_a_solver_that_does_not_fit_is_refused(truth, meeting):
    with pytest.raises(foa.InputError, match="SharedFocus ties people together"):
        truth.decode(meeting, method=foa.inference.Independent())
    with pytest.raises(foa.InputError, match="auto, exact, approximate or a solver"):
        truth.decode(meeting, method="viterbi")


@pytest.mark.parametrize("name", ["default", "iohmm"])
def test_alone_nothing_of_the_others_or_the_context_counts(meeting, name):
    short = meeting.sel(time=slice(0, 30))
    changed = short.assign(pan=short.pan.where(short.person == "P1", -short.pan / 2))
    changed = changed.assign(speaking=1 - short.speaking, since_slide=short.since_slide * 0)
    one, other = (foa.load_model(name).decode_alone(m).probability for m in (short, changed))
    assert one.sel(person="P1").equals(other.sel(person="P1")) and not one.equals(other)
