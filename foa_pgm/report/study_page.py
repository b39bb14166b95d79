"""study.html, with its tables and figures beside it."""

import base64
from collections.abc import Sequence
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd

from foa_pgm.analysis.measures.catalogue import CATALOGUE, POOR
from foa_pgm.analysis.study import Study
from foa_pgm.analysis.study.contrasts import CORRECTED, LEVEL
from foa_pgm.analysis.study.outcomes import describe
from foa_pgm.io.files import PathLike, staged
from foa_pgm.io.formats.csv_file import table_text

from .html_page import render_static
from .lettering import lettering
from .study_figures import STYLE, plates

_MUCH_MISSING = 0.3
_BESIDE = {"uncorrected": "Uncorrected", "off": "Priors off", "beyond_chance": "Beyond chance"}


def write_study(study: Study, folder: PathLike, warnings: Sequence[str] = ()) -> None:
    """Write study.html, which needs no other file, and the tables, figures and methods.txt."""
    tables = study.tables | {"contrasts": study.contrasts, "curves": study.curves}
    tables = {f"{name}.csv": table for name, table in tables.items() if len(table)}
    names = [*study.design.levels, *study.curves["event"].unique()]
    names += [name for key in study.outcomes for name in key] + list(
        study.curves["target"].unique()
    )
    with staged(Path(folder)) as scratch:
        for name, table in tables.items():
            (scratch / name).write_text(table_text(table, "%.6g"), "utf-8")
        (scratch / "methods.txt").write_text(study.methods, "utf-8")
        figures = []
        with lettering(names), mpl.rc_context(STYLE):
            for plate in plates(study):
                path = scratch / f"figure-{plate.name}.png"
                plate.figure.savefig(path, dpi=300)
                plate.figure.set_layout_engine("none")  # It is laid out, which takes half the time.
                plate.figure.savefig(path.with_suffix(".pdf"), metadata={"CreationDate": None})
                image = base64.b64encode(path.read_bytes()).decode()
                figures.append(
                    (path.stem, image, round(plate.figure.get_figwidth() * 150), plate.caption)
                )
        page = render_static(
            "study.html", **_context(study), figures=figures, files=tables, warnings=warnings
        )
        (scratch / "study.html").write_text(page, "utf-8")


def _context(study: Study) -> dict[str, object]:
    design, contrasts = study.design, study.contrasts
    beside = {name: title for name, title in _BESIDE.items() if f"p_{name}" in contrasts}
    groups = contrasts.groupby([contrasts["trust"] == POOR, "baseline", "condition"], sort=False)
    quality = study.quality.assign(condition=design.condition, unit=design.unit).reset_index()
    return {
        "design": design,
        "level": f"{LEVEL:.0%}",
        "beside": list(beside.values()),
        "contrasts": sorted(
            ((*key, [_row(row, beside) for _, row in rows.iterrows()]) for key, rows in groups),
            key=lambda group: group[0],
        ),
        "quality": quality.astype(object).where(quality.notna(), None).to_dict("records"),
        "much_missing": _MUCH_MISSING,
        "methods": study.methods.strip().split("\n\n"),
    }


def _row(row: pd.Series, beside: dict[str, str]) -> dict[str, object]:
    definition = CATALOGUE[row["measure"]]

    def number(column: str, sign: str = "") -> str:
        digits = 3 if definition.unit == "share" and not column.startswith("g") else 2
        return "–" if np.isnan(row[column]) else f"{row[column]:{sign}.{digits}f}".replace("-", "−")

    def interval(value: str, low: str, high: str) -> tuple[str, str]:
        return number(value, "+"), f"{number(low)} to {number(high)}" * bool(row[low] <= row[high])

    is_found = row["p_holm"] < 1 - LEVEL
    holds = (
        row.get("p_off", 0) < 1 - LEVEL and not row.get("difference_off", 0) * row["difference"] < 0
    )
    return {
        "name": describe(*row[["measure", "person", "target"]]),
        "about": f"{definition.unit}; {row['trust']}",
        "meaning": definition.meaning,
        "is_found": is_found,
        "may_be_priors": is_found and not holds and row["trust"] != CORRECTED,
        "cells": [
            (number("mean_baseline"), f"SD {number('sd_baseline')}, n {row['n_baseline']}"),
            (number("mean"), f"SD {number('sd')}, n {row['n']}"),
            interval("difference", "low", "high"),
            interval("g", "g_low", "g_high"),
            (_p(row["p"]), f"Holm {_p(row['p_holm'])}"),
            *(
                interval(*(f"{part}_{name}" for part in ("difference", "low", "high")))
                for name in beside
            ),
        ],
    }


def _p(value: float) -> str:
    return "–" if np.isnan(value) else "< 0.001" if value < 0.001 else f"{value:.3f}"
