"""Which sightings are one seated person. Identity comes from the seat, never from the face."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foa_pgm.scene.seating import seats_of_spots

from .lens import Lens

# Distances are in face heights, of about 20 cm.
_SPOT, _SEAT, _WALK = 0.8, 2.5, 3.0
_WALK_WITHIN = 6  # Seconds.
_SIZE_WEIGHT = 5  # A face 20% larger is about as far away as one a height to the side.
ALIVE_CHANGE = 0.01
_LEAST_SIZE = 0.22  # Of the largest face. Noise and shadows make tiny printed faces seem alive.
_PLAINLY_A_FACE, _AS_PLAIN = (0.93, 0.985), 0.012  # Scores; see _plain_faces.
_SCENERY = np.array([0.5, 0.2])  # Of the usual face's height, and of its liveliness.
_LEAST_SHARE, _ENOUGH_SECONDS = 0.2, 90


class Seat(NamedTuple):
    """Rows of the sightings, in order of time, and their median box."""

    rows: NDArray
    box: NDArray


class Seating(NamedTuple):
    """Seats from left to right, and the boxes of faces that were set aside."""

    seats: list[Seat]
    printed: list[NDArray]
    tiny: list[NDArray]


def find_seats(sightings: NDArray, lens: Lens, rate: float, hands: bool = False) -> Seating:
    """`hands` says that the sightings may include hands, and other things of the colour of skin."""
    spots = _spots(sightings, lens)
    alive = [_liveliness(sightings[spot.rows]) > ALIVE_CHANGE for spot in spots]
    places = _merged([spot for spot, lives in zip(spots, alive) if lives], sightings, lens)
    longest = max((len(place.rows) for place in places), default=0)
    needed = max(3, min(_LEAST_SHARE * longest, _ENOUGH_SECONDS * rate))
    seats = sorted((p for p in places if len(p.rows) >= needed), key=lambda seat: seat.box[0])
    if hands:
        seats = _uppermost(_not_scenery(_plain_faces(seats, sightings), sightings), lens)
    smallest = _LEAST_SIZE * max((seat.box[2] for seat in seats), default=0)
    return Seating(
        [seat for seat in seats if seat.box[2] >= smallest],
        [spot.box for spot, lives in zip(spots, alive) if not lives],
        [seat.box for seat in seats if seat.box[2] < smallest],
    )


def _spots(sightings: NDArray, lens: Lens) -> list[Seat]:
    """Places where faces rest. The longest stays come first, and others join them."""
    stays = sorted(_stays(sightings, lens), key=len, reverse=True)
    members: list[list[NDArray]] = []
    boxes = np.zeros((0, 3))
    for rows in stays:
        box = _seat([rows], sightings, lens).box
        distance = _distances(box[None], boxes, lens)[0]
        if distance.min(initial=np.inf) < _SPOT:
            members[distance.argmin()].append(rows)
        else:
            members.append([rows])
            boxes = np.vstack([boxes, box])
    return [_seat(parts, sightings, lens) for parts in members]


def _stays(sightings: NDArray, lens: Lens) -> list[NDArray]:
    """Each track's rows, cut wherever it walks or jumps to another face."""
    stays = []
    for rows in pd.Series(sightings["track"]).groupby(sightings["track"]).indices.values():
        boxes, times = sightings["box"][rows], sightings["time"][rows]
        distances = _distances(boxes, boxes, lens)
        soon = np.abs(times[:, None] - times) <= _WALK_WITHIN / 2
        walking = ((lens.gaps(boxes, boxes) > _WALK) & soon).any(1)
        jumps = np.append(False, np.diagonal(distances, 1) > 2 * _SPOT)
        piece = np.cumsum(jumps | walking)
        stays += [rows[(piece == number) & ~walking] for number in np.unique(piece[~walking])]
    return stays


def _liveliness(sightings: NDArray) -> float:
    """A printed face looks the same from one second to the next."""
    changes = sightings["change"][~np.isnan(sightings["change"])]
    return float(np.quantile(changes, 0.8)) if len(changes) else 1.0


def _merged(spots: list[Seat], sightings: NDArray, lens: Lens) -> list[Seat]:
    """Spots that are one person, who has leant over. The most used one gives the box."""
    spots = sorted(spots, key=lambda spot: -len(spot.rows))
    boxes = np.reshape([spot.box for spot in spots], (-1, 3))
    times = [sightings["time"][spot.rows] for spot in spots]
    seats = seats_of_spots(times, _distances(boxes, boxes, lens), _SEAT, overlap=0.2)
    places = []
    for first in np.unique(seats):
        parts = [spot.rows for spot, seat in zip(spots, seats) if seat == first]
        places.append(Seat(_seat(parts, sightings, lens).rows, spots[first].box))
    return places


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


def _uppermost(seats: list[Seat], lens: Lens) -> list[Seat]:
    """Of one person's moving regions of skin, the highest is the face (Stiefelhagen, 3.5)."""
    boxes = np.reshape([seat.box for seat in seats], (-1, 3))
    level = boxes * [1, 0, 1]
    drop = (boxes[:, None, 1] - boxes[:, 1]) / boxes[:, 2]
    # Someone in a nearer row is lower too, but has a larger face.
    below = (drop > 0.7) & (lens.gaps(level, level) < 1.5) & (boxes[:, None, 2] < 1.2 * boxes[:, 2])
    # An ear or hair may pass for a face, beside the real one that is seen more often.
    seen = np.array([len(seat.rows) for seat in seats])
    beside = (lens.gaps(boxes, boxes) < 1.1) & (seen[:, None] < seen)
    below &= ~beside.any(1)
    return [seat for seat, other in zip(seats, (below | beside).any(1)) if not other]


def _seat(parts: list[NDArray], sightings: NDArray, lens: Lens) -> Seat:
    """One sighting for each time; earlier parts win."""
    rows = np.concatenate(parts)
    rows = rows[np.unique(sightings["time"][rows], return_index=True)[1]]
    boxes = sightings["box"][rows].astype(float)
    if lens.wraps:
        boxes[:, 0] = np.unwrap(boxes[:, 0], period=lens.width)
    box = np.median(boxes, axis=0)
    box[0] = box[0] % lens.width if lens.wraps else box[0]
    return Seat(rows, box)


def _distances(boxes: NDArray, others: NDArray, lens: Lens) -> NDArray:
    depth = _SIZE_WEIGHT * np.log(boxes[:, None, 2] / others[:, 2])
    return np.hypot(lens.gaps(boxes, others), depth)
