"""A study's figures, at the width and with the type that journals ask for."""

import math
import textwrap
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from foa_pgm.analysis.measures.catalogue import CATALOGUE, POOR
from foa_pgm.analysis.study import Study
from foa_pgm.analysis.study.contrasts import LEVEL, half_width
from foa_pgm.analysis.study.outcomes import KEY, describe

from .colours import hex_colours

STYLE: dict = {
    "font.size": 7,
    "axes.titlesize": 7,
    "axes.titlelocation": "left",
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.0,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # Journals refuse Type 3.
}
_WIDTH = 170 / 25.4  # Two columns, in inches.
_MOST_PANELS, _MOST_ROWS = 12, 45
_MARKERS = "osD^vP*X"  # So that conditions differ in greyscale too.
_BUILT_IN = {"": "recurrence", "turn_start": "turns", "turn_end": "turns", "slide_change": "slides"}
_CI = f"{LEVEL:.0%} confidence intervals"


class Plate(NamedTuple):
    name: str
    figure: Figure
    caption: str


def plates(study: Study) -> Iterator[Plate]:
    """To be made and saved under `STYLE`. Untrusted measures are drawn only for want of others."""
    rows = study.contrasts.dropna(subset="p")
    rows = rows if (rows["trust"] == POOR).all() else rows[rows["trust"] != POOR]
    if len(rows):
        yield _effects(rows, len(study.design.levels) > 2)
    shown = (
        rows[KEY].drop_duplicates().itertuples(index=False, name=None)
        if len(rows)
        else study.outcomes
    )
    yield _conditions(study, list(shown))
    curves = study.curves.dropna(subset="value")
    kinds = curves["event"].map(_BUILT_IN).fillna("events")
    for kind, own in curves.groupby(kinds, sort=False):
        yield _recurrence(study, own) if kind == "recurrence" else _time_courses(study, own, kind)


def _effects(rows: pd.DataFrame, several: bool) -> Plate:
    rows, note = rows[:_MOST_ROWS], _first(_MOST_ROWS, len(rows), "contrasts.csv")
    figure = Figure((_WIDTH, 0.8 + 0.15 * len(rows)), layout="constrained")
    axes, place = figure.subplots(), np.arange(len(rows))
    axes.axvline(0, color="0.6", lw=0.6)
    axes.hlines(place, rows["g_low"], rows["g_high"], color="k", lw=0.8)
    axes.plot(rows["g"], place, "o", color="k", label="Estimate")
    if "g_off" in rows:
        axes.plot(
            rows["g_off"], place, "D", mfc="none", mec="#d55e00", mew=0.7, label="Social priors off"
        )
        figure.legend(loc="outside upper right", ncols=2)
    between = (rows["condition"] + " − " + rows["baseline"]).tolist()
    labels = [
        describe(*key) + f": {words}" * several for key, words in zip(rows[KEY].to_numpy(), between)
    ]
    axes.set_yticks(place, [textwrap.shorten(one, 70, placeholder="…") for one in labels])
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel="Hedges' g" + f" ({between[0]})" * (not several))
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    return Plate(
        "effects", figure, f"Standardised differences between conditions, with {_CI}.{note}"
    )


def _conditions(study: Study, keys: list[tuple[str, str, str]]) -> Plate:
    levels = study.design.levels
    figure, panels = _panels(len(keys), 4 if len(levels) < 4 else 2)
    for axes, key in zip(panels, keys):
        values = study.outcomes[key].unstack("condition")[levels]
        jitter = np.linspace(-0.08, 0.08, len(values))[:, None] + np.arange(len(levels))
        axes.plot(jitter.T, values.T, color="0.8", lw=0.4, zorder=1)
        reach = half_width(values.sem(), values.count() - 1)
        for place, (level, colour, marker) in enumerate(_looks(levels)):
            axes.plot(jitter[:, place], values[level], marker, color=colour, ms=2, alpha=0.6, mew=0)
            aside = place + (-0.22 if place == 0 else 0.22)
            axes.errorbar(aside, values[level].mean(), reach[level], fmt=marker, color=colour)
        axes.set_xticks(range(len(levels)), [textwrap.fill(one, 12) for one in levels])
        axes.set(xlim=(-0.5, len(levels) - 0.5), ylabel=CATALOGUE[key[0]].unit.capitalize())
        axes.set_title(textwrap.fill(describe(*key), 26))
    caption = f"Each unit's values, joined where it is in several conditions, and means with {_CI}."
    return Plate("conditions", figure, caption + _first(_MOST_PANELS, len(keys), "units.csv"))


