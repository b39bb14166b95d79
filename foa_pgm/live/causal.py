"""Which model a tracker runs: one that waits no longer than its lag."""

import math

from foa_pgm.errors import InputError
from foa_pgm.io.files import PathLike
from foa_pgm.models import Model, load_model


def frames_within(seconds: float, step: float) -> int:
    return int(seconds / step + 1e-6)


def causal(model: Model | PathLike, lag: float) -> Model:
    model = model if isinstance(model, Model) else load_model(model)
    usable = model.step * frames_within(lag, model.step)
    model = model.limited(usable)
    factor = max(model.factors, key=lambda one: one.lookahead)
    if factor.lookahead > usable + 1e-6:
        needs = (
            "the whole meeting"
            if factor.lookahead == math.inf
            else f"a lag of {factor.lookahead:g} s"
        )
        raise InputError(
            f"{factor.key} needs {needs}. For live use take `default`, `devices` or `iohmm`, "
            "fit one of those, or calibrate"
        )
    return model
