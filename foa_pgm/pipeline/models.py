"""From a job's `model`, `without` and `plugins` to the model that it runs."""

import runpy
from collections.abc import Sequence
from typing import TYPE_CHECKING

from foa_pgm.io.files import PathLike

if TYPE_CHECKING:
    from foa_pgm.models import Model


def run_plugins(plugins: Sequence[PathLike]) -> None:
    for plugin in plugins:
        runpy.run_path(str(plugin))


def open_model(model: Model | PathLike, without: str | Sequence[str] = ()) -> Model:
    from foa_pgm.models import Model, load_model  # This brings JAX, which some jobs never need.

    names = [without] if isinstance(without, str) else without
    return (model if isinstance(model, Model) else load_model(model)).without(*names)


def has_foreign_factor(model: Model) -> bool:
    """Such a factor's code can change without a trace in the model's file."""
    return any(not type(one).__module__.startswith("foa_pgm.") for one in model.factors)
