"""Which model a tracker runs: one that waits no longer than its lag."""

import math

from foa_pgm.errors import InputError
from foa_pgm.io.files import PathLike
from foa_pgm.models import Model, load_model
from foa_pgm.models.graph.factor import Limitable
from foa_pgm.models.presets import live_default
from foa_pgm.scene.scene import Scene


def frames_within(seconds: float, step: float) -> int:
    return int(seconds / step + 1e-6)


def for_live(model: Model | PathLike, scene: Scene) -> Model:
    model = model if isinstance(model, Model) else load_model(model)
    return load_model(live_default(scene)) if model.preset == "default" else model


def causal(model: Model, lag: float) -> Model:
    usable = model.step * frames_within(lag, model.step)
    factors = [f.limited(usable) if isinstance(f, Limitable) else f for f in model.factors]
    factor = max(factors, key=lambda one: one.lookahead)
    if factor.lookahead > usable + 1e-6:
        needs = (
            "the whole meeting"
            if factor.lookahead == math.inf
            else f"a lag of {factor.lookahead:g} s"
        )
        raise InputError(
            f"{factor.key} needs {needs}. For live use take `live`, `devices` or `iohmm`, "
            "fit one of those, or calibrate"
        )
    return Model(*factors, step=model.step, normalise=model.normalise, training=model.training)
