"""Model files: YAML that names factors and their values, and can run no code."""

from pathlib import Path
from typing import Any

import xarray as xr
import yaml
from pydantic import BaseModel, ConfigDict

from foa_pgm.errors import InputError, suggest
from foa_pgm.io.files import PathLike, write_text
from foa_pgm.io.formats.yaml_file import YamlFile

from .graph.factor import REGISTRY, Factor
from .model import MODEL_VERSION, Model, Normalise, Training

PRESETS = {path.stem: path for path in sorted(Path(__file__).parent.glob("presets/*.yaml"))}


class _Contents(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: int = MODEL_VERSION
    step: float = 0.2
    normalise: Normalise = "step"
    factors: tuple[Any, ...]
    training: Training | None = None


def load_model(source: PathLike = "default") -> Model:
    """A preset by name, a YAML list of factors, or a fitted file."""
    path = PRESETS.get(source, Path(source)) if isinstance(source, str) else Path(source)
    if not path.is_file():
        raise InputError(
            f"{source} is neither a file nor a preset; {suggest(str(source), PRESETS)}"
        )
    return _parsed(YamlFile(path))


def model_of(focus: xr.Dataset) -> Model:
    """The model that decoded a focus."""
    return _parsed(YamlFile(Path("the result's model"), focus.attrs["model"]))


def _parsed(file: YamlFile) -> Model:
    is_list = isinstance(file.data, list)
    if isinstance(file.data, dict) and file.data.get("version", "1") != str(MODEL_VERSION):
        raise file.error(("version",), f"this foa_pgm reads version {MODEL_VERSION}; upgrade it")
    with file.checking(_Contents):
        contents = _Contents.model_validate({"factors": file.data} if is_list else file.data)
    place = () if is_list else ("factors",)
    factors = [_factor(file, (*place, i), entry) for i, entry in enumerate(contents.factors)]
    try:
        return Model(
            *factors, step=contents.step, normalise=contents.normalise, training=contents.training
        )
    except InputError as error:
        raise file.error((), str(error)) from None


def save_model(model: Model, path: PathLike, comment: str = "") -> None:
    for factor in model.factors:
        if not factor.storable:
            raise InputError(f"{factor.key} holds Python objects, which a model file cannot")
    head = "".join(f"# {line}\n" for line in comment.splitlines())
    body = yaml.safe_dump(
        model.to_dict(), sort_keys=False, default_flow_style=None, allow_unicode=True, width=100
    )
    write_text(Path(path), head + body)


def _factor(file: YamlFile, place: tuple, entry: Any) -> Factor:
    entry = {entry: {}} if isinstance(entry, str) else entry
    if not isinstance(entry, dict) or len(entry) != 1:
        raise file.error(place, "write each factor as `- Dwell` or `- Dwell: {seconds: 2}`")
    ((name, values),) = entry.items()
    if name not in REGISTRY:
        raise file.error(
            place,
            f"unknown factor {name!r}; {suggest(name, REGISTRY)} "
            "(your own must be imported first, or given with --plugin)",
        )
    with file.checking(REGISTRY[name], (*place, name)):
        return REGISTRY[name].model_validate(values or {})
