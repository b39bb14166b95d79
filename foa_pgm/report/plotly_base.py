"""What the interactive charts share. Each is plain data for Plotly, which is quick to build."""

import html
from collections.abc import Collection
from typing import Any

type Spec = dict[str, Any]
INK, GRID = "#1c2430", "#e6e9ee"


def plain(name: object) -> str:
    """Plotly reads a little HTML in every label."""
    return html.escape(str(name), quote=False)


def spec(traces: list[dict], height: int, **layout: object) -> Spec:
    axis = {"automargin": True, "zeroline": False, "gridcolor": GRID}
    base = {
        "height": height,
        "template": {"layout": {"xaxis": axis, "yaxis": axis}},
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "font": {"family": "system-ui, sans-serif", "size": 13, "color": INK},
        "showlegend": False,
    }
    return {"data": traces, "layout": base | layout}


def named_axis(names: Collection[object], **more: object) -> dict[str, object]:
    """An axis with a name at each whole number, so that no name is read as a number or a date."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": list(map(plain, names))}
    return ticks | {"showgrid": False, "fixedrange": True} | more
