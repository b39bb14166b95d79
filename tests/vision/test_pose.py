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


def test_the_detectors_weights_are_fetched_once_and_checked(yunet, tmp_path, monkeypatch):
    def offline(*_, **__):
        raise ConnectionError

    def hub(repository, name, local_dir):
        (local_dir / name).write_bytes(yunet.read_bytes())

    monkeypatch.delenv("FOA_DETECTOR_MODEL")
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(foa.InputError, match="FOA_DETECTOR_MODEL"):
        detector.weights()
    monkeypatch.setattr("huggingface_hub.hf_hub_download", hub)
    path = detector.weights()
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    assert detector.weights() == path
    path.write_bytes(b"something else")
    with pytest.raises(foa.InputError, match="checksum"):
        detector.weights()
    monkeypatch.setenv("FOA_DETECTOR_MODEL", str(path))
    with pytest.raises(foa.InputError, match="does not hold YuNet"):
        detector.YuNet()
