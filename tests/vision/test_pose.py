import cv2
import numpy as np
import pandas as pd
import pytest
from studio import portrait, room

import foa_pgm as foa
from foa_pgm.cli import main


def test_the_largest_face_counts_and_mirroring_flips_pan(yunet, tmp_path):
    images = {
        "large": portrait(),
        "mirror": portrait()[:, ::-1],
        "small": room([(100, 100, 30, 0)]),
        "none": room(),
    }
    for name, image in images.items():
        cv2.imwrite(str(tmp_path / f"{name}.png"), image)
    with pytest.raises(SystemExit, match="0"):
        main(["pose", *(str(tmp_path / f"{n}.png") for n in images), "-o", str(tmp_path / "p.csv")])
    large, mirror, small, none = pd.read_csv(tmp_path / "p.csv")[["pan", "tilt"]].to_numpy()
    assert np.abs([large, small]).max() < 25
    assert mirror == pytest.approx(large * [-1, 1], abs=6)
    assert np.isnan(none).all()


@pytest.mark.parametrize("estimator", ["cnn", "mlp", "mlp-classes", "rbpf"])
def test_signs_on_known_poses(yunet, shared, estimator):
    """Pointing'04 names tilt first, and counts pan to the person's right."""
    files = [next((shared / "pointing04").glob(f"*/*{end}.jpg")) for end in ("+30-45", "-30+45")]
    poses = foa.head_poses(files, estimator)[["pan", "tilt"]].to_numpy()
    assert poses == pytest.approx(np.array([[45, 30], [-45, -30]]), abs=20)


def test_what_is_not_an_image_is_refused(yunet, tmp_path):
    (tmp_path / "a.jpg").write_text("notes")
    with pytest.raises(foa.InputError, match="not an image"):
        foa.head_poses([tmp_path / "a.jpg"])


def read(tmp_path, *images, **options):
    for number, image in enumerate(images):
        cv2.imwrite(str(tmp_path / f"{number}.png"), image)
    return foa.head_poses([tmp_path / f"{n}.png" for n in range(len(images))], **options)


def test_the_default_gives_true_degrees_and_no_gaze_in_profile(zoo, shared):
    """Told to face a marker at 90°, these people turn about 65°."""
    ends = "+15-30", "-15+30", "+0+90"
    poses = foa.head_poses([next((shared / "pointing04").glob(f"*/*{e}.jpg")) for e in ends])
    assert set(poses["estimator"]) == {"adas"}
    assert poses["pan"].to_numpy() == pytest.approx([24, -24, -65], abs=12)
    gazes = poses[["gaze_pan", "gaze_tilt"]].to_numpy()
    assert gazes[:2] == pytest.approx(np.array([[30, 15], [-30, -15]]), abs=14)
    assert np.isnan(gazes[2]).all()


def test_gaze_is_missing_for_shut_hidden_or_tiny_eyes(zoo, tmp_path):
    shut, hidden = portrait().copy(), portrait().copy()
    for x in 222, 308:
        cv2.ellipse(shut, ((x, 193), (56, 36), 0), portrait()[240, 230].tolist(), -1)
        cv2.line(shut, (x - 20, 196), (x + 20, 196), (40, 40, 60), 3)
    hidden[165:220, 175:355] = 15
    poses = read(tmp_path, portrait(), shut, hidden, room([(100, 100, 26, 0)]))
    assert poses["pan"].notna().all()
    assert list(poses["gaze_pan"].notna()) == [True, False, False, False]


def test_confidence_falls_when_something_covers_the_face(yunet, tmp_path):
    covered = portrait().copy()
    covered[225:380, 150:380] = 235
    clear, behind_paper = read(tmp_path, portrait(), covered)["confidence"]
    assert behind_paper < clear - 0.2
