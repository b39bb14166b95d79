"""A study's results, from the focus of each of its meetings."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from foa_pgm.data.focus import as_focus
from foa_pgm.errors import InputError, warn

from ..estimates import estimate
from ..measures import Rules, both_ways, cross_recurrence, measure, time_courses
from ..reliability import Coding, reliability
from .contrasts import CORRECTED, contrasts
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
from .quality import can_test, quality_of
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
    coded: Mapping[str, pd.DataFrame] | None = None,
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
        coded: By meeting, a coded random sample. Shares are then corrected, as by `estimate`.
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
    cast, parts = Cast.of(list(bare.values()), each_person), []
    # This comes first, since it may refuse the sample.
    corrected = _corrected(bare, coded, names, rules) if coded else None
    for done, (name, focus) in enumerate(bare.items()):
        progress(name, done / len(bare))
        partners = (
            [bare[other] for other in design.others_like(name)] if chance == "swapped" else []
        )
        own_events = (events or {}).get(name)
        parts.append(_measured(focus, own_events, rules, partners=partners, seed=seed))
    rows, recurrence, courses = (pd.concat(own, ignore_index=True) for own in zip(*parts))
    rows["corrected"] = np.nan if corrected is None else _beside(rows, corrected, ["meeting", *KEY])

    versions = _versions(rows, cast, names, design, is_chosen=bool(measures))
    tested, by_measure = versions["value"], rows.groupby("measure")
    # A measure that is poor for some targets is poor, which comes last in the alphabet.
    trust = by_measure["trust"].max().mask(by_measure["corrected"].count() > 0, CORRECTED)
    trust = trust[tested.columns.get_level_values("measure")]
    table = contrasts(versions, trust.set_axis(tested.columns), design.levels)
    curves = pd.concat([recurrence_curves(recurrence, cast), event_curves(courses, cast)])

    checks = {n: one for n, one in (codings or coded or {}).items() if can_test(bare[n], one)}
    figures = [quality_of(one, checks.get(name)) for name, one in bare.items()]
    quality = pd.DataFrame(figures, design.unit.index)
    agreement = reliability((bare[name], one) for name, one in checks.items()) if checks else None
    trust = trust[~trust.index.duplicated()]
    methods = Methods(
        focuses, design, quality, trust, table, agreement, not cast.roles, chance, rules
    )
    wide = wide_tables(rows, tested, quality, design, cast)
    return Study(design, table, tested, mean_curves(curves, design), quality, wide, methods.text())


def _corrected(
    focuses: Mapping[str, xr.Dataset],
    coded: Mapping[str, pd.DataFrame],
    names: list[str],
    rules: Rules,
) -> pd.DataFrame:
    """Each meeting has its own correction, so a test between units holds the coding's error too."""
    pairs = [(one, coded[name]) for name, one in focuses.items() if len(coded.get(name, ()))]
    rows = estimate(pairs, rules=rules, measures=names)
    if lacking := sorted(set(focuses) - set(rows["meeting"])):
        warn(f"nothing is coded of {', '.join(lacking)}, so corrected contrasts leave that out")
    return rows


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
        plain = units["uncorrected"].fillna(units["value"])[values.columns]
        values = values.loc[:, ~plain.round(9).T.duplicated()]
    found = {name: units[name][values.columns] for name in columns}
    return {name: one for name, one in found.items() if one.notna().any(axis=None)}
