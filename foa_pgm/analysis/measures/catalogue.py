"""What each measure means, where it comes from, and how far a model's value can be trusted."""

from pathlib import Path
from typing import Literal, NamedTuple

import xarray as xr
import yaml
from numpy.typing import NDArray

from foa_pgm.data.focus import LABELS

POOR, CODED = "poor", "coded"


class Definition(NamedTuple):
    """One entry of catalogue.yaml.

    Attributes:
        of: What has a value. A `look` is a person with a target. A `pair` has one value, and a
            `partner` one in each direction. A `table` is not among the rows of `measure`.
        trust: From its correlation with coders' values, in benchmarks/measures.py.
        only_for: That trust holds for targets of this role, and is poor for others.
        source: A key of `REFERENCES`.
        coupled: It relates a person to others, to speech or to slides, so it has a chance level,
            and the model's priors could produce it.
    """

    of: Literal["person", "look", "target", "pair", "partner", "group", "table"]
    unit: str
    trust: Literal["good", "fair", "poor"]
    source: str
    meaning: str
    coupled: bool = False
    only_for: str | None = None


class Values(NamedTuple):
    """One measure of one path, by person and by target or partner, as far as it has those."""

    name: str
    values: NDArray
    seconds: NDArray  # The time that the value is measured over.


_FILE = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text("utf-8"))
CATALOGUE = {name: Definition(**entry) for name, entry in _FILE["measures"].items()}
REFERENCES: dict[str, str] = _FILE["references"]


def trust_in(name: str, focus: xr.Dataset) -> str:
    return CODED if focus.attrs.get("method") == LABELS else CATALOGUE[name].trust