def _recurrence(study: Study, curves: pd.DataFrame) -> Plate:
    def label(axes: Axes, event: str, measure: str, person: str, target: str) -> None:
        leads = f"; positive when {person} leads" if person else ""
        axes.set(xlabel=f"Lag (s){leads}", ylabel="Share of time on the same target")
        axes.set_title(f"{person} and {target}" if person else "All pairs")

    return _curves("recurrence", "Cross-recurrence of gaze", study, curves, label, 3)


def _time_courses(study: Study, curves: pd.DataFrame, kind: str) -> Plate:
    def label(axes: Axes, event: str, measure: str, person: str, target: str) -> None:
        actor = "speaker" if event.startswith("turn_") else "actor"
        name = event.replace("_", " ") if event in _BUILT_IN else f"“{event}”"
        title = {
            "looks_at": f"{person or 'Everyone'} at {target}",
            "actor_looks_at_people": f"{person + ' as' if person else 'The'} {actor}, at anyone",
            "looks_at_actor": f"{person or 'The others'} at the {actor}",
        }[measure]
        axes.set(xlabel=textwrap.fill(f"Time from {name} (s)", 30), ylabel="Share")
        axes.set_title(textwrap.fill(title, 26))

    return _curves(
        kind, f"Gaze around {kind.replace('slides', 'slide changes')}", study, curves, label, 4
    )


def _curves(
    name: str,
    what: str,
    study: Study,
    curves: pd.DataFrame,
    label: Callable[..., None],
    across: int,
) -> Plate:
    groups, looks = curves.groupby(["event", *KEY], sort=False), _looks(study.design.levels)
    figure, panels = _panels(len(groups), across)
    for axes, (key, rows) in zip(panels, groups):
        axes.axvline(0, color="0.6", lw=0.6)
        for level, colour, marker in looks:
            own = rows[rows["condition"] == level].sort_values("lag")
            axes.fill_between(
                own["lag"],
                own["low"].clip(0),
                own["high"].clip(upper=1),
                color=colour,
                alpha=0.15,
                lw=0,
            )
            axes.plot(own["lag"], own["value"], color=colour, marker=marker, markevery=10, ms=2.5)
            axes.plot(
                own["lag"], own["chance"], "--", own["lag"], own["off"], ":", color=colour, lw=0.7
            )
        axes.margins(x=0)
        label(axes, *key)
    keys = [
        Line2D([], [], color=colour, marker=marker, label=level) for level, colour, marker in looks
    ]
    styles = {"Chance": "--"} | ({"Social priors off": ":"} if curves["off"].notna().any() else {})
    keys += [
        Line2D([], [], color="k", lw=0.7, ls=style, label=text) for text, style in styles.items()
    ]
    figure.legend(
        keys,
        [str(one.get_label()) for one in keys],
        loc="outside upper center",
        ncols=min(len(keys), 2 * len(panels)),
    )
    note = _first(_MOST_PANELS, len(groups), "curves.csv")
    return Plate(name, figure, f"{what}: means over units, with pointwise {_CI}.{note}")


def _panels(count: int, across: int) -> tuple[Figure, list[Axes]]:
    """One panel alone is one column wide."""
    count = min(count, _MOST_PANELS)
    across, down = min(count, across), math.ceil(count / across)
    size = (_WIDTH / 2, 2.6) if count == 1 else (_WIDTH, 0.25 + 1.65 * down)
    figure = Figure(size, layout="constrained")
    return figure, [figure.add_subplot(down, across, place + 1) for place in range(count)]


def _looks(levels: list[str]) -> list[tuple[str, str, str]]:
    colours = hex_colours([""] * len(levels))
    return [(level, colours[i], _MARKERS[i % len(_MARKERS)]) for i, level in enumerate(levels)]


def _first(most: int, count: int, table: str) -> str:
    return f" These are the first {most} of {count}; {table} has them all." * (count > most)
