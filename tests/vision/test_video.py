import cv2
import numpy as np
import pytest
from studio import film, room, seconds

import foa_pgm as foa
from foa_pgm.vision.video import Video


def clock(time):
    return np.full((64, 96, 3), round(20 + 50 * time), np.uint8)


def shown_time(image):
    return (image.mean() - 17.5) / 50  # Coding takes off two or three levels.


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_frames_keep_their_true_times_at_a_variable_rate(tmp_path, name):
    times = np.concatenate([seconds(1, 50), 1 + seconds(1, 4), 3 + seconds(1, 25)])
    frames = list(Video(film(tmp_path / name, clock, times)).frames(10))
    assert [f.time for f in frames] == pytest.approx(
        [shown_time(f.image) for f in frames], abs=0.05
    )
    assert np.histogram([f.time for f in frames], [0, 0.99, 1.99, 2.99, 4])[0].tolist() == [
        10,
        4,
        0,
        10,
    ]


def test_starting_later_gives_the_same_frames(tmp_path):
    video = Video(film(tmp_path / "a.mp4", clock, seconds(4, 30)))
    whole, later = list(video.frames(10)), list(video.frames(10, start=2.5))
    assert [f.time for f in later] == [f.time for f in whole[25:]]
    assert all((a.image == b.image).all() for a, b in zip(later, whole[25:]))
    assert not video.damage


@pytest.mark.parametrize(("degrees", "flipped"), [(90, 0), (180, 0), (-90, 0), (0, 1), (90, 1)])
def test_rotation_metadata_is_applied(tmp_path, degrees, flipped):
    upright = room(size=(160, 96))
    stored = np.rot90(upright[:, ::-1] if flipped else upright, -degrees // 90)
    path = film(tmp_path / "a.mp4", lambda t: stored, seconds(1), rotation=degrees, flipped=flipped)
    assert cv2.absdiff(next(Video(path).frames()).image, upright).mean() < 6


def test_interlaced_fields_are_not_mixed(tmp_path):
    combed = np.zeros((64, 96, 3), np.uint8)
    combed[::2] = 200
    path = film(tmp_path / "a.mp4", lambda t: combed, seconds(1), flags="+ildct+ilme")
    image = next(Video(path).frames()).image
    assert image.shape == combed.shape
    assert image.std() < 10


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
def test_a_truncated_file_keeps_what_can_be_read(tmp_path, name):
    index_first = {"movflags": "faststart"} if name == "a.mp4" else None
    path = film(tmp_path / name, lambda t: room(seed=int(t * 5)), seconds(6), options=index_first)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    video = Video(path)
    assert 2 < list(video.frames(10))[-1].time < 4
    assert "truncated" in video.damage


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("a.mp4", b"", "not video"),
        ("a.mp4", b"time,person\n" * 99, "not video"),
        ("a.txt", b"some notes\n" * 999, "no video|not video"),
        ("a.png", cv2.imencode(".png", room())[1].tobytes(), "foa pose"),
    ],
    ids=["empty", "table", "text", "still"],
)
def test_what_is_not_video_is_refused(tmp_path, name, contents, message):
    (tmp_path / name).write_bytes(contents)
    with pytest.raises(foa.InputError, match=message):
        Video(tmp_path / name)
