"""What kind of footage a picture comes from: one fixed camera, a panorama, a gallery or a film."""

import cv2
import numpy as np
from numpy.typing import NDArray

_CUT_SHARE = 0.3  # The share of the picture that changes between two frames.
_SEAM_SHARE, _EVEN_SEAM_SHARE = 0.8, 0.5  # The share of a line along which the picture breaks.
_EVEN = np.array([1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4])
_SMALLEST_TILE = 0.1  # Of the picture's side.


def thumbnail(image: NDArray) -> NDArray:
    coarse = cv2.resize(image, (192, 108), interpolation=cv2.INTER_NEAREST)
    return cv2.resize(coarse, (48, 27), interpolation=cv2.INTER_AREA)


def cuts(times: NDArray, thumbnails: list[NDArray]) -> NDArray:
    """When the picture changes at once and for good, other than by its light."""
    pictures = np.array(thumbnails, np.float32)
    steps = np.array([0, *map(_changed, pictures[:-1], pictures[1:])])
    found = []
    for index in np.flatnonzero(steps > _CUT_SHARE):
        around = np.flatnonzero(np.abs(times - times[index]) <= 0.5)
        first, last = min(around[0], index - 1), around[-1]
        # Someone who passes close to the lens changes much in several frames running.
        sudden = np.sort(steps[first : last + 1])[-2] < steps[index] / 2
        if sudden and _changed(pictures[first], pictures[last]) > _CUT_SHARE:
            found.append(times[index])
    return np.array(found)


def _changed(one: NDArray, other: NDArray) -> float:
    if (np.abs(one - other) > 14).mean() < 0.05:
        return 0.0
    dim, bright = sorted((one, other), key=np.mean)
    if dim.mean() < 12:  # Darkness, or a camera starting up.
        return 0.0
    gain = np.median((dim + 1) / (bright + 1), axis=(0, 1))
    return float((np.abs(bright * gain - dim).max(-1) > 14).mean())


def is_panorama(image: NDArray) -> bool:
    """Twice as wide as high, with a left edge that continues the right one."""
    height, width = image.shape[:2]
    first, last = image[:, 0].astype(float), image[:, -1].astype(float)
    elsewhere = np.abs(image[:, width // 8 : -1 : width // 8] - first[:, None]).mean()
    return abs(width - 2 * height) <= 2 and np.abs(first - last).mean() <= max(2, elsewhere / 3)


def is_gallery(image: NDArray, boxes: NDArray) -> bool:
    """Whether straight seams divide the picture into like tiles, with a face in each."""
    boxes = boxes[boxes[:, 2] > 0.35 * boxes[:, 2].max()]  # Not the photos on callers' walls.
    smallest = _SMALLEST_TILE * np.array(image.shape[:2])
    tiles = _tiles(image.astype(np.int16), boxes[:, 1::-1], smallest)
    sizes = np.array([size for size, faces in tiles if faces == 1]).reshape(-1, 2)
    alike = (np.abs(np.log(sizes[:, None] / sizes)) < 0.12).all(-1).sum(1)
    return bool(alike.max(initial=0) >= max(2, len(boxes) / 2))


def _tiles(image: NDArray, faces: NDArray, smallest: NDArray) -> list[tuple[tuple, int]]:
    """Cut along seams again and again; the size of each piece with faces, and their count."""
    for axis in (0, 1):
        lines = image.swapaxes(0, axis)
        edges = [0, *_seams(lines), len(lines)]
        if len(edges) > 2:
            tiles = []
            for start, end in zip(edges, edges[1:]):  # noqa: RUF007
                inside = faces[(faces[:, axis] >= start) & (faces[:, axis] < end)]
                if len(inside) and end - start >= smallest[axis]:
                    piece = lines[start + 2 : end - 2].swapaxes(0, axis)
                    tiles += _tiles(piece, inside - np.eye(2)[axis] * (start + 2), smallest)
            return tiles
    return [(image.shape[:2], len(faces))]


def _seams(lines: NDArray) -> NDArray:
    """The lines that differ from the one before, nearly all along and far more than nearby."""
    if len(lines) < 12:
        return np.zeros(0, int)
    jump = np.maximum.reduce(list(np.moveaxis(np.abs(lines[2:] - lines[:-2]), -1, 0)))
    sharp = jump[4:-4] > 2 * np.minimum(jump[:-8], jump[8:]) + 4
    # Beside a tile that is centred in its row there is only the plain backdrop.
    used = np.ptp(lines[np.linspace(0, len(lines) - 1, 32).astype(int)], axis=0).max(-1) > 6
    share = sharp[:, used].sum(1) / max(1, used.sum())
    # Tiles with nothing between them may match in places, but they divide the side evenly.
    places = np.arange(len(share)) + 5
    even = np.abs(places[:, None] - len(lines) * _EVEN).min(1) <= 1.5
    return places[share > np.where(even, _EVEN_SEAM_SHARE, _SEAM_SHARE)]
