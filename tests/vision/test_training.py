import cv2
import numpy as np
import pandas as pd
import pytest
from studio import portrait

import foa_pgm as foa
from foa_pgm.cli import main
from foa_pgm.vision import stored
from foa_pgm.vision.detectors import load_detector
from foa_pgm.vision.pose import load_estimator
from foa_pgm.vision.training import images, skin


@pytest.fixture(scope="module")
def labelled(tmp_path_factory, yunet):
    """One face, in which a bar over the mouth stands for looking down, and none for looking up."""
    folder, rows = tmp_path_factory.mktemp("images"), []
    for number in range(10):
        image = portrait().copy()
        image[250:300, 200:330] //= 1 + 5 * (number % 2)
        cv2.imwrite(str(folder / f"{number}.jpg"), cv2.pyrDown(image))
        rows.append((f"{number}.jpg", 0, -30 if number % 2 else 30))
    pd.DataFrame(rows, columns=["file", "pan", "tilt"]).to_csv(folder / "poses.csv", index=False)
    return folder


def run(*arguments):
    with pytest.raises(SystemExit) as ending:
        main(list(map(str, arguments)))
    return ending.value.code


def tilt_gap(folder, estimator):
    up, down = foa.head_poses([folder / "0.jpg", folder / "1.jpg"], estimator)["tilt"]
    return up - down


@pytest.mark.parametrize("name", ["cnn", "mlp", "mlp-classes", "rbpf"])
@pytest.mark.long
def test_training_from_a_folder(labelled, tmp_path, name):
    assert run("train", labelled, "-o", tmp_path / "new", "--estimator", name) == 0
    assert tilt_gap(labelled, tmp_path / "new") > 35
    assert run("train", labelled, "-o", tmp_path / "new") == 1


@pytest.mark.parametrize("name", ["cnn", "mlp"])
@pytest.mark.long
def test_adapting_all_weights(labelled, tmp_path, name):
    assert run("adapt", labelled, "-o", tmp_path / "new.npz", "--estimator", name) == 0
    assert (
        abs(tilt_gap(labelled, tmp_path / "new.npz") - 60) < abs(tilt_gap(labelled, name) - 60) / 2
    )


def test_adapting_the_biases_alone(labelled):
    before, after = load_estimator("mlp").arrays, foa.adapt_estimator(labelled, "mlp", True).arrays
    assert [np.array_equal(a, b) for a, b in zip(before, after)] == [True, False] * 4


@pytest.mark.long
def test_the_skin_detector_trains_and_survives_its_file(labelled, tmp_path):
    yunet = load_detector()
    (portraits,) = images.read_portraits(labelled, yunet)
    skin.train(portraits, 20, 150, yunet).save(tmp_path / "skin.npz")
    assert foa.head_poses([labelled / "0.jpg"], detector=tmp_path / "skin.npz")["pan"].notna().all()


@pytest.mark.parametrize(
    ("rows", "message"),
    [("a.jpg,0,120", "line 2: angles"), ("a.jpg,0.5,0.2", "degrees"), ("a.jpg,30,0", "missing")],
)
def test_bad_labels_are_refused(yunet, tmp_path, rows, message):
    (tmp_path / "poses.csv").write_text(f"file,pan,tilt\n{rows}\n")
    with pytest.raises(foa.InputError, match=message):
        foa.train_estimator(tmp_path)


def test_bad_parameter_files_are_refused(tmp_path):
    path = tmp_path / "a.npz"
    with pytest.raises(foa.InputError, match="did you mean 'rbpf'"):
        load_estimator("rbfp")
    for write in (
        lambda: path.write_text("notes"),
        lambda: stored.save(path, "rbpf", [np.zeros(3), np.zeros(3)]),
        lambda: np.savez(path, np.array([print]), version=1, kind="rbpf"),
        lambda: path.write_bytes((stored.SHIPPED / "skin.npz").read_bytes()),
    ):
        write()
        with pytest.raises(foa.InputError, match="damaged"):
            load_estimator(path)
    np.savez(path, version=2, kind="cnn")
    with pytest.raises(foa.InputError, match="upgrade"):
        load_estimator(path)
