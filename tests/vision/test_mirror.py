import cv2
import numpy as np
import pytest
from studio import film, room, seconds

import foa_pgm as foa
from foa_pgm.scene.geometry import angles_of, wrap
from foa_pgm.vision.mirror import Mirror

BEARINGS = [130, -20, 180]  # The last is on the panorama's seam.


def reflected(panorama, horizon, side, hanging=False):
    """By the law of reflection, off a paraboloid that is seen along its axis."""
    right, down = np.meshgrid(*[(np.arange(side) - (side - 1) / 2) / horizon] * 2)
    axis = -1 if hanging else 1
    normal = np.dstack([-down, -axis * right, np.full_like(right, axis)])
    ray = 2 * normal / (normal**2).sum(-1, keepdims=True) - [0, 0, axis]
    middle = np.array(panorama.shape[1::-1]) / 2 - 0.5
    places = middle - angles_of(ray) * panorama.shape[1] / 360
    return cv2.remap(panorama, places.astype("f4"), None, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP)


@pytest.mark.parametrize("hanging", [False, True])
def test_unwarping_gives_the_panorama_back(hanging):
    panorama = room(size=(1260, 420))
    unwarped = Mirror((299.5, 299.5), 200.5, hanging).unwarp(
        reflected(panorama, 200.5, 600, hanging)
    )
    assert cv2.absdiff(unwarped, panorama)[150:270].mean() < 2


def test_seats_come_from_the_mirror_even_on_its_seam(yunet, tmp_path):
    def draw(time):
        faces = [((90 - bearing) % 360 * 4 - 0.5, 290, 56, True) for bearing in BEARINGS]
        return reflected(np.roll(room(faces, time, (1440, 720)), 360, axis=1), 280, 560)

    video = film(tmp_path / "a.mp4", draw, seconds(3))
    tracked = foa.track(video, tmp_path / "out", foa.Settings(projection="parabolic"))
    seats = np.array([person.position for person in tracked.scene.participants.values()])
    misses = np.abs(wrap(angles_of(seats)[:, :1] - 90 - BEARINGS))
    assert misses.shape == (3, 3)
    assert misses.min(0).max() < 3
    assert tracked.pose["pan"].notna().all()
    assert foa.load_model().decode(foa.read_meeting(tmp_path / "out")).sizes["person"] == 3
