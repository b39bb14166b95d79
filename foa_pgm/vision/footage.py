"""What kind of footage a picture is: one view, a panorama, a gallery or a split screen."""

import itertools

import cv2
import numpy as np
from numpy.typing import NDArray

_SEAM_SHARE, _EVEN_SEAM_SHARE = 0.8, 0.5  # The share of a line along which the picture breaks.
_EVEN = np.array([1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4])
_SMALLEST_TILE = 0.1  # Of the picture's side.
_PART_SHARE, _LEAST_SEAM = 0.75, 0.5  # Of an inset's sides that must be seams: in all, and of each.
_SMALLEST_PART, _LINES_TRIED = 0.14, 6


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


def part_of_its_own(image: NDArray, boxes: NDArray) -> tuple[int, int, int, int] | None:
    """x, y, width and height of a rectangle cut out by seams, with some faces but not all."""
    pixels, (height, width) = image.astype(np.int16), image.shape[:2]
    rows, columns = _breaks(pixels), _breaks(pixels.swapaxes(0, 1))
    parts = {}
    for (top, bottom), (left, right) in itertools.product(_pairs(rows), _pairs(columns)):
        inside = ((boxes[:, :2] > (left, top)) & (boxes[:, :2] < (right, bottom))).all(1)
        wide, high = right - left, bottom - top
        # A line right across the picture may be a wall's corner, unless it divides it evenly.
        at_edges = (left == 0) + (right == width) + (top == 0) + (bottom == height)
        share = wide * high / (width * height)
        if at_edges == 3 and np.abs(share - _EVEN).min() > 0.01:
            continue
        if inside.any() and not inside.all() and 0.25 < wide / high < 4:
            sides = [rows[y, left:right] for y in (top, bottom) if 0 < y < height]
            sides += [columns[x, top:bottom] for x in (left, right) if 0 < x < width]
            seams = [side.mean() for side in sides]
            if np.mean(seams) > _PART_SHARE and min(seams) > _LEAST_SEAM:
                parts[left, top, wide, high] = min(seams), len(seams), left + top
    return max(parts, key=parts.__getitem__, default=None)


def _breaks(lines: NDArray) -> NDArray:
    """(line, along it): where it differs from the line before far more than its neighbours do."""
    jump = np.maximum.reduce(list(np.moveaxis(np.abs(np.diff(lines, axis=0)), -1, 0)))
    jump = np.pad(jump, ((3, 2), (0, 0)))
    return jump[2:-2] > 1.5 * np.maximum(jump[:-4], jump[4:]) + 2


def _pairs(breaks: NDArray) -> list[tuple[int, int]]:
    """Pairs from the picture's two edges and the lines with the longest breaks."""
    count, length = breaks.shape
    runs = cv2.blur(breaks.astype(np.float32), (max(1, round(_SMALLEST_PART * length)), 1))
    likeliest = np.argsort(-(runs > 0.8).sum(1), kind="stable")[: 2 * _LINES_TRIED]
    lines = sorted({0, count, *likeliest.tolist()})
    return [(a, b) for a, b in itertools.combinations(lines, 2) if b - a > _SMALLEST_PART * count]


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
