"""A long chain in overlapping pieces, a thread for each. It is exact: each seam is checked."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import jax
import numpy as np
from numpy.typing import NDArray

from ..graph import ImpossibleError
from .forward_pass import ForwardPass, JointChain
from .lanes import Layout
from .semirings import Semiring

_OVERLAP = 256  # Frames.
_LEAST_FRAMES, _LEAST_CELLS = 8192, 300_000
_PIECE_FRAMES = 2**17  # Beyond two pieces. It also bounds the memory that each takes.
_THREADS = min(8, os.process_cpu_count() or 1)


class _Piece(NamedTuple):
    log_total: float
    seams: NDArray | list  # The messages at its start, and at its end.
    result: Any


def in_threads(work: Callable, *items: Iterable) -> list:
    def in_callers_precision(*arguments: object, x64: bool = jax.enable_x64.value) -> object:
        with jax.enable_x64(x64):
            return work(*arguments)

    with ThreadPoolExecutor(_THREADS) as threads:
        return list(threads.map(in_callers_precision, *items))


def solve_in_pieces(
    chain: JointChain,
    ring: Semiring,
    read: Callable[[ForwardPass], tuple[Any, Any]],
    readout: NDArray | None = None,
) -> tuple[float, list]:
    """log Z, and what `read` makes of each piece. It also gives its backward messages, if any.

    The cuts do not depend on the machine, and so neither does the rounding.
    """
    frames, states = len(chain.unary), chain.tables[1].shape[1]

    def piece(start: int, stop: int, overlap: int = 0) -> _Piece:
        span = range(max(0, start - overlap), min(frames, stop + overlap))
        run = ForwardPass(chain, ring, span, range(start, stop), readout)
        backward, result = read(run)
        passes = [(run.trail.checkpoint, 0)] + ([] if backward is None else [(backward, 1)])
        seams = [
            [run.message(messages, cut - back) for messages, back in passes if 0 < cut < frames]
            for cut in (start, stop)
        ]
        return _Piece(run.log_total, seams, result)

    pieces: list[_Piece] = []
    if (
        frames >= _LEAST_FRAMES
        and frames * states >= _LEAST_CELLS
        and jax.default_backend() == "cpu"
    ):
        count = 2 * -(-frames // (2 * _PIECE_FRAMES))
        overlap = max(_OVERLAP, 2 * Layout.choose(frames // count, chain.sizes).block_length)
        cuts = [*(frames * np.arange(count) // count // overlap * overlap).tolist(), frames]
        with suppress(ImpossibleError):
            pieces = in_threads(partial(piece, overlap=overlap), cuts[:-1], cuts[1:])
    close = 200 * np.finfo(chain.tables[0].dtype).eps
    seams = (pair for a, b in pairwise(pieces) for pair in zip(a.seams[1], b.seams[0]))
    if not pieces or not all(np.allclose(*pair, rtol=close / 5, atol=close) for pair in seams):
        pieces = [piece(0, frames)]
    log_total = chain.offset + sum(one.log_total for one in pieces)
    return float(log_total), [one.result for one in pieces]
