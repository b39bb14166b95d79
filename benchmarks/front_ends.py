"""The papers' detector and estimators on people of Pointing'04 whom they have not seen."""

import sys

import ami
import cv2
import numpy as np
import pandas as pd
import pointing

from foa_pgm.vision.closeup import cropped, grey_of, with_mirror_images
from foa_pgm.vision.detectors import Detector, load_detector
from foa_pgm.vision.front_end import FrontEnd
from foa_pgm.vision.lens import Lens
from foa_pgm.vision.pose import load_estimator
from foa_pgm.vision.pose.estimator import Trainable, estimates
from foa_pgm.vision.skin_colour import cheeks
from foa_pgm.vision.stills import face_values, largest_face, read_image
from foa_pgm.vision.training import images, mlp

KINDS = [f"mlp {inputs} separate" for inputs in ("histogram", "edges", "both", "large")]
KINDS += ["mlp both joint", "mlp both classes"]


def skin() -> None:
    """Found: the labelled middle is in our box, which is within a factor of two of its size."""
    detector, rows = load_detector(pointing.without("skin", pointing.UNSEEN)), []
    for person in pointing.UNSEEN:
        for path in pointing.photos(person):
            x, y, *size = map(float, path.with_suffix(".txt").read_text().split()[-4:])
            image, truth = read_image(path), np.array([x, y, max(size)])
            box = largest_face(image, detector)
            found = box is not None and np.abs(box - truth)[:2].max() < box[2] / 2
            found = found and 0.5 < box[2] / truth[2] < 2
            lightness = cv2.cvtColor(cheeks(image, truth)[None], cv2.COLOR_BGR2Lab)[..., 0].mean()
            rows.append({"person": person, "found": found, "lightness": lightness / 2.55})
    table = pd.DataFrame(rows).astype({"found": float})
    ami.show("Skin detector", table.groupby("person").mean().sort_values("lightness"))
    print(f"All: {table['found'].mean():.3f}")


def particles() -> None:
    estimator, yunet = load_estimator(pointing.without("rbpf", pointing.UNSEEN)), load_detector()
    errors = [
        np.abs(
            np.nan_to_num(face_values(read_image(path), FrontEnd(yunet, estimator))[:2]) - angles
        )
        for person in pointing.UNSEEN
        for path, angles in pointing.photos(person).items()
    ]
    print("rbpf on still images, pan and tilt:", np.mean(errors, axis=0).round(1))


def faces(people: list[str], yunet: Detector) -> tuple[np.ndarray, np.ndarray]:
    """Crops as `foa pose` takes them, and their labels."""
    crops, labels = [], []
    for path, angles in (item for person in people for item in pointing.photos(person).items()):
        image = read_image(path)
        if (box := largest_face(image, yunet)) is not None:
            lens = Lens(*image.shape[1::-1], fov=10)
            views = [lens.view(image, lens.view_maps(box[None])[0])]
            crops.append(cropped(views, yunet.in_views(views)))
            labels.append(angles)
    return np.concatenate(crops), np.array(labels)


def perceptrons() -> None:
    yunet, rows = load_detector(), []
    yunet.hinter = None
    for fold in pointing.folds()[1:]:
        given = [pointing.portraits(person) for person in pointing.people() if person not in fold]
        examples, (crops, labels) = (
            images.split(given, 14, images.MODERATE, yunet),
            faces(fold, yunet),
        )
        for kind in KINDS:
            posteriors = mlp.train(kind, *examples).from_grey(grey_of(with_mirror_images(crops)))
            errors = pd.DataFrame(np.abs(estimates(posteriors) - labels), columns=["pan", "tilt"])
            rows.append(errors.assign(kind=kind, turned=np.abs(labels[:, 0])))
    table = pd.concat(rows)
    ami.show("Mean error on nine new people", table.groupby("kind")[["pan", "tilt"]].mean())
    ami.show("`mlp` by true pan", table[table["kind"] == KINDS[2]].groupby("turned")["pan"].mean())


def adaptation() -> None:
    """Three more people give the images in the new light, and three others are scored in it."""
    yunet, rows = load_detector(), {}
    helpers, scored = pointing.folds()[2:]
    tests = [pointing.relit(one) for person in scored for one in pointing.portraits(person)]
    views = [cv2.resize(one.image[19:147, 19:147, :3], (96, 96), interpolation=3) for one in tests]
    crops, labels = cropped(views, yunet.in_views(views)), np.array([one.angles for one in tests])

    def error(estimator: Trainable) -> float:
        return np.abs(estimates(estimator.posteriors(crops, yunet)) - labels)[:, 0].mean()

    starts = {
        "mlp": pointing.without("mlp", pointing.UNSEEN),
        "cnn": pointing.without("cnn", scored),
    }
    starts = {name: load_estimator(path) for name, path in starts.items()}
    for count in (15, 45, 180):
        people = [
            [pointing.relit(one) for one in pointing.few(person, count // 3)] for person in helpers
        ]
        row = {"mlp from scratch": error(images.trained("mlp", people, yunet))}
        for name, start in starts.items():
            row[f"{name} unadapted"] = error(start)
            for title, biases_only in ("all weights", False), ("biases", True):
                row[f"{name} {title}"] = error(images.adapted(start, people, yunet, biases_only))
        rows[count] = row
    ami.show("Pan error in simulated new light, by number of images", pd.DataFrame(rows))


if __name__ == "__main__":
    for part in (skin, particles, perceptrons, adaptation):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
