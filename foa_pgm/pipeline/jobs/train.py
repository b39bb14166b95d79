from pathlib import Path

from foa_pgm.io.files import PathLike
from foa_pgm.vision.pose.estimator import Trainable
from foa_pgm.vision.training.images import adapt_estimator, train_estimator

from ..outputs import new_file
from ..progress import Progress, ignore


def train(
    folder: PathLike,
    out: PathLike,
    *,
    estimator: str = "cnn",
    detector: str | None = None,
    progress: Progress = ignore,
) -> Trainable:
    """`foa.train_estimator`, saved in the new file `out`."""
    path = new_file(out)
    progress("training", 0)
    trained = train_estimator(Path(folder), estimator, detector)
    trained.save(path)
    return trained


def adapt(
    folder: PathLike,
    out: PathLike,
    *,
    estimator: str | Path = "cnn",
    biases_only: bool = False,
    detector: str | None = None,
    progress: Progress = ignore,
) -> Trainable:
    """`foa.adapt_estimator`, saved in the new file `out`."""
    path = new_file(out)
    progress("adapting", 0)
    adapted = adapt_estimator(Path(folder), estimator, biases_only, detector)
    adapted.save(path)
    return adapted
