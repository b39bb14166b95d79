"""Head-pose estimators. Angles are relative to the line from the face to the lens."""

from pathlib import Path

from foa_pgm.errors import InputError, warn

from .. import stored
from ..weights import NoWeights
from .cnn import Cnn
from .estimator import Estimator, Trainable
from .mlp import Mlp
from .particles import ParticleFilter
from .pretrained import Pretrained

TRAINABLE = ["cnn", "mlp", "mlp-classes", "rbpf"]
_KINDS: dict[str, type[Trainable]] = {"cnn": Cnn, "mlp": Mlp, "rbpf": ParticleFilter}


def load_estimator(source: Estimator | str | Path | None = None) -> Estimator:
    """By name or from a file; by default `adas`, if its weights can be had."""
    if isinstance(source, Estimator):
        return source
    if source not in (None, Pretrained.name):
        return load_trainable(source)
    cnn = load_trainable("cnn")
    try:
        return Pretrained(cnn)
    except NoWeights as error:
        if source:
            raise
        warn(f"using the built-in estimator cnn, which sees no eyes and is less reliable: {error}")
        cnn.stands_in, cnn.key = True, cnn.key + b"true degrees"
        return cnn


def load_trainable(source: str | Path) -> Trainable:
    """One that ships, by name, or a file that `foa train` or `foa adapt` wrote."""

    def family(kind: str) -> type[Trainable]:
        return _KINDS[kind.partition(" ")[0]]

    if source == Pretrained.name:
        raise InputError(f"{source} is pretrained, and cannot be changed; adapt cnn instead")
    path = stored.locate(source, TRAINABLE, also=[Pretrained.name])
    kind, arrays = stored.load(path, lambda kind: family(kind).shapes(kind))
    estimator = family(kind)(kind, arrays)
    estimator.name = Path(source).name
    return estimator
