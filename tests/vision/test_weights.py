"""Downloads go to a server of our own."""

import hashlib
import re
import shutil
import socket

import numpy as np
import pandas as pd
import pytest
from studio import film, room, seconds

import foa_pgm as foa
from foa_pgm.vision.detectors import yunet as detector
from foa_pgm.vision.pose import load_estimator, pretrained
from foa_pgm.vision.pose.zoo_network import ZooNetwork
from foa_pgm.vision.weights import NoWeights, published_file


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    def pair(time):
        return room([(160, 180, 70, True), (470, 180, 70, True)], time)

    return film(tmp_path_factory.mktemp("video") / "talk.mp4", pair, seconds(3))


def test_the_download_is_one_pinned_request_that_tells_nothing(yunet, hub):
    hub.content = yunet.read_bytes()
    assert detector.weights() == detector.weights()
    ((path, headers),) = hub.requests
    assert re.search("/resolve/[0-9a-f]{40}/", path)
    assert "hf_private" not in str(headers) and "hf_hub" not in str(headers)


def test_the_detectors_weights_are_checked(yunet, hub, monkeypatch):
    for hub.content in (b"", b"a hotel's login page"):
        with pytest.raises(NoWeights, match="FOA_MODELS"):
            detector.weights()
    hub.content = yunet.read_bytes()
    path = detector.weights()
    path.write_bytes(b"something else")
    with pytest.raises(foa.InputError, match="checksum"):
        detector.weights()
    monkeypatch.setenv("FOA_DETECTOR_MODEL", str(path))
    with pytest.raises(foa.InputError, match="does not hold YuNet"):
        detector.YuNet()


def test_a_folder_of_weights_comes_before_a_download_and_is_checked_too(hub, tmp_path, monkeypatch):
    url, checksum = f"{pretrained.ZOO}/a.bin", "sha384:" + hashlib.sha384(b"right").hexdigest()
    monkeypatch.setenv("FOA_MODELS", str(folder := tmp_path / "models"))
    with pytest.raises(foa.InputError, match="not a folder"):
        published_file(url, checksum)
    folder.mkdir()
    (folder / "a.bin").write_bytes(b"right")
    assert published_file(url, checksum) == folder / "a.bin"
    (folder / "a.bin").write_bytes(b"wrong")
    with pytest.raises(foa.InputError, match="checksum"):
        published_file(url, checksum)
    assert not hub.requests


def test_without_its_weights_the_default_gives_way_but_a_named_one_does_not(hub):
    with pytest.warns(foa.FoaWarning, match="estimator cnn"):
        assert load_estimator().name.startswith("cnn")
    with pytest.raises(NoWeights):
        load_estimator("adas")


def test_once_all_is_downloaded_analyze_opens_no_connection(
    zoo, yunet, hub, video, tmp_path, monkeypatch
):
    hub.files = {path.name: path.read_bytes() for path in [yunet, *zoo.glob("*-adas-*")]}
    foa.Settings().loaded()
    assert sorted(path.rpartition("/")[2] for path, _ in hub.requests) == sorted(hub.files)

    attempts = []
    for owner, name in (socket.socket, "connect"), (socket, "getaddrinfo"):
        monkeypatch.setattr(owner, name, lambda *given, **_: attempts.append(given))
    (result,) = foa.analyze(video, tmp_path / "out")
    assert not attempts
    made_by = "detector yunet, estimator adas"
    assert made_by == result.focus().attrs["tracked_by"]
    assert made_by in result.summary and made_by in (result.folder / "report.html").read_text()
    assert pd.read_csv(result.folder / "pose.csv")["gaze_pan"].notna().mean() > 0.8


def test_a_fallback_gives_way_to_better_tracks_and_never_replaces_them(
    yunet, video, run, tmp_path, monkeypatch
):
    def absent():
        raise NoWeights("offline")

    def offline(*options):
        with monkeypatch.context() as patch:
            patch.setattr(detector, "weights", absent)
            return run("track", video, "-o", tmp_path, *options)

    assert "Tracked with detector skin" in offline()[1]
    assert "Tracked with detector yunet" in run("track", video, "-o", tmp_path)[1]
    assert "skipped" in run("track", video, "-o", tmp_path)[1]
    better = (tmp_path / "pose.csv").read_bytes()
    assert "Tracked with detector yunet" in offline()[1]
    shutil.rmtree(tmp_path / "tracks")
    status, printed = offline("--force")
    assert status == 1 and "FOA_MODELS" in printed
    assert (tmp_path / "pose.csv").read_bytes() == better
    assert "Tracked with detector skin" in offline("--detector", "skin")[1]


def test_the_zoos_layers_give_what_plain_loops_do(tmp_path):
    random = np.random.default_rng(0)
    kernel, matrix = (random.normal(size=shape).astype("<f2") for shape in [(2, 3, 2, 2), (1, 8)])
    layers = [
        ("Parameter", "", []),
        ("Const", 'element_type="f16" shape="2,3,2,2" offset="0" size="48"', []),
        ("Convolution", 'strides="1,1" pads_begin="0,0" pads_end="0,0"', [0, 1]),
        ("MaxPool", 'kernel="2,2" strides="2,2"', [2]),
        ("Reshape", "", [3]),
        ("Const", 'element_type="f16" shape="1,8" offset="48" size="16"', []),
        ("MatMul", "", [4, 5]),
        ("Result", "", [6]),
    ]
    text = "".join(
        f'<layer id="{n}" name="{kind}" type="{kind}"><data {data}/></layer>'
        + "".join(f'<edge from-layer="{s}" to-layer="{n}" to-port="{s}"/>' for s in sources)
        for n, (kind, data, sources) in enumerate(layers)
    )
    (tmp_path / "n.xml").write_text(f"<net>{text}</net>")
    (tmp_path / "n.bin").write_bytes(kernel.tobytes() + matrix.tobytes())
    image = random.normal(size=(3, 4, 4))
    sums = [
        [[(image[:, y : y + 2, x : x + 2] * one).sum() for x in range(3)] for y in range(3)]
        for one in kernel
    ]
    pooled = [np.array(s)[y : y + 2, x : x + 2].max() for s in sums for y in (0, 2) for x in (0, 2)]
    network = ZooNetwork(tmp_path / "n.xml", tmp_path / "n.bin")
    outputs = network(Parameter=np.moveaxis(image, 0, -1)[None])
    np.testing.assert_allclose(outputs["Result"][0], matrix @ pooled, rtol=1e-4)
