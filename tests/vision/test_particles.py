import numpy as np
from scipy.special import logsumexp
from studio import room, seconds

from foa_pgm.vision.detectors import load_detector
from foa_pgm.vision.lens import Lens
from foa_pgm.vision.pose import load_estimator, particles, texture
from foa_pgm.vision.video import Frame


def test_with_a_fixed_location_it_is_the_exact_forward_recursion():
    random, count = np.random.default_rng(0), len(particles.POSES)
    exemplars = [random.normal(0, 0.1, (texture.FEATURES, count)), random.normal(size=count)]
    moves, still = particles.pose_transition(0.1), np.zeros((16, 5), "f4")
    swarm = particles.Particles(still, np.full((16, count), 1 / count))
    exact = np.full(count, -np.log(count))
    for channels in random.normal(size=(12, 48, 48, 10)):
        result = particles.step(swarm, exemplars, channels, moves, still, 0.5)
        swarm = result.particles
        likelihood = np.array(texture.sampled(channels, still))[0] @ exemplars[0] + exemplars[1]
        exact = logsumexp(exact[:, None] + np.log(moves), axis=0) + likelihood
        np.testing.assert_allclose(result.evidence, logsumexp(exact), atol=1e-3)
        exact -= logsumexp(exact)
        np.testing.assert_allclose(result.posterior, np.exp(exact), atol=1e-4)
    assert count == 93


def test_it_follows_a_head_between_detections_and_recovers_after_losing_it(yunet, monkeypatch):
    detector, swarm, lens = load_detector(), load_estimator("rbpf"), Lens(640, 360)
    asked, find = [], detector.in_views
    monkeypatch.setattr(detector, "in_views", lambda views: asked.append(1) or find(views))
    box, misses, found = np.array([[200.0, 180, 60]]), [], []
    for time in seconds(6):
        x, hidden = 200 + 40 * min(time, 3), 3 <= time < 4.5
        image = room([(x, 180, 60, True)] * (not hidden), time)
        box, _, (score,) = swarm.look(detector, Frame(time, image), lens, box, np.zeros(1))
        misses.append(abs(box[0, 0] - x))
        found.append(score > 0)
        if len(found) == 30:
            assert len(asked) <= 4
    assert all(found[:30])
    assert not any(found[31:45])
    assert all(found[46:])
    assert max(misses[:30] + misses[46:]) < 10
