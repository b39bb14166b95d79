"""The report's charts of one focus."""

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.analysis.separability import fitted_targets
from foa_pgm.data.focus import LABELS, indices_of
from foa_pgm.data.meeting import edges_of, head_angles, in_room, observed, slide_times

from .colours import hex_colours
from .plotly_base import INK, Spec, named_axis, plain, spec

_BIN = 3  # Degrees.


def runs(values: NDArray, edges: NDArray) -> tuple[list[float], list[int]]:
    """The edges and the value of each run of equal values."""
    first = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    return np.append(edges[first], edges[-1]).round(3).tolist(), values[first].astype(int).tolist()


def time_unit(edges: NDArray) -> tuple[int, str]:
    return (60, "minutes") if edges[-1] - edges[0] > 300 else (1, "seconds")


def timeline(focus: xr.Dataset) -> Spec:
    """The first traces are the people's bands, in order. `meta` is the seconds in a unit."""
    people, candidates = focus["person"].values, list(focus["candidate"].values)
    edges, names = edges_of(focus), list(map(plain, candidates))
    unit, unit_name = time_unit(edges)
    steps = enumerate(hex_colours(candidates))
    scale = [[(i + end) / len(names), colour] for i, colour in steps for end in (0, 1)]

    def band(values: NDArray, top: float, bottom: float, colours: list) -> dict:
        bounds, codes = runs(values, edges)
        cells = {"x": (np.array(bounds) / unit).round(5).tolist(), "y": [top, bottom]}
        cells["z"] = [[None if code < 0 else code for code in codes]]
        return cells | {"type": "heatmap", "colorscale": colours, "showscale": False}

    def strip(where: NDArray, top: float, bottom: float, colour: str) -> dict:
        plain_band = band(np.where(where, 0, -1), top, bottom, [[0, colour], [1, colour]])
        return plain_band | {"zmin": 0, "zmax": 1, "hoverinfo": "skip"}

    traces = []
    for row, codes in enumerate(indices_of(focus).T):
        trace: dict = band(codes, row - 0.38, row + 0.2, scale) | {
            "zmin": -0.5,
            "zmax": len(names) - 0.5,
        }
        text = [["" if code is None else names[code] for code in trace["z"][0]]]
        traces.append(trace | {"text": text, "hoverinfo": "text", "hoverongaps": False})
    unseen = in_room(focus) & ~observed(focus) & (focus.attrs.get("method") != LABELS)
    for row, person in enumerate(people):
        traces.append(strip(unseen[:, row], row - 0.39, row - 0.12, "#ffffff"))
        if "speaking" in focus:
            speaks = focus["speaking"].sel(candidate=person).values >= 0.5
            traces.append(strip(speaks, row + 0.25, row + 0.38, INK))
    changes = (slide_times(focus) / unit).tolist()
    marker = {"symbol": "triangle-down", "color": INK, "size": 9}
    traces.append(
        {"x": changes, "y": [-0.55] * len(changes), "mode": "markers", "marker": marker}
        | {"hovertemplate": "new slide<extra></extra>"}
    )
    span = (edges[[0, -1]] / unit).tolist()
    xaxis = {
        "title": {"text": unit_name},
        "range": span,
        "minallowed": span[0],
        "maxallowed": span[1],
    }
    yaxis = named_axis(people, range=[len(people) - 0.5, -0.7], ticksuffix=" ")
    height = 70 + min(56 * len(people), 340 + 18 * len(people))
    return spec(
        traces,
        height,
        xaxis=xaxis | {"showgrid": False, "ticks": "outside"},
        yaxis=yaxis,
        meta=unit,
    )


