"""Loading and saving models."""

from pathlib import Path

import xarray as xr
import yaml

from foa_pgm.errors import InputError, suggest
from foa_pgm.io.files import PathLike, write_text
from foa_pgm.io.formats.yaml_file import YamlFile

from .exchange.pomegranate import PomegranatePose
from .model import Model
from .presets import PRESETS
from .stored import read_contents


def load_model(source: PathLike = "default") -> Model:
    """A preset by name, a YAML list of factors, or a fitted file."""
    preset = source if isinstance(source, str) and source in PRESETS else None
    path = PRESETS[preset] if preset else Path(source)
    if not path.is_file():
        raise InputError(
            f"{source} is neither a file nor a preset; {suggest(str(source), PRESETS)}"
        )
    model = _model(YamlFile(path))
    model = model.limited(1) if preset == "live" else model
    model.preset = preset
    return model


def model_of(focus: xr.Dataset) -> Model:
    """The model that decoded a focus."""
    return _model(YamlFile(Path("the result's model"), focus.attrs["model"]))


def save_model(model: Model, path: PathLike, comment: str = "") -> None:
    for factor in model.factors:
        if isinstance(factor, PomegranatePose):
            raise InputError(f"{factor.key} holds Python objects, which a model file cannot")
    head = "".join(f"# {line}\n" for line in comment.splitlines())
    body = yaml.safe_dump(
        model.to_dict(), sort_keys=False, default_flow_style=None, allow_unicode=True, width=100
    )
    write_text(Path(path), head + body)


def _model(file: YamlFile) -> Model:
    factors, step, normalise, training = read_contents(file)
    try:
        return Model(*factors, step=step, normalise=normalise, training=training)
    except InputError as error:
        raise file.error((), str(error)) from None
