import cv2
import numpy as np
import pytest
from studio import film, portrait, room, seconds

import foa_pgm as foa
from foa_pgm.vision.detectors import load_detector
from foa_pgm.vision.lens import Lens
from foa_pgm.vision.seats import find_seats
from foa_pgm.vision.sightings import SIGHTING, with_bearings
from foa_pgm.vision.skin_colour import SkinColour, cheeks
from foa_pgm.vision.weights import NoWeights


def pair(time):
    image = room([(160, 150, 64, True), (470, 150, 64, True), (320, 70, 50, False)], time)
    colour = portrait()[240, 230].tolist()
    return cv2.ellipse(image, ((160 + 8 * np.sin(3 * time), 290), (60, 40), 0), colour, -1)


def test_without_weights_or_network_it_takes_over_and_says_so(hub, tmp_path):
    with pytest.warns(foa.FoaWarning, match="using the built-in"):
        tracked = foa.track(film(tmp_path / "a.mp4", pair, seconds(4)), tmp_path / "out")
    assert tracked.record.made_by.startswith("detector skin, estimator cnn")
    boxes = np.array([seat.box for seat in tracked.cameras["main"].seats.values()])
    assert boxes[:, :2] == pytest.approx(np.array([[160, 150], [470, 150]]), abs=15)
    with pytest.raises(NoWeights):
        load_detector("yunet")


def test_with_no_stable_faces_it_says_how_to_get_yunet(tmp_path):
    path = film(tmp_path / "a.mp4", lambda t: room() // 8, seconds(2))
    with pytest.raises(foa.InputError, match="FOA_DETECTOR_MODEL"):
        foa.track(path, tmp_path / "out", foa.Settings(detector="skin"))


def test_the_colour_model_ignores_brightness_and_adapts_to_the_light():
    face = cheeks(portrait(), np.array([265, 215, 230]))
    assert SkinColour.of(face // 2).mean == pytest.approx(SkinColour.of(face).mean, abs=0.005)

    detector, bluish = load_detector("skin"), (portrait() * [1, 0.9, 0.7]).astype(np.uint8)
    view = cv2.resize(bluish[:445, 35:495], (96, 96), interpolation=cv2.INTER_AREA)
    own = SkinColour.of(view[40:56, 40:56].reshape(-1, 3)).mean
    before = np.linalg.norm(detector.colour.mean - own)
    for _ in range(40):
        detector.in_views([view])
    assert np.linalg.norm(detector.colour.mean - own) < 0.6 * before


def test_of_one_persons_regions_the_uppermost_is_the_face():
    sightings = np.zeros((30, 3), SIGHTING)
    sightings["time"], sightings["track"], sightings["change"] = seconds(3)[:, None], [0, 1, 2], 1
    sightings["score"] = 1
    sightings["box"] = [(100, 100, 50), (120, 220, 40), (400, 220, 50)]
    seats = find_seats(with_bearings(sightings.ravel(), Lens(640, 360)), 10, hands=True).seats
    assert [seat.box[0] for seat in seats] == [100, 400]
