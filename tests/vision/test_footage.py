import cv2
import numpy as np
import pytest
from studio import room

from foa_pgm.vision import footage


def gallery(rows, gap, count):
    image, boxes = np.full((360, 640, 3), 25, np.uint8), []
    width, height = 300, 168
    for number in range(count):
        row, column = divmod(number, 2)
        alone = number == count - 1 and not column
        x = 20 + column * (width + gap) + alone * width // 2
        y = (96 if rows == 1 else 8) + row * (height + gap)
        image[y : y + height, x : x + width] = room([(150, 80, 50, 0)], 0, (width, height), number)
        boxes.append((x + 150, y + 80, 50))
    return cv2.imdecode(cv2.imencode(".jpg", image, [1, 70])[1], 1), np.array(boxes, float)


@pytest.mark.parametrize("gap", [0, 6])
@pytest.mark.parametrize(("rows", "count"), [(1, 2), (2, 3), (2, 4)])
def test_a_gallery_is_recognised(rows, gap, count):
    assert footage.is_gallery(*gallery(rows, gap, count))


def test_a_room_with_a_table_and_a_door_frame_is_not_a_gallery():
    faces = [(160, 150, 50, 0), (480, 150, 50, 0)]
    image = room(faces)
    image[:230, 236:244], image[230:] = 20, 180
    assert not footage.is_gallery(image, np.array(faces, float)[:, :3])


@pytest.mark.parametrize("part", [(320, 0, 320, 360), (420, 20, 200, 112)], ids=["half", "inset"])
def test_a_part_of_its_own_is_found_and_a_door_frame_is_none(part):
    x, y, width, height = part
    boxes = np.array([(100, 200, 50), (220, 200, 50), (x + width / 2, y + height / 2, 40)])
    image = room([(*box, 0) for box in boxes])
    image[:230, 276:284] = 20
    assert footage.part_of_its_own(image, boxes) is None
    image[y : y + height, x : x + width] = room([(width / 2, height / 2, 40, 0)], 0, part[2:], 1)
    assert footage.part_of_its_own(image, boxes) == part


def test_a_panorama_is_told_from_a_wide_picture():
    whole = room(size=(800, 400))
    assert footage.is_panorama(whole)
    assert not footage.is_panorama(whole[:240, :480])
