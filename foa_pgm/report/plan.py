"""The room from above, with an arrow for each person's focus."""

from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import NDArray

from foa_pgm.data.meeting import seats_of
from foa_pgm.scene.geometry import sight_lines, unit_vectors
from foa_pgm.scene.scene import UNFOCUSED, Scene

from .colours import hex_colours
from .plotly_base import INK, Spec, plain, spec

_HEAD, _UNPLACED = 0.13, 0.9  # Metres: a head's radius, and an arrow to a target with no position.


def arrows(scene: Scene) -> NDArray:
    """(person, candidate, x and y, tail and tip); NaN for `unfocused`."""
    heads = seats_of(scene)
    direction = sight_lines(scene, heads)[0] * [1, 0]
    direction[..., 0] += np.array([[person.facing] for person in scene.participants.values()])
    places = [*heads, *(target.position or [np.nan] * 3 for target in scene.targets.values())]
    far = np.linalg.norm((np.array(places) - heads[:, None])[..., :2], axis=-1)
    far = np.nan_to_num(far, nan=_UNPLACED)
    far *= [
        0.6 if name in scene.targets and scene.targets[name].role == "table" else 1
        for name in scene.candidates[:-1]
    ]
    tips = np.column_stack([(far - _HEAD).clip(2 * _HEAD), np.full(len(heads), np.nan)])
    reach = np.stack([np.where(np.isnan(tips), np.nan, _HEAD), tips], axis=-1)
    return heads[:, None, :2, None] + unit_vectors(direction)[..., :2, None] * reach[:, :, None]


def plan(scene: Scene, looks: Mapping[str, str], absent: Collection[str] = ()) -> Spec:
    """The first traces are the people's arrows, in order."""
    colours, traces = dict(zip(scene.candidates, hex_colours(scene.candidates))), []
    for name, own in zip(scene.people, arrows(scene).round(3)):
        x, y = own[scene.candidates.index(looks.get(name) or UNFOCUSED)].tolist()
        marker = {"symbol": "arrow", "angleref": "previous", "size": [0, 15], "opacity": 1}
        line = {"color": colours[name], "width": 3}
        traces.append({"x": x, "y": y, "mode": "lines+markers", "marker": marker, "line": line})

    shapes = []
    for name, target in scene.targets.items():
        if target.position and name not in absent:
            half = np.maximum(target.size[:2], 0.2) / 2
            (x0, y0), (x1, y1) = target.position[:2] - half, target.position[:2] + half
            look = {
                "fillcolor": colours[name],
                "opacity": 0.4,
                "layer": "below",
                "line": {"width": 0},
            }
            shapes.append({"type": "rect", "x0": x0, "y0": y0, "x1": x1, "y1": y1} | look)
    people = {name: person.position for name, person in scene.participants.items()}
    things = {
        name: target.position
        for name, target in scene.targets.items()
        if target.position and name not in absent
    }
    behind = [
        "bottom center" if 0 < p.facing % 360 < 180 else "top center"
        for p in scene.participants.values()
    ]
    heads = {
        "opacity": [0.15 if name in absent else 1 for name in people],
        "size": 22,
        "color": [colours[name] for name in people],
        "line": {"color": INK, "width": 1},
    }
    traces.append(
        _labels(people) | {"mode": "markers+text", "marker": heads, "textposition": behind}
    )
    traces.append(_labels(things) | {"mode": "text"})

    corners: list[tuple] = [place[:2] for place in people.values()]
    corners += [(shape[f"x{i}"], shape[f"y{i}"]) for shape in shapes for i in (0, 1)]
    bounds = np.column_stack([np.min(corners, 0) - 0.5, np.max(corners, 0) + 0.5]).tolist()
    xaxis, yaxis = (
        {"range": span, "visible": False, "fixedrange": True, "constrain": "domain"}
        for span in bounds
    )
    return spec(
        traces, 340, shapes=shapes, xaxis=xaxis, yaxis=yaxis | {"scaleanchor": "x"}, hovermode=False
    )


def _labels(places: Mapping[str, tuple]) -> dict:
    x, y = ([place[axis] for place in places.values()] for axis in (0, 1))
    return {"x": x, "y": y, "text": list(map(plain, places)), "cliponaxis": False}
