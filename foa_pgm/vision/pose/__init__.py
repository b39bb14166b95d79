"""Head-pose estimators. Angles are relative to the line from the face to the lens."""

from pathlib import Path

from .. import stored
from .cnn import Cnn
from .estimator import Estimator
from .mlp import Mlp
from .particles import ParticleFilter

ESTIMATORS = ["cnn", "mlp", "mlp-classes", "rbpf"]
_KINDS: dict[str, type[Estimator]] = {"cnn": Cnn, "mlp": Mlp, "rbpf": ParticleFilter}


def load_estimator(source: str | Path = "cnn") -> Estimator:
    """One that ships, by name, or a file that `foa train` or `foa adapt` wrote."""

    def family(kind: str) -> type[Estimator]:
        return _KINDS[kind.partition(" ")[0]]

    path = stored.locate(source, ESTIMATORS)
    kind, arrays = stored.load(path, lambda kind: family(kind).shapes(kind))
    return family(kind)(kind, arrays)
