"""Training one network for each pass, on real meetings and on rehearsals of them."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.models.network import Examples, Network

from ..streams import Streams
from .head import normalised

_THINNED = 0.8  # Seconds between the frames that are trained on.
ExamplesOf = Callable[[Streams, list[Network], list[NDArray], np.random.Generator], list[Examples]]


def train_passes(
    meetings: Sequence[xr.Dataset],
    examples_of: ExamplesOf,
    passes: int,
    rehearsals: int,
    start: Sequence[Network],
    hidden: int = 24,
    steps: int = 1200,
) -> list[Network]:
    """`examples_of` takes a meeting, the networks so far, and each person's frames to describe."""
    from .rehearsal import rehearse  # Its filters are slow to import.

    real = [streams for streams in map(Streams.of, meetings) if (streams.label >= 0).any()]
    labelled = np.array([(streams.label >= 0).sum() for streams in real])
    networks: list[Network] = []
    for number in range(passes if real else 0):
        random = np.random.default_rng(number)
        sources = random.choice(len(real), rehearsals, p=normalised(labelled))
        acted = [rehearse(real[source], random) for source in sources]
        examples = [
            one
            for streams in (*real, *acted)
            for one in examples_of(streams, networks, _thinned(streams, random), random)
        ]
        before = start[number] if number < len(start) else None
        pooled = Examples.pooled(examples)
        networks.append(
            Network.trained(pooled, hidden=hidden, steps=steps, decay=1.0, start=before)
        )
    return networks


def _thinned(streams: Streams, random: np.random.Generator) -> list[NDArray]:
    labelled = (random.permutation(np.flatnonzero(label >= 0)) for label in streams.label.T)
    return [np.sort(rows[: math.ceil(len(rows) * streams.step / _THINNED)]) for rows in labelled]
