"""Who takes part, and where each of them first sits. Distances are in face heights."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foa_pgm.scene.geometry import wrap

from .identity import DEPTH, SEAT, people_of, pieces_of, usual_place
from .sightings import bearing_gaps

_SPOT, _WALK = 0.8, 3.0
_WALK_WITHIN, _SETTLED = 3, 30  # Seconds.
ALIVE_CHANGE = 0.01
_LEAST_SIZE = 0.22  # Of the largest face. Noise and shadows make tiny printed faces seem alive.
_PLAINLY_A_FACE, _AS_PLAIN = (0.93, 0.985), 0.012  # Scores; see _plain_faces.
_SCENERY = np.array([0.5, 0.2])  # Of the usual face's height, and of its liveliness.
_LEAST_SHARE, _WALKERS_SHARE, _ENOUGH_SECONDS = 0.2, 0.6, 90


class Seat(NamedTuple):
    """One person's rows of the sightings, in order, and their first seat's box and bearing."""

    rows: NDArray
    box: NDArray
    bearing: NDArray


class Seating(NamedTuple):
    """Seats from left to right, and the boxes of faces that were set aside."""

    seats: list[Seat]
    printed: list[NDArray]
    tiny: list[NDArray]


def find_seats(sightings: NDArray, rate: float, hands: bool = False) -> Seating:
    """`hands` says that the sightings may include hands, and other things of the colour of skin."""
    pieces, printed = _without_printed(pieces_of(sightings, rate), sightings)
    people = people_of(pieces, sightings, rate)
    longest = max(map(len, people), default=0)
    needed, of_walkers = (
        max(3, min(share * longest, _ENOUGH_SECONDS * rate))
        for share in (_LEAST_SHARE, _WALKERS_SHARE)
    )
    seats = [
        _first_seat(rows, sightings, rate)
        for rows in people
        if len(rows) >= of_walkers or _at_rest(sightings[rows]).sum() >= needed
    ]
    seats.sort(key=lambda seat: -seat.bearing[0])
    if hands:
        seats = _uppermost(_not_scenery(_plain_faces(seats, sightings), sightings))
    smallest = _LEAST_SIZE * max((seat.box[2] for seat in seats), default=0)
    return Seating(
        [seat for seat in seats if seat.box[2] >= smallest],
        printed,
        [seat.box for seat in seats if seat.box[2] < smallest],
    )


def _without_printed(
    pieces: list[NDArray], sightings: NDArray
) -> tuple[list[NDArray], list[NDArray]]:
    """The pieces of living faces, and the others' boxes. A spot's pieces are judged as one."""
    alive, spots, places = [], list[list[NDArray]](), np.zeros((0, 3))
    for rows in sorted(pieces, key=len, reverse=True):
        place = usual_place(sightings["bearing"][rows])
        distances = bearing_gaps(place, places, DEPTH)
        if bearing_gaps(place, sightings["bearing"][rows]).max() > _WALK:
            alive.append(rows)
        elif distances.min(initial=np.inf) < _SPOT:
            spots[distances.argmin()].append(rows)
        else:
            spots.append([rows])
            places = np.vstack([places, place])
    printed = []
    for spot in spots:
        own = sightings[np.concatenate(spot)]
        if _liveliness(own) > ALIVE_CHANGE:
            alive += spot
        else:
            printed.append(np.median(own["box"], axis=0))
    return alive, printed


def _liveliness(sightings: NDArray) -> float:
    """A printed face looks the same from one second to the next."""
    changes = sightings["change"][~np.isnan(sightings["change"])]
    return float(np.quantile(changes, 0.8)) if len(changes) else 1.0


def _at_rest(own: NDArray) -> NDArray:
    """Which of one person's sightings are not of a walk."""
    near = np.searchsorted(own["time"], own["time"] + [[-_WALK_WITHIN], [_WALK_WITHIN]])
    bearings = own["bearing"]
    return (bearing_gaps(bearings[near.clip(max=len(own) - 1)], bearings) < _WALK).all(0)


def _first_seat(rows: NDArray, sightings: NDArray, rate: float) -> Seat:
    own = sightings[rows]
    bearings = own["bearing"]
    # Where they first stay for a while, or else where they stay longest.
    starts = np.arange(0, len(own), max(1, len(own) // 200))
    stays = [bearing_gaps(bearings[start], bearings, 2) < SEAT / 2 for start in starts]
    counts = np.array([stay.sum() for stay in stays])
    first = stays[np.argmax(counts >= min(counts.max() / 4, _SETTLED * rate))]
    seat = own[bearing_gaps(usual_place(bearings[first]), bearings) < SEAT]
    bearing = usual_place(seat["bearing"])
    nearest = bearing_gaps(bearing, seat["bearing"], DEPTH).argmin()
    return Seat(rows, seat["box"][nearest].astype(float), np.append(wrap(bearing[0]), bearing[1:]))


def _plain_faces(seats: list[Seat], sightings: NDArray) -> list[Seat]:
    """At its best a real face scores about as high as any here; sleeves and hands do not."""
    best = [np.quantile(sightings["score"][seat.rows], 0.9) for seat in seats]
    needed = np.clip(max(best, default=0) - _AS_PLAIN, *_PLAINLY_A_FACE)
    return [seat for seat, score in zip(seats, best) if score > needed]


def _not_scenery(seats: list[Seat], sightings: NDArray) -> list[Seat]:
    """Noise makes a small patch of skin colour flicker, but far less than the faces here change."""
    traits = np.array([(seat.box[2], _liveliness(sightings[seat.rows])) for seat in seats])
    limits = _SCENERY * np.median(traits, axis=0) if seats else 0
    return [seat for seat, own in zip(seats, traits) if not (own < limits).all()]


def _uppermost(seats: list[Seat]) -> list[Seat]:
    """Of one person's moving regions of skin, the highest is the face (Stiefelhagen, 3.5)."""
    places = np.reshape([seat.bearing for seat in seats], (-1, 3))
    level, size = places * [1, 0, 1], places[:, 2]
    drop = (places[:, 1] - places[:, None, 1]) / size
    # Someone in a nearer row is lower too, but has a larger face.
    below = (
        (drop > 0.7) & (bearing_gaps(level[:, None], level) < 1.5) & (size[:, None] < 1.2 * size)
    )
    # An ear or hair may pass for a face, beside the real one that is seen more often.
    seen = np.array([len(seat.rows) for seat in seats])
    beside = (bearing_gaps(places[:, None], places) < 1.1) & (seen[:, None] < seen)
    below &= ~beside.any(1)
    return [seat for seat, other in zip(seats, (below | beside).any(1)) if not other]
