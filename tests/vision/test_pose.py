import cv2
import numpy as np
import pandas as pd
import pytest
from studio import portrait, room

import foa_pgm as foa
from foa_pgm.cli import main
from foa_pgm.vision import detector
from foa_pgm.vision.pose import network, training
from foa_pgm.vision.pose.augment import Portrait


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


def test_signs_on_known_poses(yunet, shared):
    """Pointing'04 names tilt first, and counts pan to the person's right."""
    files = [next((shared / "pointing04").glob(f"*/*{end}.jpg")) for end in ("+30-45", "-30+45")]
    poses = foa.head_poses(files)[["pan", "tilt"]].to_numpy()
    assert poses == pytest.approx(np.array([[45, 30], [-45, -30]]), abs=20)


def test_what_is_not_an_image_is_refused(yunet, tmp_path):
    (tmp_path / "a.jpg").write_text("notes")
    with pytest.raises(foa.InputError, match="not an image"):
        foa.head_poses([tmp_path / "a.jpg"])


def test_training_learns_and_survives_its_file(yunet, tmp_path):
    box = np.array([265, 215, 230])
    portraits = [
        Portrait.of(portrait(), box, np.array([0, 30])),
        Portrait.of(portrait()[::-1].copy(), box * [1, -1, 1] + [0, 600, 0], np.array([0, -30])),
    ]
    training.train(training.Examples.drawn(portraits, 60, seed=0), 60).save(tmp_path / "a.npz", "")
    fresh = training.Examples.drawn(portraits, 20, seed=1)
    weights = network.Weights.load(tmp_path / "a.npz")
    for logits in (
        network.from_pixels(weights.pixels, fresh.grey),
        network.from_hints(weights.hints, fresh.hints),
    ):
        tilt = network.BINS[np.argmax(logits[:, 1], axis=1)]
        assert np.mean(tilt * fresh.angles[:, 1] > 0) > 0.85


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
        detector.Detector()
