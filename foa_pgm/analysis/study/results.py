"""A study's results, from the focus of each of its meetings."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from foa_pgm.data.focus import LABELS, as_focus
from foa_pgm.errors import InputError, warn

from ..measures import Rules, both_ways, cross_recurrence, measure, time_courses
from ..reliability import Coding, reliability
from .contrasts import contrasts
from .design import Design, design_of
from .methods import Methods
from .outcomes import (
    KEY,
    Cast,
    event_curves,
    mean_curves,
    named_measures,
    outcomes,
    recurrence_curves,
)
from .quality import quality_of
from .wide import wide_tables


class Study(NamedTuple):
    """docs/study.md describes the tables.

    Attributes:
        outcomes: The values that are contrasted, by condition and unit.
        curves: Each condition's cross-recurrence and time courses.
        quality: A row for each meeting.
        tables: The wide tables and their codebook, by name.
        methods: A paragraph, and then one for each work that it cites.
    """

    design: Design
    contrasts: pd.DataFrame
    outcomes: pd.DataFrame
    curves: pd.DataFrame
    quality: pd.DataFrame
    tables: dict[str, pd.DataFrame]
    methods: str


def study(
    meetings: Iterable[xr.Dataset],
    *,
    by: str | None = None,
    baseline: str | None = None,
    unit: str | None = None,
    measures: Sequence[str] = (),
    each_person: bool | None = None,
    chance: Literal["shifted", "swapped"] = "shifted",
    rules: Rules = Rules(),  # noqa: B008
    seed: int = 0,
    events: Mapping[str, pd.DataFrame | None] | None = None,
    codings: Mapping[str, Coding] | None = None,
    corrected: pd.DataFrame | None = None,
    progress: Callable[[str, float], object] = lambda *_: None,
) -> Study:
    """Contrast the conditions of meetings that carry a manifest's columns.

    Args:
        meetings: Each one's focus, or the meeting with its labels.
        by: The column of conditions; by default `condition`, or the only one.
        baseline: The condition that is subtracted; by default, the first in the alphabet.
        unit: The column that names the independent pairs or groups; by default `group`, or the ids.
        measures: Those to contrast; by default, nearly all.
        each_person: Contrast each name by itself, or average a meeting's people. By default the
            first, if every meeting has the same few names, and those are not P1, P2, ...
        events, codings: By meeting: events for time courses, and coders' labels to agree with.
        corrected: meeting, measure, person, target and value, to test in place of the model's.
    """
    focuses, names = list(map(as_focus, meetings)), named_measures(measures)
    design = design_of(focuses, by, unit, baseline)
    if chance not in ("shifted", "swapped"):
        raise InputError(f"chance is {chance!r}; use shifted or swapped")
    # The design has the manifest's columns, whose names could clash with those of the tables.
    bare = {
        name: one.assign_attrs(name=name, about="{}", ids="{}")
        for name, one in zip(design.unit.index, focuses)
    }
    cast, codings = Cast.of(list(bare.values()), each_person), codings or {}
    parts: list[tuple[pd.DataFrame, ...]] = []
    for name, focus in bare.items():
        progress(name, len(parts) / len(bare))
        alike = (design.condition == design.condition[name]) & (design.unit != design.unit[name])
        partners = [bare[other] for other in alike.index[alike]] if chance == "swapped" else []
        if chance == "swapped" and not partners:
            raise InputError(
                f"{name} has nobody in its condition to swap with; use shifted partners"
            )
        parts.append(
            _measured(focus, (events or {}).get(name), rules, partners=partners, seed=seed)
        )
    rows, recurrence, courses = (pd.concat(own, ignore_index=True) for own in zip(*parts))
    rows["corrected"] = np.nan if corrected is None else _beside(rows, corrected, ["meeting", *KEY])

    versions = _versions(rows, cast, names, design, is_chosen=bool(measures))
    tested = versions["value"].columns
    is_corrected = rows.groupby("measure")["corrected"].count() > 0
    trust = (
        rows.groupby("measure")["trust"]
        .first()
        .mask(is_corrected, "corrected")[tested.unique("measure")]
    )
    table = contrasts(
        versions, trust[tested.get_level_values("measure")].set_axis(tested), design.levels
    )
    curves = pd.concat([recurrence_curves(recurrence, cast), event_curves(courses, cast)])
    quality = pd.DataFrame(
        [quality_of(one, codings.get(name)) for name, one in bare.items()], design.unit.index
    )
    pairs = [
        (bare[name], one)
        for name, one in codings.items()
        if bare[name].attrs.get("method") != LABELS
    ]
    methods = Methods(
        focuses,
        design,
        quality,
        trust,
        table,
        reliability(pairs) if pairs else None,
        list(trust.index[trust == "corrected"]),
        not cast.roles,
        chance,
        rules,
    )
    wide = wide_tables(rows, versions["value"], quality, design, cast)
    return Study(
        design, table, versions["value"], mean_curves(curves, design), quality, wide, methods.text()
    )


def _measured(
    focus: xr.Dataset, events: pd.DataFrame | None, rules: Rules, **chance: Any
) -> tuple[pd.DataFrame, ...]:
    """Its measures, cross-recurrence and time courses, each with a column for the priors `off`."""
    alone = both_ways(focus).get("off")

    def table(make: Callable[..., pd.DataFrame], key: list[str], **options: Any) -> pd.DataFrame:
        rows = make(focus, rules=rules, **options, **chance)
        if alone is None:
            return rows.assign(off=np.nan)
        return rows.assign(
            off=_beside(rows, make(alone, rules=rules, surrogates=0, **options), key)
        )

    return (
        table(measure, KEY, samples=0),
        table(cross_recurrence, ["person", "partner", "lag"]),
        table(time_courses, ["event", *KEY, "lag"], events=events),
    )


def _beside(rows: pd.DataFrame, others: pd.DataFrame, key: list[str]) -> np.ndarray:
    return rows[key].merge(others[[*key, "value"]], "left", key)["value"].to_numpy(float)


def _versions(
    rows: pd.DataFrame, cast: Cast, names: list[str], design: Design, is_chosen: bool
) -> dict[str, pd.DataFrame]:
    """Each unit's outcomes: the `value` to test, and what is set beside it."""
    # A measure is corrected in every meeting or in none, so that like is compared with like.
    is_corrected = rows.groupby("measure")["corrected"].transform("count") > 0
    rows = rows.assign(
        beyond_chance=rows["value"] - rows["chance"],
        uncorrected=rows["value"].where(is_corrected),
        value=rows["corrected"].where(is_corrected, rows["value"]),
    )
    columns = ["value", "off", "beyond_chance", "uncorrected"]
    units = design.by_unit(outcomes(rows, cast, names, columns))
    values = units["value"].dropna(axis=1, how="all") if len(units.columns) else units
    if values.empty:
        raise InputError(f"the meetings give no value of {', '.join(names)} to contrast")
    if is_chosen and (lacking := sorted(set(names) - set(values.columns.unique("measure")))):
        warn(f"the meetings give no value of {', '.join(lacking)} to contrast")
    if not is_chosen and len(values) > 2:
        # With two people, some measures are others again.
        values = values.loc[:, ~values.round(9).T.duplicated()]
    found = {name: units[name][values.columns] for name in columns}
    return {name: one for name, one in found.items() if one.notna().any(axis=None)}
