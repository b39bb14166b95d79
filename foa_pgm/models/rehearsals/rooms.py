"""Random rooms."""

from typing import Any, get_args

import numpy as np
from numpy.random import Generator

from foa_pgm.scene.layouts import Layout, Shape
from foa_pgm.scene.scene import Scene

_LEAST_GAP = 0.5  # Metres on the floor plan between a head and a thing.


def random_room(random: Generator, people: int) -> Scene:
    """A room that suits so many."""
    if people == 1 and random.random() < 0.6:
        return _by_angles(random)
    if people > 8 or (people > 2 and random.random() < 0.3):
        return _classroom(random, people)
    if people == 2 and random.random() < 0.3:
        return _on_the_floor(random)
    chances = {"table": 0.5, "screen": 0.35, "person": 0.2}
    roles = [role for role, chance in chances.items() if random.random() < chance]
    roles += ["object"] * random.choice(4, p=[0.4, 0.3, 0.2, 0.1])
    return seated(random, people, roles or ["person"] * (people == 1))


def seated(random: Generator, people: int, roles: list[str]) -> Scene:
    """Some seats of a layout, with a target for each of the `roles`."""
    shape = get_args(Shape)[random.choice(3, p=[0.5, 0.3, 0.2])]
    seats = people + int(random.integers(3))
    layout = Layout(shape=shape, people=seats, across=random.uniform(1.3, 2.4))
    participants, furniture = layout.expand()
    chosen = [list(participants.values())[i] for i in random.permutation(seats)[:people]]
    heads = np.array([seat["position"] for seat in chosen])
    targets = []
    for role in roles:
        if role == "table" and furniture:
            targets.append(furniture["table"])
            continue
        far = role == "screen" or (role == "object" and random.random() < 0.4)
        position = heads[0]
        while np.linalg.norm(heads[:, :2] - position[:2], axis=1).min() < _LEAST_GAP:
            bearing = random.uniform(0.1, 0.9) * np.pi if shape == "row" else random.uniform(0, 7)
            reach = random.uniform(2, 3) if far else random.uniform(0, 1.8)
            height = {"person": 1.2, "table": 0.75}.get(role, random.uniform(0.85, 1.3) + 0.4 * far)
            position = np.array([reach * np.cos(bearing), reach * np.sin(bearing), height])
        size = random.uniform(0.5, 1.2, 3) * (1.0 if far else 0.35) * (role != "person")
        targets.append({"position": list(position), "size": list(size), "role": role})
    for seat in chosen:
        seat["facing"] += random.normal(0, 12)
    return _scene(chosen, targets)


def _classroom(random: Generator, people: int) -> Scene:
    """Rows that face a teacher, and mostly a screen."""
    uniform, abreast = random.uniform, int(random.integers(3, 8))
    rows, columns = np.divmod(np.arange(people), abreast)
    xs, ys = (columns - columns.mean()) * uniform(0.7, 1.3), -rows * uniform(1, 1.5)
    seats = [{"position": [x, y, 1.2], "facing": 90} for x, y in zip(xs, ys)]
    front, side = uniform(2, 4), random.choice([-1, 1])
    targets = [{"position": [side * uniform(0, 2.2), front, 1.6], "role": "person"}]
    if random.random() < 0.8:
        place = [-side * uniform(0.8, 2.5), front + 0.5, 1.8]
        targets.append({"position": place, "size": [uniform(1, 2.2), 0, 1], "role": "screen"})
    return _scene(seats, targets)


def _on_the_floor(random: Generator) -> Scene:
    """Two who face each other, with things low between them."""
    uniform, apart = random.uniform, random.uniform(0.4, 0.8)
    seats = [
        {"position": [0, side * apart, uniform(0.6, 1.1)], "facing": -90 * side} for side in (1, -1)
    ]
    places = random.permutation([-0.55, 0, 0.55])[: random.integers(1, 4)]
    things = [
        {"position": [x + uniform(-0.2, 0.2), uniform(-0.15, 0.15), uniform(0.05, 0.45)]}
        for x in places
    ]
    return _scene(seats, [thing | {"size": [uniform(0.05, 0.25)] * 3} for thing in things])


def _by_angles(random: Generator) -> Scene:
    """One person, and things at any bearing, with no size."""
    count, reach = random.choice(5, p=[0.15, 0.35, 0.3, 0.1, 0.1]) + 1, random.uniform(30, 110)
    pans = (np.arange(count) - (count - 1) / 2 + random.uniform(-0.3, 0.3, count)) * 2 / count
    pans += random.normal(0, 0.25)
    tilts = random.uniform(-50, 0) + random.normal(0, 13, count)
    roles = random.choice(["object", "table", "screen", "person"], count, p=[0.6, 0.15, 0.1, 0.15])
    targets = [
        {"angles": {"P1": (pan * reach, max(tilt, -70))}, "role": role}
        for pan, tilt, role in zip(pans, tilts, roles)
    ]
    return _scene([{"position": [0, 0, 1.2], "facing": 0}], targets)


def _scene(seats: list[dict[str, Any]], targets: list[dict[str, Any]]) -> Scene:
    return Scene.model_validate(
        {
            "participants": {f"P{number}": seat for number, seat in enumerate(seats, 1)},
            "targets": {f"T{number}": target for number, target in enumerate(targets, 1)},
        }
    )
