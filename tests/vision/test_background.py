import cv2
import numpy as np
import pytest
from studio import SIZE, room, seconds

from foa_pgm.vision.background import Background, moved, sketch
from foa_pgm.vision.cuts import Cuts
from foa_pgm.vision.lens import Lens

MIDDLE = np.array([320.0, 180])


def watched(draw, faces=lambda time: []):
    """Where the picture's middle was at the start, at each time, and the cuts."""
    background, cuts, middles = Background(Lens(*SIZE)), Cuts(), []
    for time in seconds(6):
        edges = sketch(draw(time))
        background.follow(time, edges)
        background.renew(time, edges, np.reshape(faces(time), (-1, 3)))
        cuts.see(time, edges, background.to_start)
        middles.append(moved(MIDDLE, background.motion))
    cuts.finish()
    return np.array(middles), cuts.times


def view(x=0.0, y=0.0, seed=0):
    wide = room(size=(1600, 440), seed=seed, furnished=True)
    return cv2.getRectSubPix(wide, SIZE, (400.0 + x, 220.0 + y))


@pytest.mark.parametrize(
    "shift",
    [
        lambda t: (6 * np.sin(17 * t), 6 * np.sin(29 * t)),
        lambda t: (1.5 * t, -t),
        lambda t: (130 * t, 0),
        lambda t: (150 * (t > 3), 20 * (t > 3)),
    ],
    ids=["tremble", "drift", "pan", "knock"],
)
def test_a_camera_that_moves_is_followed_and_is_no_cut(shift):
    middles, cuts = watched(lambda time: view(*shift(time)))
    assert np.abs(middles - MIDDLE - [shift(time) for time in seconds(6)]).max() < 3
    assert not cuts


def swaying(time):
    return [(320 + 110 * np.sin(4 * time), 170, 200)]


def passing(time):
    image = view()
    image[:, max(0, round(2500 * (time - 2.1))) : max(0, round(2500 * (time - 1.8)))] = 60
    return image


@pytest.mark.parametrize(
    "draw",
    [
        lambda t: view() // (1 + 2 * int(t >= 2)),
        lambda t: (255 * (view() / 255) ** (0.5 if t >= 2 else 1)).astype("u1"),
        lambda t: (view() * np.linspace(1 - 0.7 * (t >= 2), 1, 640)[:, None]).astype("u1"),
        lambda t: view() * (not 2 < t < 3),
        passing,
    ],
    ids=["darker", "gamma", "a lamp", "a blackout", "a passer-by"],
)
def test_light_and_passers_by_are_neither_motion_nor_cuts(draw):
    middles, cuts = watched(draw)
    assert np.abs(middles - MIDDLE).max() < 1 and not cuts


@pytest.mark.parametrize("furnished", [True, False])
def test_nor_is_someone_who_sways_close_to_the_lens(furnished):
    def draw(time):
        return room([(*swaying(time)[0], True, (40, 40, 160))], time, furnished=furnished)

    middles, cuts = watched(draw, swaying)
    assert np.abs(middles - MIDDLE).max() < 1 and not cuts


@pytest.mark.parametrize("time", [0.1, 3, 5.9])
def test_a_new_view_is_a_cut_at_any_time(time):
    assert watched(lambda t: view(seed=int(t >= time)))[1] == [time]
