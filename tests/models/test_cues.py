"""One set of cues, seen through the offline window and the live one."""

from operator import itemgetter

import jax
import numpy as np
import pytest

import foa_pgm as foa
from foa_pgm.models.factors.cues.frame import advance, frames_of
from foa_pgm.models.factors.cues.head import Heads, away
from foa_pgm.models.factors.cues.inputs import input_names, inputs
from foa_pgm.models.factors.cues.of_calibration import Calibrations
from foa_pgm.models.factors.cues.signals import Signals
from foa_pgm.models.factors.cues.windows import RecentWindow, WholeWindow
from foa_pgm.models.factors.meeting_arrays import MeetingArrays

STEP = 0.2


def scanned(one, frames):
    blank = jax.eval_shape(one, {}, jax.tree.map(itemgetter(0), frames))[0]
    return np.asarray(jax.lax.scan(one, jax.tree.map(jax.numpy.zeros_like, blank), frames)[1])


def live_inputs(signals):
    every = scanned(lambda m, frame: advance(m, frame, [], STEP), frames_of(signals, STEP, 5))
    return dict(zip(input_names(1), np.moveaxis(every, -1, 0), strict=True))


def live_means(values, span, ahead=5):
    def one(memory, frames):
        window = RecentWindow(memory, np.arange(6) <= ahead, STEP)
        means = window.means(frames)(*span)
        return window.after, means[0]

    return scanned(one, np.lib.stride_tricks.sliding_window_view(values, 6))


@pytest.fixture(scope="module")
def signals(meeting):
    return Signals.of(MeetingArrays.of(foa.resample(meeting, STEP).isel(time=slice(200))))


@pytest.fixture(scope="module")
def live(signals):
    return live_inputs(signals)


@pytest.mark.parametrize(
    ("span", "ahead", "reached"),
    [
        ((0, 0), 0, (0, 0)),
        ((-1.4, -0.6), 0, (-1.4, -0.6)),
        ((-1, 1), 5, (-1, 1)),
        ((-1, 1), 2, (-1, 0.4)),
        ((0.4, 10), 5, (0.4, 1)),
    ],
)
def test_a_short_span_is_exact_as_far_as_the_window_reaches(span, ahead, reached):
    values = np.random.default_rng(0).random(40, "f4")
    expected = WholeWindow(STEP, 40).means(values)(*reached)[:-5]
    np.testing.assert_allclose(live_means(values, span, ahead), expected, atol=1e-4)


def test_a_long_span_fades():
    means = live_means((np.arange(1000) < 500).astype("f4"), (-10, 0))
    np.testing.assert_allclose(means[[499, 524, 990]], [1, np.exp(-1), 0], atol=1e-3)


def test_live_inputs_within_reach_are_the_offline_ones(signals, live):
    window = WholeWindow(STEP, 200)
    heads = Heads(window, signals, away(window, signals), slice(None))
    offline = {one.name: one.values for one in inputs(Calibrations(heads), [])}
    for name in (
        "target is table",
        "target pan",
        "self speaks -1..-0.2 s",
        "target speaks 0.2..1 s",
        "others speak now",
        "seen -1.4..-0.2 s",
        "head speed -0.4..0.4 s",
    ):
        expected = np.broadcast_to(offline[name], signals.allowed.shape)
        assert expected.std() > 0, name
        np.testing.assert_allclose(live[name][:-5], expected[:-5], atol=1e-4, err_msg=name)


def test_live_inputs_ignore_labels_padding_and_all_beyond_a_second(signals, live):
    later = (np.arange(200) >= 100).astype("f4")
    other = signals._replace(
        pose=signals.pose + 30 * later[:, None, None] * signals.seen,
        angles=signals.angles + 30 * later[:, None, None, None] * signals.measured,
        speech=np.maximum(signals.speech, later[:, None]),
        label=0 * signals.label,
    )
    people, candidates = signals.own.shape
    changed = live_inputs(other.padded(people + 1, candidates + 2))
    for name, values in changed.items():
        unpadded = values[:95, :people, :candidates]
        np.testing.assert_allclose(unpadded, live[name][:95], atol=2e-3, err_msg=name)
    assert changed["target speaks 0.2..1 s"][95].max() > 0
    assert not np.allclose(
        changed["guess 1 head pan"][120, 0, 0], live["guess 1 head pan"][120, 0, 0]
    )


def test_the_shipped_networks_name_todays_inputs():
    offline, live = foa.load_model("default")["Cues"], foa.load_model("live")["RecentCues"]
    assert [network.names for network in offline.networks] == [input_names(1), input_names(2)]
    assert live.networks == offline.networks


def test_inputs_are_matched_by_name(meeting):
    cues, frames = foa.load_model("default")["Cues"], foa.resample(meeting, STEP)
    shuffled = cues.replace(networks=[n.for_inputs(n.names[::-1]) for n in cues.networks])
    assert shuffled.networks[0].values != cues.networks[0].values
    np.testing.assert_array_equal(shuffled.features(frames), cues.features(frames))
    unknown = cues.replace(networks=[n.for_inputs([*n.names, "smell"]) for n in cues.networks])
    with pytest.raises(foa.InputError, match="trained on 'smell'"):
        unknown.features(frames)


def test_a_name_given_twice_is_refused(tmp_path):
    foa.save_model(foa.load_model("default"), path := tmp_path / "model.yaml")
    path.write_text(path.read_text().replace("target is table", "target is person", 1))
    with pytest.raises(foa.InputError, match="a name of its own"):
        foa.load_model(path)


def test_a_hidden_kind_of_cue_does_not_reach_the_networks(meeting):
    cues, frames = foa.load_model("default")["Cues"], foa.resample(meeting, STEP)
    both = frames, frames.drop_vars("since_slide")
    assert not np.array_equal(*map(cues.features, both))
    assert np.array_equal(*map(cues.replace(without=["slides"]).features, both))


@pytest.mark.long
@pytest.mark.parametrize("step", [0.2, 0.5])
def test_live_cues_train_from_nothing_at_any_step(scene, truth, meeting, step):
    untrained = foa.Model(foa.RecentCues(passes=1, rehearsals=6), step=step)
    fitted = untrained.fit(foa.simulate(scene, 300, seed=5, model=truth).meeting())
    assert foa.score(fitted.decode(meeting), meeting).accuracy > 0.7
