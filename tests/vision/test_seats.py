import numpy as np
import pytest
from studio import film, room, seconds

from foa_pgm.vision.front_end import FrontEnd
from foa_pgm.vision.lens import Lens
from foa_pgm.vision.seats import find_seats
from foa_pgm.vision.tracks import track_faces
from foa_pgm.vision.video import Video

pytestmark = pytest.mark.usefixtures("yunet")


def seated(path, projection="perspective"):
    video = Video(path)
    lens = Lens(video.width, video.height, projection)
    sightings = track_faces(
        video, lens, path.parent / "cache", 10, FrontEnd.load(None, None)
    ).sightings
    return sightings, find_seats(sightings, 10)


def test_identity_holds_through_absence_leaning_posters_and_a_passer_by(tmp_path):
    def draw(time):
        faces = [(330, 60, 50, False), (140 + 70 * np.clip(time - 18, 0, 1), 200, 56, True)]
        faces += [(480, 200, 56, True)] * (not 9 < time < 22)
        faces += [(130 * (time - 2), 195, 70, True)] * bool(2 < time < 7)
        return room(faces, time)

    sightings, seating = seated(film(tmp_path / "a.mp4", draw, seconds(26)))
    left, right = (sightings[seat.rows] for seat in seating.seats)
    assert [round(box[0], -1) for box in seating.printed] == [330]
    assert left["box"][:, 0].max() < 240 < 450 < right["box"][:, 0].min()
    assert len(left) > 225
    assert (right["time"] < 9).sum() > 70
    assert (right["time"] > 22).sum() > 25
    assert not ((right["time"] > 9) & (right["time"] < 22)).any()


def test_a_face_on_a_panoramas_seam_is_one_person(tmp_path):
    def draw(time):
        faces = [(400 + 10 * np.sin(time), 200, 50, True), (100, 200, 50, True)]
        return np.roll(room(faces, time, (800, 400)), 400, axis=1)

    _, seating = seated(film(tmp_path / "a.mp4", draw, seconds(6)), "equirectangular")
    assert [len(seat.rows) for seat in seating.seats] == [60, 60]
