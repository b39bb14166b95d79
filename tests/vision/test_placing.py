"""Faces are made by projecting known heads, with geometry written apart from the package's."""

import numpy as np
import pytest

import foa_pgm as foa
from foa_pgm.scene.geometry import angles_of, sight_lines, wrap
from foa_pgm.scene.inferred import infer_scene
from foa_pgm.vision.lens import Lens
from foa_pgm.vision.placing import Viewpoint, sitters
from foa_pgm.vision.seats import Seat
from foa_pgm.vision.sightings import SIGHTING, with_bearings

WIDE = Lens(1281, 721, fov=90)  # Its focal length is 640.5 pixels.


def sighting(box, pan=0.0, tilt=0.0, lens=WIDE, motion=None):
    row = np.zeros(1, SIGHTING)
    row["box"], row["head"], row["gaze"] = box, (pan, tilt), np.nan
    return with_bearings(row, lens, motion)


def viewpoint(**camera):
    return Viewpoint.of(foa.Camera(video="a", position=(0, 0, 1), facing=90, **camera))


def head(view, *face):
    return angles_of(view.directions(sighting(*face), "head"))[0]


def test_zero_is_looking_into_the_lens_and_left_is_the_persons_own():
    assert head(viewpoint(), (640, 360, 60)) == pytest.approx([-90, 0], abs=0.1)
    assert head(viewpoint(), (640, 360, 60), 30, -15) == pytest.approx([-60, -15], abs=0.1)


def test_an_off_centre_face_is_seen_along_a_slanted_line():
    at_the_right_edge = (1280.5, 360, 60)
    assert head(viewpoint(), at_the_right_edge) == pytest.approx([-135, 0], abs=0.1)
    assert head(viewpoint(), at_the_right_edge, 45) == pytest.approx([-90, 0], abs=0.1)
    place = viewpoint().places(sighting((1280.5, 360, 0.2 * 640.5 / 2))["bearing"])
    assert place[0] == pytest.approx([2, 2, 1], abs=0.01)


def test_a_camera_that_looks_down_sees_level_heads_as_lowered():
    assert head(viewpoint(tilt=-15), (640, 360, 60), 0, -15) == pytest.approx([-90, 0], abs=0.1)


def test_a_mirrored_camera_gives_the_same_room():
    plain = head(viewpoint(), (900, 300, 60), 30, 10)
    assert head(viewpoint(mirrored=True), (380, 300, 60), -30, 10) == pytest.approx(plain, abs=0.1)


def test_a_panorama_runs_clockwise_from_its_middle():
    view, lens = viewpoint(), Lens(1440, 720, "equirectangular")
    box = np.array([719.5 + 360, 359.5, np.degrees(0.2) * 4])
    assert view.places(sighting(box, lens=lens)["bearing"])[0] == pytest.approx([1, 0, 1], abs=0.01)
    assert wrap(head(view, box, 30, 0, lens) - [-150, 0]) == pytest.approx([0, 0], abs=0.1)


def test_a_pose_stays_in_the_room_when_the_camera_rolls():
    """Upside down, the picture has the face opposite, and turned the other way."""
    half_turn = np.array([[-1, 0, 1280], [0, -1, 720], [0, 0, 1]])
    turned = head(viewpoint(), (380, 420, 60), -30, -10, WIDE, half_turn)
    assert turned == pytest.approx(head(viewpoint(), (900, 300, 60), 30, 10), abs=0.1)


def seats_at(places):
    boxes = [(640 + 640.5 * x / y, 360 - 640.5 * (z - 1) / y, 128.1 / y) for x, y, z in places]
    return [
        Seat(np.array([i]), np.array(box), sighting(box)["bearing"][0])
        for i, box in enumerate(boxes)
    ]


def test_an_inferred_scene_has_the_seats_and_a_table_below_them():
    places = np.array([[-1, 2, 1], [0, 2.5, 1], [1, 2, 1]])
    seats = seats_at(places)
    sightings = [sighting(seat.box) for seat in seats]
    camera = foa.Camera(video="a", position=(0, 0, 0), facing=0, fov=90)
    scene = infer_scene(sitters(seats, sightings, False), camera)
    found = np.array([person.position for person in scene.participants.values()])
    assert found == pytest.approx(places + np.array([0, 0, 0.2]), abs=0.02)
    direction, _ = sight_lines(scene, found)
    assert (direction[:, scene.candidates.index("table"), 1] < -15).all()


@pytest.mark.parametrize("look", [(30, -30), (-30, -45)])
def test_the_inferred_table_lies_where_the_eyes_look_down(look):
    (seat,) = seats_at([(0, 2, 1)])
    own = np.repeat(sighting(seat.box), 40)
    own["gaze"][:20] = look
    camera = foa.Camera(position=(0, 0, 0), facing=0, fov=90)
    scene = infer_scene(sitters([seat], [own], False), camera)
    direction, _ = sight_lines(scene, np.array([scene.participants["P1"].position]))
    assert direction[0, scene.candidates.index("table")] == pytest.approx(look, abs=5)


def test_a_slight_bow_in_profile_does_not_move_the_table():
    (seat,) = seats_at([(0, 2, 1)])
    own = np.repeat(sighting(seat.box), 40)
    camera = foa.Camera(position=(0, 0, 0), facing=0, fov=90)

    def table(tilt):
        own["head"][:10] = 70, tilt
        return infer_scene(sitters([seat], [own], False), camera).targets["table"]

    assert table(0) == table(-20) != table(-40)


def test_seats_keep_their_order_when_the_camera_is_declared_a_little_off():
    scene = foa.Scene(
        participants={
            n: {"position": [x, 2, 1], "facing": -90} for n, x in zip("abc", (-0.1, 0.4, 0.9))
        }
        | {"behind": {"position": [0, -2, 1], "facing": 90}}
    )
    seats = seats_at([(-0.5, 2, 1), (0, 2, 1), (0.5, 2, 1)])
    named = viewpoint().name_seats(seats, scene, scene.people)
    assert {name: seat.rows[0] for name, seat in named.items()} == {"a": 0, "b": 1, "c": 2}
