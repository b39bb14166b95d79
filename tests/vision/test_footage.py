import cv2
import numpy as np
import pytest
from studio import room, seconds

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


def cuts(draw):
    return footage.cuts(seconds(4), [footage.thumbnail(draw(t)) for t in seconds(4)]).tolist()


def test_only_a_new_view_is_a_cut():
    def passing(time):
        image = room()
        image[:, max(0, round(2500 * (time - 2.1))) : max(0, round(2500 * (time - 1.8)))] = 60
        return image

    assert cuts(lambda t: room(seed=int(t >= 2))) == [2]
    assert cuts(lambda t: room() // (1 + int(t >= 2))) == []
    assert cuts(passing) == []


def test_a_panorama_is_told_from_a_wide_picture():
    whole = room(size=(800, 400))
    assert footage.is_panorama(whole)
    assert not footage.is_panorama(whole[:240, :480])