def matrix(measures: pd.DataFrame, focus: xr.Dataset) -> Spec:
    """Who looks at whom, from the whole meeting's `measure`."""
    people, targets = focus["person"].values, focus["candidate"].values
    looks = measures[measures["measure"] == "looks_at"].set_index(["person", "target"])
    share, low, high = (
        100 * looks[column].unstack().reindex(index=people, columns=targets).to_numpy(float)
        for column in ("value", "low", "high")
    )
    notes = [
        [
            f"{plain(person)} at {plain(target)}" + (f": {a:.0f} to {b:.0f}%" if a <= b else "")
            for target, a, b in zip(targets, lows, highs)
        ]
        for person, lows, highs in zip(people, low, high)
    ]
    text = [["" if np.isnan(value) else f"{value:.0f}%" for value in row] for row in share]
    trace = {
        "type": "heatmap",
        "z": share.round(1).tolist(),
        "text": text,
        "texttemplate": "%{text}" if len(targets) <= 16 else "",
        "hovertext": notes,
        "hoverinfo": "text",
        "colorscale": [[0, "#f4f8fc"], [1, "#74b3e0"]],
        "zmin": 0,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    axes = {
        "xaxis": named_axis(targets, side="top"),
        "yaxis": named_axis(people, autorange="reversed"),
    }
    return spec([trace], 70 + min(48 * len(people), 300 + 14 * len(people)), **axes)


def poses(focus: xr.Dataset, person: str, fitted: pd.DataFrame | None = None) -> Spec:
    """Where one head pointed, as seen from behind it, with an ellipse for each fitted target."""
    fitted = fitted_targets(focus) if fitted is None else fitted
    pan, tilt = head_angles(focus.sel(person=[person]))[:, 0].T
    tilt = np.zeros_like(pan) if np.isnan(tilt).all() else tilt
    points = np.column_stack([pan, tilt])[~np.isnan(pan + tilt)]
    limits = np.quantile(points, [0.002, 0.998], axis=0).T if len(points) else np.zeros((2, 2))
    own = fitted[fitted["person"] == person].sort_values("pan")
    limits = np.sort(np.hstack([limits, own[["pan", "tilt"]].to_numpy(float).T]))[:, [0, -1]]
    x, y = (np.arange(low - 3 * _BIN, high + 4 * _BIN, _BIN).round() for low, high in limits)
    density = np.sqrt(np.histogram2d(points[:, 0], points[:, 1], [x, y])[0].T).round(1).tolist()
    greys = {
        "colorscale": [[0, "#ffffff"], [1, "#8a919c"]],
        "showscale": False,
        "hoverinfo": "skip",
    }
    traces = [{"type": "heatmap", "x": x.tolist(), "y": y.tolist(), "z": density} | greys]

    candidates, turn = list(focus["candidate"].values), np.linspace(0, 2 * np.pi, 41)
    colours = dict(zip(candidates, hex_colours(candidates)))
    top, height, names = y[-1], y[-1] - y[0], []
    for number, one in enumerate(own.itertuples()):
        ellipse = {
            "x": (one.pan + one.pan_spread * np.cos(turn)).round(1).tolist(),
            "y": (one.tilt + one.tilt_spread * np.sin(turn)).round(1).tolist(),
        }
        line = {"color": colours[one.target], "width": 2}
        traces.append(ellipse | {"mode": "lines", "line": line})
        # Targets may coincide, so their names stand apart, in order, with a line to each.
        place = x[0] + (x[-1] - x[0]) * (number + 0.5) / len(own), top + number % 2 * height / 8
        names.append(
            {"text": plain(one.target), "x": one.pan, "y": one.tilt, "ax": place[0], "ay": place[1]}
            | {"axref": "x", "ayref": "y", "arrowhead": 6, "arrowwidth": 1, "arrowcolor": INK}
            | {"bgcolor": "white", "bordercolor": line["color"], "borderwidth": 2}
        )
    xaxis = {"title": {"text": "pan in degrees: their left, then right"}, "range": [x[-1], x[0]]}
    yaxis = {"title": {"text": "tilt"}, "range": [y[0], top + height / 4], "fixedrange": True}
    axes = {"xaxis": xaxis | {"fixedrange": True}, "yaxis": yaxis}
    return spec(traces, 300, annotations=names, hovermode=False, **axes)
