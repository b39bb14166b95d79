"""Who is who: a frame from each camera with names on it, beside the floor plan."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from foa_pgm.scene.geometry import unit_vectors
from foa_pgm.scene.scene import Scene

from .colours import candidate_colours
from .lettering import lettering

if TYPE_CHECKING:
    from foa_pgm.vision.room_poses import Footage

_LABEL = {"ha": "center", "fontsize": 11, "weight": "bold"}


def plot_people(scene: Scene, cameras: dict[str, Footage]) -> Figure:
    colours = dict(zip(scene.candidates, map(tuple, candidate_colours(scene.candidates))))
    columns = int(np.ceil(np.sqrt(len(cameras))))
    rows = -(-len(cameras) // columns)
    files = [footage.tracks.video.path.name for footage in cameras.values()]
    with lettering([*scene.candidates, *files]):
        figure = Figure((15, 5.8), dpi=110, layout="constrained")
        left, right = map(figure.add_subfigure, figure.add_gridspec(1, 2, width_ratios=[2, 1]))  # type: ignore[call-overload]
        for index, footage in enumerate(cameras.values()):
            _frame(left.add_subplot(rows, columns, index + 1), footage, colours)
        _plan(right.subplots(), scene, cameras, colours)
    return figure


def _frame(axes: Axes, footage: Footage, colours: dict) -> None:
    tracks = footage.tracks
    seen = {name: tracks.sightings[["time", "box"]][s.rows] for name, s in footage.seats.items()}
    times = np.array(list(tracks.pictures))
    time = times[np.argmax(sum(np.isin(times, rows["time"]) for rows in seen.values()))]
    axes.imshow(tracks.picture(time)[..., ::-1])
    for name, rows in seen.items():
        now = rows["box"][rows["time"] == time]
        x, y, height = now[0] if len(now) else footage.seats[name].box
        corner, style = (x - 0.45 * height, y - 0.55 * height), "-" if len(now) else ":"
        box = Rectangle(corner, 0.9 * height, 1.1 * height, fill=False, lw=2, ls=style)
        axes.add_patch(box).set_edgecolor(colours[name])
        backing = {"facecolor": "white", "edgecolor": colours[name], "pad": 2}
        axes.text(x, y + 0.7 * height, name, va="top", bbox=backing, **_LABEL)  # type: ignore[arg-type]
    axes.set_title(f"{tracks.video.path.name} at {time:.1f} s; {tracks.made_by}", loc="left")
    axes.set_axis_off()


def _plan(axes: Axes, scene: Scene, cameras: dict[str, Footage], colours: dict) -> None:
    for name, target in scene.targets.items():
        if target.position:
            (x, y, _), (width, depth, _) = target.position, np.maximum(target.size, 0.05)
            corner = (x - width / 2, y - depth / 2)
            axes.add_patch(Rectangle(corner, width, depth, color=colours[name], alpha=0.3))
            axes.annotate(name, (x, y), (0, -18), textcoords="offset points", ha="center")
    for name, person in scene.participants.items():
        (x, y, _), (dx, dy, _) = person.position, unit_vectors(np.array([person.facing, 0]))
        axes.arrow(x, y, 0.25 * dx, 0.25 * dy, width=0.012, color=colours[name])
        axes.plot(x, y, "o", ms=13, color=colours[name])
        behind = -20 * dx, -20 * dy
        axes.annotate(name, (x, y), behind, textcoords="offset points", va="center", **_LABEL)  # type: ignore[arg-type]
    for footage in cameras.values():
        dx, dy, _ = footage.view.camera_pose.rotation.apply([1, 0, 0])
        x, y, _ = footage.view.camera_pose.position
        axes.arrow(x, y, 0.2 * dx, 0.2 * dy, width=0.012, color="k")
        axes.plot(x, y, "ks", ms=9)
    axes.set_aspect("equal", "datalim")
    axes.margins(0.15)
    axes.set(xlabel="x in metres", ylabel="y in metres")
    axes.set_title("From above; black squares are cameras", loc="left")
