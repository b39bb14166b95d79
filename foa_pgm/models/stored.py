"""What a model file holds: YAML that names factors and their values, and can run no code."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from foa_pgm.errors import suggest
from foa_pgm.io.formats.yaml_file import YamlFile

from .factors.head_pose import HeadPose
from .graph.factor import REGISTRY, Factor
from .learning.fitting import Training

Normalise = Literal["step", "graph"]
MODEL_VERSION = 2


class Contents(NamedTuple):
    factors: list[Factor]
    step: float
    normalise: Normalise
    training: Training | None


class _AsWritten(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: int = MODEL_VERSION
    step: float = 0.2
    normalise: Normalise = "step"
    factors: tuple[object, ...]
    training: Training | None = None


def read_contents(file: YamlFile) -> Contents:
    is_list = isinstance(file.data, list)
    known = [str(version) for version in range(1, MODEL_VERSION + 1)]
    if isinstance(file.data, dict) and file.data.get("version", "1") not in known:
        raise file.error(("version",), f"this foa_pgm reads up to {MODEL_VERSION}; upgrade it")
    with file.checking(_AsWritten):
        written = _AsWritten.model_validate({"factors": file.data} if is_list else file.data)
    place = () if is_list else ("factors",)
    factors = [_factor(file, (*place, i), entry) for i, entry in enumerate(written.factors)]
    if not is_list and file.data.get("version") == "1":
        factors = [_from_version_1(factor) for factor in factors]
    return Contents(factors, written.step, written.normalise, written.training)


def _from_version_1(factor: Factor) -> Factor:
    """An unfocused head could point anywhere, and a model that was fitted so keeps its answers."""
    if isinstance(factor, HeadPose) and "wander" not in factor.model_fields_set:
        return factor.replace(wander=(180, 90))
    return factor


def _factor(file: YamlFile, place: tuple, entry: object) -> Factor:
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
    if name == "Cues" and isinstance(values, dict):
        # Release 0.1.0 wrote this limit on the group, which no longer has one.
        values = {key: value for key, value in values.items() if key != "most_people"}
    with file.checking(REGISTRY[name], (*place, name)):
        return REGISTRY[name].model_validate(values or {})
