import cv2
import numpy as np
import pytest
from studio import film, room, seconds

import foa_pgm as foa

WORDS = ["budget", "design", "market", "remote", "button", "battery", "colour", "price"]


def slide(number):
    image, random = np.full((360, 640, 3), 240, np.uint8), np.random.default_rng(number)
    image[:50] = (120, 60, 20)
    for line in range(3):
        text = " ".join(random.choice(WORDS, 3))
        cv2.putText(image, text, (30, 100 + 40 * line), 0, 0.7, (30, 30, 30), 1)
    return image


def talk(time):
    """Changes at 4 and 16.5 s and a fade at 24 s, among things that are not changes."""
    image = slide(int(time >= 4) + int(time >= 16.5))
    share = float(np.clip((time - 24) / 0.5, 0, 1))
    image = cv2.addWeighted(image, 1 - share, slide(9), share, 0)
    x, y = np.random.default_rng(int(time / 2.5)).integers(60, 300, 2)
    image[y : y + 9, x : x + 6] = 0
    if time >= 4:
        playing = np.clip(time, 13, 21)
        image[200:340, 400:620] = np.roll(room(size=(220, 140)), round(playing * 90), axis=1)
    walked = 120 * (np.clip(time, 6, 8.5) - 6) + 160 * (np.clip(time, 10.5, 13) - 10.5) - 50
    return cv2.ellipse(image, ((walked, 300), (90, 380), 0), (70, 50, 50), -1)


def test_a_cursor_a_video_and_a_presenter_are_not_changes(tmp_path):
    changes = foa.slide_changes(film(tmp_path / "a.mp4", talk, seconds(28)))
    assert changes["time"].tolist() == pytest.approx([4, 16.5, 24.2], abs=0.35)


def test_a_marked_region_of_the_picture(tmp_path):
    def draw(time):
        image = room(seed=int(time / 3))
        image[20:200, 300:620] = cv2.resize(slide(int(time >= 4.5)), (320, 180), interpolation=3)
        return image

    path = film(tmp_path / "a.mp4", draw, seconds(9))
    assert foa.slide_changes(path, (300, 20, 320, 180))["time"].tolist() == [4.5]
    with pytest.raises(foa.InputError, match="640 × 360"):
        foa.slide_changes(path, (400, 20, 320, 180))


def test_a_recorder_that_writes_frames_only_on_changes(tmp_path):
    path = film(tmp_path / "a.mkv", lambda t: slide(int(min(t, 60))), [0, 25, 60, 70])
    assert foa.slide_changes(path)["time"].tolist() == [25, 60]
