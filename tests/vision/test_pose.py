import re

import cv2
import numpy as np
import pandas as pd
import pytest
from studio import portrait, room

import foa_pgm as foa
from foa_pgm.cli import main
from foa_pgm.vision.detectors import yunet as detector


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


def test_the_download_is_one_pinned_request_that_tells_nothing(yunet, hub):
    hub.content = yunet.read_bytes()
    assert detector.weights() == detector.weights()
    ((path, headers),) = hub.requests
    assert re.search("/resolve/[0-9a-f]{40}/", path)
    assert "hf_private" not in str(headers) and "hf_hub" not in str(headers)


def test_the_detectors_weights_are_checked(yunet, hub, monkeypatch):
    for hub.content in (b"", b"a hotel's login page"):
        with pytest.raises(detector.NoWeights, match="FOA_DETECTOR_MODEL"):
            detector.weights()
    hub.content = yunet.read_bytes()
    path = detector.weights()
    path.write_bytes(b"something else")
    with pytest.raises(foa.InputError, match="checksum"):
        detector.weights()
    monkeypatch.setenv("FOA_DETECTOR_MODEL", str(path))
    with pytest.raises(foa.InputError, match="does not hold YuNet"):
        detector.YuNet()
